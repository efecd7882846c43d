#include "generator/analysis/ranges.hpp"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <cmath>

#include "generator/ir/arithmetic.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/linear.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Op;

/// Both ends belong to it. An unknown end is null.
struct Interval {
  Expr least = nullptr;
  Expr most = nullptr;
};

Expr if_both(Expr (*choose)(Expr, Expr), Expr a, Expr b) {
  return a != nullptr && b != nullptr ? choose(a, b) : nullptr;
}

Expr if_either(Expr (*choose)(Expr, Expr), Expr a, Expr b) {
  return a == nullptr ? b : (b == nullptr ? a : choose(a, b));
}

Interval smaller(Interval a, Interval b) {
  return {if_both(ir::minimum, a.least, b.least), if_either(ir::minimum, a.most, b.most)};
}

Interval larger(Interval a, Interval b) {
  return {if_either(ir::maximum, a.least, b.least), if_both(ir::maximum, a.most, b.most)};
}

/// Null for a constant that `type` cannot hold.
Expr convert_end(Expr end, Type type) {
  if (!end->is_constant() || is_real(type)) return ir::convert(end, type);
  const double limit = type == Type::kInt32 ? INT32_MAX : 0x1p63;
  return std::abs(ir::number_of(end).real()) < limit ? ir::convert(end, type) : nullptr;
}

class Ranges {
 public:
  explicit Ranges(std::span<const ir::Bounds> indices) : indices_(indices) {}

  Interval of(Expr value) {
    if (value->is_invariant()) return {value, value};
    if (!known_.contains(value)) {
      const Interval interval = compute(value);
      known_[value] = interval;
    }
    return known_[value];
  }

 private:
  /// For an operation that never falls as its operand rises.
  Interval rising(Expr operand, auto operation) {
    const auto [least, most] = of(operand);
    return {least != nullptr ? operation(least) : nullptr,
            most != nullptr ? operation(most) : nullptr};
  }

  Interval of_sum(Expr value) {
    const ir::Linear sum(value);
    Expr ends[2];
    for (const bool upper : {false, true}) {
      ir::Linear total;
      total.constant = sum.constant;
      const bool known = std::ranges::all_of(sum.terms, [&](const auto& term) {
        const Interval interval = of(term.first);
        const Expr end = (term.second > 0) == upper ? interval.most : interval.least;
        if (end != nullptr) total.add(end, term.second);
        return end != nullptr;
      });
      ends[upper ? 1 : 0] = known ? total.build(value->type) : nullptr;
    }
    return {ends[0], ends[1]};
  }

  Interval of_select(Expr value) {
    const Expr test = value->operands[0];
    const Interval a = of(value->operands[1]);
    const Interval b = of(value->operands[2]);
    if (test->op >= Op::kLess && test->op <= Op::kGreaterEqual &&
        std::ranges::is_permutation(test->operands, std::span(value->operands).subspan(1))) {
      const bool takes_smaller =
          (test->op <= Op::kLessEqual) == (test->operands[0] == value->operands[1]);
      return takes_smaller ? smaller(a, b) : larger(a, b);
    }
    return {if_both(ir::minimum, a.least, b.least), if_both(ir::maximum, a.most, b.most)};
  }

  /// Of a product or quotient with an invariant, whose sign may be either.
  Interval scaled(Op op, Expr operand, Expr factor) {
    const auto [a, b] = rising(operand, [&](Expr end) { return ir::binary(op, end, factor); });
    return {if_both(ir::minimum, a, b), if_both(ir::maximum, a, b)};
  }

  Interval of_remainder(Expr dividend, Expr divisor) {
    const Expr zero = ir::zero(divisor->type);
    const Expr most = ir::plus(ir::maximum(divisor, ir::negate(divisor)), -1);
    const Expr least = of(dividend).least;
    return {least != nullptr ? ir::select(ir::less(least, zero), ir::negate(most), zero)
                             : ir::negate(most),
            most};
  }

  Interval compute(Expr value) {
    const std::vector<Expr>& operands = value->operands;
    switch (value->op) {
      case Op::kIndex: return {indices_[value->bits].lo, ir::plus(indices_[value->bits].hi, -1)};
      case Op::kSelect: return of_select(value);
      case Op::kConvert:
        return rising(operands[0], [&](Expr end) { return convert_end(end, value->type); });
      case Op::kCall:
        if (value->name == "fmin") return smaller(of(operands[0]), of(operands[1]));
        if (value->name == "fmax") return larger(of(operands[0]), of(operands[1]));
        if (value->name != "floor" && value->name != "ceil" && value->name != "trunc") return {};
        return rising(operands[0], [&](Expr end) { return ir::call(value->name, {end}); });
      default: break;
    }
    if (!is_integer(value->type) || value->op == Op::kLoad || value->op == Op::kCounter) return {};
    if (ir::Linear(value).factor_of(value) == 0) return of_sum(value);
    if (value->op == Op::kMultiply && operands[0]->is_invariant())
      return scaled(Op::kMultiply, operands[1], operands[0]);
    if (!operands[1]->is_invariant()) return {};
    if (value->op == Op::kMultiply || value->op == Op::kDivide || value->op == Op::kShiftRight)
      return scaled(value->op, operands[0], operands[1]);
    if (value->op == Op::kRemainder) return of_remainder(operands[0], operands[1]);
    if (value->op == Op::kBitAnd && operands[1]->is_constant() && operands[1]->bits >= 0)
      return {ir::zero(value->type), operands[1]};
    return {};
  }

  std::span<const ir::Bounds> indices_;
  llvm::DenseMap<Expr, Interval> known_;
};

}  // namespace

std::optional<ir::Bounds> range_of(Expr value, std::span<const ir::Bounds> indices) {
  const auto [least, most] = Ranges(indices).of(value);
  if (least == nullptr || most == nullptr) return std::nullopt;
  return ir::Bounds{least, ir::plus(most, 1)};
}

bool is_affine(Expr value) {
  return std::ranges::all_of(ir::Linear(value).terms, [](const auto& term) {
    return term.first->op == Op::kIndex || term.first->is_invariant();
  });
}

}  // namespace halogen
