#include "generator/analysis/cost.hpp"

#include <algorithm>

#include "generator/ir/arithmetic.hpp"
#include "generator/ir/build.hpp"

namespace halogen {

using ir::Expr;
using ir::Op;

double CostModel::of(ir::Expr node) const {
  if (node->operands.empty() || node->is_invariant()) return 0;
  if (is_cpu && !node->varies_along(0)) return 0;
  switch (node->op) {
    case Op::kLoad: return ir::split_offset(node->operands[0]).offset == 0 ? load : shifted_load;
    case Op::kDivide:
    case Op::kRemainder: return division;
    case Op::kCall:
      if (node->name == "sqrt") return division;
      return ir::find_math_function(node->name)->native ? 2 : library_call;
    // Index arithmetic folds into addresses.
    case Op::kAdd: return (node->variation & ir::kMemory) == 0 && is_integer(node->type) ? 0 : 1;
    default: return 1;
  }
}

int count_registers(const ir::Stage& stage) {
  const std::vector<Expr> nodes = ir::post_order(stage.roots());
  const auto words = [](Expr node) {
    return (node->variation & ir::kMemory) != 0 ? (info(node->type).bytes + 3) / 4 : 0;
  };
  llvm::DenseMap<Expr, int> uses;
  for (const Expr node : nodes) {
    for (const Expr operand : node->operands) ++uses[operand];
  }
  int live = 0;
  int most = 0;
  for (const Expr node : nodes) {
    most = std::max(most, live += words(node));
    for (const Expr operand : node->operands) live -= --uses[operand] == 0 ? words(operand) : 0;
  }
  return most;
}

Work count_work(const ir::Program& program) {
  Work work;
  for (const ir::Stage& stage : program.stages) {
    for (const ir::Expr node : ir::post_order(stage.roots())) {
      if (!is_real(node->type) || node->is_invariant()) continue;
      switch (node->op) {
        case Op::kAdd:
        case Op::kSubtract:
        case Op::kMultiply: ++work.flops; break;
        case Op::kMultiplyAdd: work.flops += 2; break;
        case Op::kDivide: ++work.divisions; break;
        case Op::kCall: ++work.calls; break;
        default: break;
      }
    }
  }
  return work;
}

}  // namespace halogen
