#include "generator/passes/reverse_axes.hpp"

#include <algorithm>

#include "generator/ir/build.hpp"

namespace halogen {

using ir::Expr;

int last_axis(const ir::Program& program) {
  int last = 0;
  for (const ir::Field& field : program.fields) last = std::max(last, field.axes.back());
  return last;
}

ir::Program reverse_axes(const ir::Program& program) {
  ir::Program result = program;
  const int last = last_axis(program);
  for (ir::Field& field : result.fields) {
    for (int& axis : field.axes) axis = last - axis;
    std::ranges::reverse(field.axes);
    std::ranges::reverse(field.bounds);
    if (field.unit_axis) field.unit_axis = last - *field.unit_axis;
  }
  for (ir::Stage& stage : result.stages) {
    std::ranges::reverse(stage.axes);
    ir::Rewriter reverse([&](Expr node) {
      if (node->op == ir::Op::kIndex)
        return ir::index(stage.rank() - 1 - static_cast<int>(node->bits));
      if (node->op != ir::Op::kLoad) return node;
      return ir::with_operands(node, {node->operands.rbegin(), node->operands.rend()});
    });
    for (ir::Store& store : stage.stores)
      store = {reverse(store.target), reverse(store.value), reverse(store.condition)};
    for (ir::Label& label : stage.labels) label.value = reverse(label.value);
  }
  return result;
}

}  // namespace halogen
