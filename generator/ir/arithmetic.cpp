#include "generator/ir/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace halogen::ir {
namespace {

template <class T>
bool compare(Op op, T a, T b) {
  switch (op) {
    case Op::kLess: return a < b;
    case Op::kLessEqual: return a <= b;
    case Op::kGreater: return a > b;
    case Op::kGreaterEqual: return a >= b;
    case Op::kEqual: return a == b;
    default: return a != b;
  }
}

/// For floats too: rounding a double result again is the same as computing in float.
double real_result(Op op, double a, double b) {
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSubtract: return a - b;
    case Op::kMultiply: return a * b;
    default: return a / b;
  }
}

std::uint64_t integer_result(Op op, std::int64_t a, std::int64_t b) {
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  switch (op) {
    case Op::kAdd:
    case Op::kWrappingAdd: return x + y;
    case Op::kSubtract:
    case Op::kWrappingSubtract: return x - y;
    case Op::kMultiply:
    case Op::kWrappingMultiply: return x * y;
    case Op::kDivide:
      if (b == -1) return -x;
      return b == 0 ? 0 : a / b;
    case Op::kRemainder: return b == 0 || b == -1 ? 0 : a % b;
    case Op::kShiftLeft: return x << (y % 64);
    case Op::kShiftRight: return a >> (y % 64);
    case Op::kBitAnd: return x & y;
    case Op::kBitXor: return x ^ y;
    default: return x | y;
  }
}

template <std::size_t... N>
Number invoke(auto function, std::span<const Number> arguments, std::index_sequence<N...>) {
  const Type type = arguments[0].type;
  return real_number(type == Type::kDouble ? function(arguments[N].real()...)
                                           : function(static_cast<float>(arguments[N].real())...),
                     type);
}

#define HALOGEN_MATH_FUNCTION(name, arity, native)                       \
  {#name, arity, native, [](std::span<const Number> arguments) {         \
     return invoke([](auto... x) { return std::name(x...); }, arguments, \
                   std::make_index_sequence<arity>());                   \
   }},
#define HALOGEN_LIBM(name, arity) HALOGEN_MATH_FUNCTION(name, arity, false)
#define HALOGEN_LIBM_NATIVE(name, arity) HALOGEN_MATH_FUNCTION(name, arity, true)
constexpr MathFunction kMathFunctions[] = {
#include "halogen/kernel/libm.def"
};

}  // namespace

Number real_number(double value, Type type) {
  const double rounded = type == Type::kFloat ? static_cast<float>(value) : value;
  return {type, std::bit_cast<std::int64_t>(rounded)};
}

Number integer_number(std::int64_t value, Type type) {
  return {type, type == Type::kInt32 ? static_cast<std::int32_t>(value) : value};
}

Number apply(Op op, Number left, Number right) {
  const Type type = left.type;
  if (is_comparison(op)) {
    const bool holds =
        is_real(type) ? compare(op, left.real(), right.real()) : compare(op, left.bits, right.bits);
    return {Type::kBool, holds ? 1 : 0};
  }
  if (is_real(type)) return real_number(real_result(op, left.real(), right.real()), type);
  return integer_number(static_cast<std::int64_t>(integer_result(op, left.bits, right.bits)), type);
}

Number converted(Number value, Type type) {
  if (is_integer(value.type)) {
    if (is_integer(type)) return integer_number(value.bits, type);
    return real_number(type == Type::kFloat ? static_cast<float>(value.bits) : value.real(), type);
  }
  if (is_real(type)) return real_number(value.real(), type);
  const bool fits = std::abs(value.real()) < 0x1p63;
  return integer_number(fits ? static_cast<std::int64_t>(value.real()) : 0, type);
}

std::span<const MathFunction> math_functions() { return kMathFunctions; }

const MathFunction* find_math_function(std::string_view name) {
  const auto* found = std::ranges::find(kMathFunctions, name, &MathFunction::name);
  return found == std::end(kMathFunctions) ? nullptr : found;
}

}  // namespace halogen::ir
