#include "generator/frontend/integers.hpp"

#include <fmt/format.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cmath>

#include "generator/analysis/ranges.hpp"
#include "generator/ir/build.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;
using ir::Op;

/// A larger constant marks an expression as a hash.
constexpr std::int64_t kLargestIndexConstant = 1 << 24;
constexpr std::int64_t kLargestSizeConstant = 1L << 32;
constexpr double kSafeMagnitude = 0x1.fp62;
constexpr std::string_view kNoWrapAround = "integer arithmetic does not wrap around";

Expr make_long(std::int64_t value) { return ir::integer(value, Type::kInt64); }

bool is_modular(Op op) { return op == Op::kAdd || op == Op::kSubtract || op == Op::kMultiply; }

Expr apply_wrapping(Op op, Expr left, Expr right) {
  return ir::binary(op == Op::kAdd        ? Op::kWrappingAdd
                    : op == Op::kSubtract ? Op::kWrappingSubtract
                                          : Op::kWrappingMultiply,
                    left, right);
}

/// Calls `combine(node, left, right)` for each sum and product of i64 at the top of `root`, with
/// the results for its operands, and `convert_leaf` for what lies below those.
Expr fold_arithmetic(Expr root, llvm::function_ref<Expr(Expr)> convert_leaf,
                     llvm::function_ref<Expr(Op, Expr, Expr)> combine) {
  const auto is_leaf = [](Expr node) {
    return node->type != Type::kInt64 || (!is_modular(node->op) && node->op != Op::kNegate);
  };
  llvm::DenseMap<Expr, Expr> results;
  const auto get_result = [&](Expr node) {
    return is_leaf(node) ? convert_leaf(node) : results.at(node);
  };
  for (const Expr node : ir::post_order({&root, 1}, is_leaf)) {
    const bool negates = node->op == Op::kNegate;
    const Expr result = combine(negates ? Op::kSubtract : node->op,
                                get_result(negates ? make_long(0) : node->operands[0]),
                                get_result(node->operands.back()));
    results[node] = result;
  }
  return get_result(root);
}

/// An upper bound on the magnitude of each partial result, as a double.
Expr bound_magnitude(Expr root, llvm::function_ref<Expr(Expr)> bound_leaf) {
  return fold_arithmetic(
      root,
      [&](Expr leaf) {
        return leaf->is_constant() ? ir::real(std::abs(static_cast<double>(leaf->bits)))
                                   : bound_leaf(leaf);
      },
      [](Op op, Expr left, Expr right) {
        return ir::binary(op == Op::kMultiply ? op : Op::kAdd, left, right);
      });
}

bool is_provably_nonnegative(Expr value) {
  if (value->is_constant()) return value->bits >= 0;
  const std::vector<Expr>& operands = value->operands;
  if (value->op == Op::kBitAnd)
    return std::ranges::any_of(operands, [](Expr o) { return o->is_constant() && o->bits >= 0; });
  return (value->op == Op::kDivide || value->op == Op::kRemainder) &&
         std::ranges::all_of(operands, is_provably_nonnegative);
}

Expr shift_right_logically(Expr value, Expr count) {
  const Expr high_bits =
      ir::binary(Op::kShiftLeft, make_long(-2), ir::binary(Op::kSubtract, make_long(63), count));
  return ir::binary(Op::kBitAnd, ir::binary(Op::kShiftRight, value, count),
                    ir::binary(Op::kBitXor, high_bits, make_long(-1)));
}

Expr flip_sign_bit(Expr value) { return ir::binary(Op::kBitXor, value, make_long(INT64_MIN)); }

}  // namespace

bool IntegerArithmetic::is_index(Expr value, std::int64_t largest_constant) const {
  const auto marks_hash = [&](Expr node) {
    // `1 << level` is a size.
    return ir::is_wrapping(node->op) || node->op == Op::kBitXor ||
           (node->op == Op::kShiftLeft && !node->is_invariant()) ||
           (node->is_constant() &&
            (node->bits > largest_constant || node->bits < -largest_constant));
  };
  const auto is_opaque = [](Expr node) { return !is_integer(node->type) || node->op == Op::kLoad; };
  return std::ranges::none_of(ir::post_order({&value, 1}, is_opaque), marks_hash) &&
         range_of(value, builder_.ranges());
}

bool IntegerArithmetic::can_assume(Expr value) const {
  // The indices of a producer have no range.
  return (!builder_.in_producer() || value->is_invariant()) &&
         is_index(value, kLargestIndexConstant);
}

void IntegerArithmetic::assume(Expr condition, std::string_view text) {
  builder_.assume(condition, fmt::format("on line {}, {}", where_.line, text));
}

bool IntegerArithmetic::assume_within(Expr value, std::int64_t least, std::int64_t most,
                                      std::string_view text) {
  value = ir::convert(value, Type::kInt64);
  const std::optional<ir::Bounds> range = range_of(value, builder_.ranges());
  if (!range) return false;
  const Expr holds = ir::both(
      ir::binary(Op::kGreaterEqual, range->lo, make_long(least)),
      most == INT64_MAX ? ir::boolean(true)
                        : ir::binary(Op::kLessEqual, ir::plus(range->hi, -1), make_long(most)));
  if (!holds->is_false()) assume(holds, text);
  return !holds->is_false();
}

bool IntegerArithmetic::assume_nonnegative(Expr value) {
  return is_provably_nonnegative(value) ||
         (can_assume(value) && assume_within(value, 0, INT64_MAX, kNoWrapAround));
}

Expr IntegerArithmetic::prevent_overflow(Expr value, bool may_assume) {
  const auto bound_by_type = [](Expr leaf) {
    return ir::real(leaf->op == Op::kConvert && leaf->operands[0]->type == Type::kInt32 ? 0x1p31
                                                                                        : 0x1p63);
  };
  if ((!is_modular(value->op) && value->op != Op::kNegate) ||
      bound_magnitude(value, bound_by_type)->real() < kSafeMagnitude)
    return value;
  bool is_bounded = may_assume && can_assume(value);
  const auto bound_by_range = [&](Expr leaf) {
    const auto get_magnitude = [](Expr end) {
      return ir::call("fabs", {ir::convert(end, Type::kDouble)});
    };
    if (leaf->is_invariant()) return get_magnitude(leaf);
    const std::optional<ir::Bounds> range = range_of(leaf, builder_.ranges());
    is_bounded = is_bounded && range;
    return range ? ir::binary(Op::kAdd, get_magnitude(range->lo), get_magnitude(range->hi))
                 : ir::real(0);
  };
  const Expr magnitude = is_bounded ? bound_magnitude(value, bound_by_range) : nullptr;
  if (!is_bounded) return fold_arithmetic(value, std::identity(), apply_wrapping);
  assume(ir::less(magnitude, ir::real(kSafeMagnitude)), kNoWrapAround);
  return value;
}

Expr IntegerArithmetic::wrap(Expr value, IntegerType type) {
  const Type representation = type.get_representation();
  const std::int64_t least = type.is_signed ? llvm::minIntN(type.bits) : 0;
  const std::int64_t most = least + static_cast<std::int64_t>(llvm::maxUIntN(type.bits));
  if (can_assume(value) && assume_within(value, least, most, kNoWrapAround))
    return ir::convert(value, representation);
  Expr bits = ir::binary(Op::kBitAnd, ir::convert(value, Type::kInt64), make_long(most - least));
  if (type.is_signed) bits = ir::plus(ir::binary(Op::kBitXor, bits, make_long(-least)), least);
  return ir::convert(bits, representation);
}

Expr IntegerArithmetic::apply_unsigned_long(Op op, Expr left, Expr right) {
  if (is_modular(op)) {
    return is_index(left, kLargestSizeConstant) && is_index(right, kLargestSizeConstant)
               ? ir::binary(op, left, right)
               : apply_wrapping(op, prevent_overflow(left, false), prevent_overflow(right, false));
  }
  const bool is_bitwise = op == Op::kShiftLeft || op == Op::kBitXor || op == Op::kBitOr;
  left = prevent_overflow(left, !is_bitwise);
  right = prevent_overflow(right, !is_bitwise);
  if (is_bitwise || op == Op::kBitAnd || op == Op::kEqual || op == Op::kNotEqual)
    return ir::binary(op, left, right);
  if (op == Op::kShiftRight)
    return assume_nonnegative(left) ? ir::binary(op, left, right)
                                    : shift_right_logically(left, right);
  const auto may_be_nonnegative = [&](Expr v) {
    return is_provably_nonnegative(v) || can_assume(v);
  };
  if (may_be_nonnegative(left) && may_be_nonnegative(right) && assume_nonnegative(left) &&
      assume_nonnegative(right))
    return ir::binary(op, left, right);
  if (ir::is_comparison(op)) return ir::binary(op, flip_sign_bit(left), flip_sign_bit(right));

  // Half the dividend is not negative. Twice its quotient is at most 1 too small.
  const Expr one = make_long(1);
  const Expr estimate =
      ir::select(ir::less(right, make_long(0)), make_long(0),
                 ir::binary(Op::kShiftLeft,
                            ir::binary(Op::kDivide, shift_right_logically(left, one), right), one));
  const Expr rest =
      apply_wrapping(Op::kSubtract, left, apply_wrapping(Op::kMultiply, estimate, right));
  const Expr is_exact = ir::less(flip_sign_bit(rest), flip_sign_bit(right));
  return op == Op::kDivide ? ir::select(is_exact, estimate, apply_wrapping(Op::kAdd, estimate, one))
                           : ir::select(is_exact, rest, apply_wrapping(Op::kSubtract, rest, right));
}

Expr IntegerArithmetic::apply(Op op, Expr left, Expr right, IntegerType type) {
  left = ir::convert(left, type.get_representation());
  right = ir::convert(right, left->type);
  if (type.is_unsigned_long()) return apply_unsigned_long(op, left, right);
  // Signed overflow is undefined, and these operations cannot leave the range of their operands.
  if ((type.is_signed && type.bits >= 32) || (!is_modular(op) && op != Op::kShiftLeft))
    return ir::binary(op, left, right);
  const bool may_overflow =
      op == Op::kMultiply && left->type == Type::kInt64 && !(can_assume(left) && can_assume(right));
  return wrap(may_overflow ? apply_wrapping(op, left, right) : ir::binary(op, left, right), type);
}

Expr IntegerArithmetic::convert(Expr value, IntegerType from, IntegerType to) {
  if (from == to) return value;
  if (from.is_unsigned_long()) value = prevent_overflow(value, true);
  const bool is_widening = from.is_signed ? to.is_signed && to.bits >= from.bits
                                          : to.bits - (to.is_signed ? 1 : 0) >= from.bits;
  return is_widening || to.bits == 64 ? ir::convert(value, to.get_representation())
                                      : wrap(value, to);
}

Expr IntegerArithmetic::convert_to_real(Expr value, IntegerType from, Type to) {
  if (!from.is_unsigned_long()) return ir::convert(value, to);
  value = prevent_overflow(value, true);
  if (assume_nonnegative(value)) return ir::convert(value, to);
  // Halving keeps the lowest bit, so that the conversion rounds as that of the whole would.
  const Expr one = make_long(1);
  const Expr half = ir::convert(ir::binary(Op::kBitOr, shift_right_logically(value, one),
                                           ir::binary(Op::kBitAnd, value, one)),
                                to);
  return ir::select(ir::less(value, make_long(0)), ir::binary(Op::kAdd, half, half),
                    ir::convert(value, to));
}

Expr IntegerArithmetic::convert_from_real(Expr value, IntegerType to) {
  // The conversion of a value that `to` cannot hold is undefined.
  const Expr result = ir::convert(value, to.get_representation());
  if (!to.is_unsigned_long()) return result;
  const Expr limit = ir::real(0x1p63, value->type);
  return ir::select(
      ir::less(value, limit), result,
      flip_sign_bit(ir::convert(ir::binary(Op::kSubtract, value, limit), Type::kInt64)));
}

}  // namespace halogen::frontend
