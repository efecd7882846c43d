#include "generator/passes/contract.hpp"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <ranges>

#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Op;

Expr multiply_out(Expr node) {
  if (node->op != Op::kCall || node->name != "pow") return node;
  const Expr base = node->operands.end()[-2];
  Expr power = base;
  for (int exponent = 1; exponent <= 4; ++exponent) {
    if (node->operands.back() == ir::real(exponent, node->type)) return power;
    power = ir::binary(Op::kMultiply, power, base);
  }
  return node;
}

/// A divisor that holds still along a row is inverted once for all of it. One whose inverse would
/// not be a normal number is scaled by a power of two first, and so is the result.
Expr invert_divisor(Expr node) {
  const Type type = node->type;
  if (node->op != Op::kDivide || !is_real(type) || !node->operands[0]->varies_along(0) ||
      node->operands[1]->varies_along(0))
    return node;
  const Expr divisor = node->operands[1];
  const auto multiply_by_inverse = [&](Expr value) {
    return ir::binary(Op::kMultiply, node->operands[0],
                      ir::binary(Op::kDivide, ir::real(1, type), value));
  };
  if (divisor->is_constant())
    return std::isnormal(static_cast<float>(1 / divisor->real())) ? multiply_by_inverse(divisor)
                                                                  : node;
  const double smallest_normal = type == Type::kFloat ? FLT_MIN : DBL_MIN;
  const Expr magnitude = ir::call("fabs", {divisor});
  const Expr scale =
      ir::select(ir::less(magnitude, ir::real(smallest_normal, type)), ir::real(0x1p54, type),
                 ir::select(ir::less(ir::real(1 / smallest_normal, type), magnitude),
                            ir::real(0.25, type), ir::real(1, type)));
  return ir::binary(Op::kMultiply, multiply_by_inverse(ir::binary(Op::kMultiply, divisor, scale)),
                    scale);
}

/// `addend` plus or minus a chain of multiply-adds that ends in a product.
Expr add_products(Expr products, bool subtracts, Expr addend) {
  std::vector<Expr> chain = {products};
  while (chain.back()->op != Op::kMultiply) chain.push_back(chain.back()->operands[2]);
  for (const Expr term : std::views::reverse(chain)) {
    const Expr factor = term->operands[0];
    addend = ir::multiply_add(subtracts ? ir::negate(factor) : factor, term->operands[1], addend);
  }
  return addend;
}

ir::Stage contract_stage(const ir::Stage& stage) {
  const llvm::DenseMap<Expr, int> uses = ir::count_uses(stage.roots());

  // Products, and sums of products, that have one use.
  llvm::DenseSet<Expr> fusable;
  ir::Rewriter rewriter([&](Expr node) {
    if (node->op != Op::kAdd && node->op != Op::kSubtract) return node;
    const bool subtracts = node->op == Op::kSubtract;
    const Expr left = node->operands[0];
    const Expr right = node->operands[1];
    if (fusable.contains(right)) return add_products(right, subtracts, left);
    if (fusable.contains(left))
      return add_products(left, false, subtracts ? ir::negate(right) : right);
    return node;
  });
  for (const Expr node : ir::post_order(stage.roots())) {
    const Expr image = rewriter(node);
    const bool sums_products = image->op == Op::kMultiplyAdd && node->op != Op::kMultiplyAdd &&
                               std::ranges::all_of(node->operands, [&](Expr operand) {
                                 return fusable.contains(rewriter(operand));
                               });
    if ((node->op == Op::kMultiply || sums_products) && is_real(node->type) &&
        uses.lookup(node) == 1)
      fusable.insert(image);
  }
  return ir::rewrite(stage, rewriter);
}

}  // namespace

ir::Program contract(const ir::Program& program) {
  ir::Program result = program;
  if (program.floating_point == ir::FloatingPoint::kExact) return result;
  ir::Rewriter products([](Expr node) { return invert_divisor(multiply_out(node)); });
  for (ir::Stage& stage : result.stages) stage = contract_stage(ir::rewrite(stage, products));
  return result;
}

}  // namespace halogen
