#include "generator/emit/widening.hpp"

#include <algorithm>

#include "generator/ir/build.hpp"
#include "generator/ir/traverse.hpp"

namespace halogen {

ir::Expr widen_arithmetic(ir::Expr value) {
  using ir::Expr;
  using ir::Op;
  llvm::DenseMap<Expr, Expr> images;
  for (const Expr node : ir::post_order({&value, 1})) {
    std::vector<Expr> operands;
    for (const Expr operand : node->operands) operands.push_back(images.at(operand));
    const bool may_overflow =
        node->type == Type::kInt32 && (node->op == Op::kAdd || node->op == Op::kSubtract ||
                                       node->op == Op::kMultiply || node->op == Op::kNegate);
    const bool has_wide_operand =
        !std::ranges::equal(operands, node->operands, {}, &ir::Node::type, &ir::Node::type);
    // The result of a left shift depends on the width.
    const Type width = node->op != Op::kShiftLeft && (may_overflow || has_wide_operand)
                           ? Type::kInt64
                           : Type::kInt32;
    for (std::size_t n = 0; n < operands.size(); ++n) {
      if (node->operands[n]->type == Type::kInt32) operands[n] = ir::convert(operands[n], width);
    }
    images[node] = ir::with_operands(node, std::move(operands));
  }
  return images.at(value);
}

}  // namespace halogen
