// The way to make expressions. Each function checks its operands' types, and simplifies only
// where no bit of any result can change.
#pragma once

#include <string>
#include <vector>

#include "generator/ir/expr.hpp"

namespace halogen::ir {

Expr boolean(bool value);
Expr integer(std::int64_t value, Type type = Type::kInt32);
Expr real(double value, Type type = Type::kDouble);
Expr zero(Type type);

Expr scalar(std::string name, Type type);
Expr counter(std::string name);
Expr index(int axis);
/// index(0) to index(rank - 1).
std::vector<Expr> indices(int rank);
Expr load(std::string field, Type type, std::vector<Expr> subscripts);

Expr convert(Expr value, Type type);
Expr negate(Expr value);
Expr logical_not(Expr condition);
Expr binary(Op op, Expr left, Expr right);
Expr select(Expr condition, Expr if_true, Expr if_false);
Expr multiply_add(Expr a, Expr b, Expr c);
/// A function of libm may take a condition first. Where that is false, the result is never used.
Expr call(std::string function, std::vector<Expr> arguments);

inline Expr both(Expr left, Expr right) { return binary(Op::kAnd, left, right); }
inline Expr either(Expr left, Expr right) { return binary(Op::kOr, left, right); }
inline Expr less(Expr left, Expr right) { return binary(Op::kLess, left, right); }
inline Expr plus(Expr value, std::int64_t offset) {
  return binary(Op::kAdd, value, integer(offset, value->type));
}
/// These return `a` on a tie, as std::min and std::max do.
inline Expr minimum(Expr a, Expr b) { return select(less(b, a), b, a); }
inline Expr maximum(Expr a, Expr b) { return select(less(a, b), b, a); }

/// The same operation on other operands.
Expr with_operands(Expr node, std::vector<Expr> operands);

/// An integer as base + offset. A constant has no base.
struct Split {
  Expr base;
  std::int64_t offset;
};
Split split_offset(Expr value);

/// a - b, if that is a constant.
std::optional<std::int64_t> difference(Expr a, Expr b);

/// The terms of a chain of `&&`, from left to right.
std::vector<Expr> conjuncts(Expr condition);

}  // namespace halogen::ir
