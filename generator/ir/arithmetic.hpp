// What each operation means on constants. The simplifier and the evaluator share it.
#pragma once

#include <bit>
#include <span>
#include <string_view>

#include "generator/ir/expr.hpp"

namespace halogen::ir {

/// A constant that is not interned.
struct Number {
  Type type = Type::kBool;
  std::int64_t bits = 0;  ///< As in a Node.

  double real() const {
    return is_real(type) ? std::bit_cast<double>(bits) : static_cast<double>(bits);
  }
};

/// These round or wrap to the type.
Number real_number(double value, Type type);
Number integer_number(std::int64_t value, Type type);

inline Number number_of(Expr value) { return {value->type, value->bits}; }
inline Expr constant(Number number) {
  return intern(Op::kConstant, number.type, {}, {}, number.bits);
}

/// Integers wrap, and dividing one by zero gives zero: an arm that is not taken may do either.
Number apply(Op op, Number left, Number right);
Number converted(Number value, Type type);

inline Expr fold(Op op, Expr left, Expr right) {
  return constant(apply(op, number_of(left), number_of(right)));
}

struct MathFunction {
  std::string_view name;
  int arity;
  bool native;  ///< It is a few instructions, and not a call into libm.
  Number (*evaluate)(std::span<const Number> arguments);
};

const MathFunction* find_math_function(std::string_view name);
std::span<const MathFunction> math_functions();

}  // namespace halogen::ir
