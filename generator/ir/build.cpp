#include "generator/ir/build.hpp"

#include <algorithm>
#include <bit>

#include "generator/ir/arithmetic.hpp"
#include "support/error.hpp"

namespace halogen::ir {
namespace {

void require_same_type(std::string_view what, Expr a, Expr b) {
  if (a->type == b->type) return;
  throw Error("'{}' mixes {} and {}", what, info(a->type).name, info(b->type).name);
}

void require_condition(Expr value) {
  if (value->type != Type::kBool)
    throw Error("a condition is {}, not bool", info(value->type).name);
}

bool accepts(Op op, Type type) {
  switch (op) {
    case Op::kAnd:
    case Op::kOr: return type == Type::kBool;
    case Op::kRemainder:
    case Op::kShiftLeft:
    case Op::kShiftRight:
    case Op::kBitAnd:
    case Op::kBitXor:
    case Op::kBitOr: return is_integer(type);
    default: return is_wrapping(op) ? type == Type::kInt64 : type != Type::kBool;
  }
}

bool opposite(Expr a, Expr b) {
  return (a->op == Op::kNot && a->operands[0] == b) || (b->op == Op::kNot && b->operands[0] == a);
}

Expr logical(Op op, Expr left, Expr right) {
  const Expr deciding = boolean(op == Op::kOr);
  if (left == deciding || right == deciding || opposite(left, right)) return deciding;
  if (left->is_constant() || left == right) return right;
  if (right->is_constant()) return left;
  return intern(op, Type::kBool, {left, right});
}

/// Keeps each integer sum as base + offset, so that shifted subscripts meet again.
Expr integer_sum(Op op, Expr left, Expr right) {
  const Type type = left->type;
  const Split a = split_offset(left);
  const Split b = split_offset(right);
  const Expr offset = fold(op, integer(a.offset, type), integer(b.offset, type));
  Expr base = a.base;
  if (b.base == nullptr) {
  } else if (a.base == nullptr) {
    base = op == Op::kAdd ? b.base : negate(b.base);
  } else {
    base = op == Op::kSubtract && a.base == b.base ? nullptr : intern(op, type, {a.base, b.base});
  }
  if (base == nullptr) return offset;
  return offset->bits == 0 ? base : intern(Op::kAdd, type, {base, offset});
}

}  // namespace

Expr boolean(bool value) { return intern(Op::kConstant, Type::kBool, {}, {}, value ? 1 : 0); }

Expr integer(std::int64_t value, Type type) { return constant(integer_number(value, type)); }
Expr real(double value, Type type) { return constant(real_number(value, type)); }
Expr zero(Type type) { return intern(Op::kConstant, type, {}); }
Expr scalar(std::string name, Type type) { return intern(Op::kScalar, type, {}, std::move(name)); }
Expr counter(std::string name) { return intern(Op::kCounter, Type::kInt32, {}, std::move(name)); }

Expr index(int axis) {
  if (axis >= kMaxIndices) throw Error("a stage has more than {} axes", kMaxIndices);
  return intern(Op::kIndex, Type::kInt32, {}, {}, axis);
}

std::vector<Expr> indices(int rank) {
  std::vector<Expr> result(rank);
  for (int axis = 0; axis < rank; ++axis) result[axis] = index(axis);
  return result;
}

Expr load(std::string field, Type type, std::vector<Expr> subscripts) {
  for (const Expr subscript : subscripts) {
    if (subscript->type != Type::kInt32) throw Error("a subscript of '{}' is not i32", field);
  }
  return intern(Op::kLoad, type, std::move(subscripts), std::move(field));
}

Expr convert(Expr value, Type type) {
  if (value->type == type) return value;
  if (type == Type::kBool) return binary(Op::kNotEqual, value, zero(value->type));
  if (value->type == Type::kBool) return select(value, convert(integer(1), type), zero(type));
  if (value->is_constant()) return constant(converted(number_of(value), type));
  if (value->op == Op::kConvert && value->operands[0]->type == type &&
      is_real(type) == is_real(value->type) && info(value->type).bytes > info(type).bytes) {
    return value->operands[0];
  }
  return intern(Op::kConvert, type, {value});
}

Expr negate(Expr value) {
  if (value->type == Type::kBool) throw Error("'-' does not apply to bool");
  if (value->op == Op::kNegate) return value->operands[0];
  if (!value->is_constant()) return intern(Op::kNegate, value->type, {value});
  return is_real(value->type) ? real(-value->real(), value->type)
                              : fold(Op::kSubtract, zero(value->type), value);
}

Expr logical_not(Expr condition) {
  require_condition(condition);
  if (condition->is_constant()) return boolean(condition->is_false());
  if (condition->op == Op::kNot) return condition->operands[0];
  return intern(Op::kNot, Type::kBool, {condition});
}

Expr binary(Op op, Expr left, Expr right) {
  const std::string_view symbol = find_binary(op)->symbol;
  const Type type = left->type;
  require_same_type(symbol, left, right);
  if (!accepts(op, type)) throw Error("'{}' does not apply to {}", symbol, info(type).name);
  if (type == Type::kBool) return logical(op, left, right);
  if (left->is_constant() && right->is_constant()) return fold(op, left, right);
  if (is_integer(type)) {
    // C's conditions are ints.
    if (is_comparison(op) && right->is_constant() && left->op == Op::kSelect &&
        left->operands[1]->is_constant() && left->operands[2]->is_constant())
      return select(left->operands[0], fold(op, left->operands[1], right),
                    fold(op, left->operands[2], right));
    if (op == Op::kDivide && right == integer(1, type)) return left;
    if (op == Op::kAdd || op == Op::kSubtract) return integer_sum(op, left, right);
    if (op == Op::kMultiply) {
      if (left == zero(type) || right == integer(1, type)) return left;
      if (right == zero(type) || left == integer(1, type)) return right;
    }
    if (const auto gap = difference(left, right); gap && is_comparison(op)) {
      return fold(op, integer(*gap, Type::kInt64), zero(Type::kInt64));
    }
  }
  return intern(op, is_comparison(op) ? Type::kBool : type, {left, right});
}

Expr select(Expr condition, Expr if_true, Expr if_false) {
  require_condition(condition);
  require_same_type("select", if_true, if_false);
  if (condition->is_true() || if_true == if_false) return if_true;
  if (condition->is_false()) return if_false;
  if (condition->op == Op::kNot) return select(condition->operands[0], if_false, if_true);
  if (if_true->type == Type::kBool) {
    if (if_true->is_true()) return either(condition, if_false);
    if (if_false->is_true()) return either(logical_not(condition), if_true);
    return either(both(condition, if_true), both(logical_not(condition), if_false));
  }
  const auto arm = [&](Expr value, int taken) {
    return value->op == Op::kSelect && value->operands[0] == condition ? value->operands[taken]
                                                                       : value;
  };
  return intern(Op::kSelect, if_true->type, {condition, arm(if_true, 1), arm(if_false, 2)});
}

Expr multiply_add(Expr a, Expr b, Expr c) {
  require_same_type("multiply_add", a, b);
  require_same_type("multiply_add", a, c);
  if (!is_real(a->type)) throw Error("'multiply_add' does not apply to {}", info(a->type).name);
  return intern(Op::kMultiplyAdd, a->type, {a, b, c});
}

Expr call(std::string function, std::vector<Expr> arguments) {
  const MathFunction* math = find_math_function(function);
  if (math == nullptr) throw Error("unknown function '{}'", function);
  const bool has_condition =
      !math->native && !arguments.empty() && arguments[0]->type == Type::kBool;
  const std::span<const Expr> values = std::span(arguments).subspan(has_condition ? 1 : 0);
  if (std::ssize(values) != math->arity)
    throw Error("'{}' takes {} arguments", function, math->arity);
  const Type type = values[0]->type;
  if (!is_real(type)) throw Error("'{}' does not apply to {}", function, info(type).name);
  for (const Expr value : values) require_same_type(function, values[0], value);
  if (has_condition && arguments[0]->is_false()) return zero(type);
  if (has_condition && arguments[0]->is_true()) arguments.erase(arguments.begin());
  return intern(Op::kCall, type, std::move(arguments), std::move(function));
}

Expr with_operands(Expr node, std::vector<Expr> operands) {
  if (operands == node->operands) return node;
  switch (node->op) {
    case Op::kLoad:
      return intern(Op::kLoad, node->type, std::move(operands), node->name, node->bits);
    case Op::kCall: return call(node->name, std::move(operands));
    case Op::kConvert: return convert(operands[0], node->type);
    case Op::kSelect: return select(operands[0], operands[1], operands[2]);
    case Op::kMultiplyAdd: return multiply_add(operands[0], operands[1], operands[2]);
    case Op::kNegate: return negate(operands[0]);
    case Op::kNot: return logical_not(operands[0]);
    default: return binary(node->op, operands[0], operands[1]);
  }
}

Split split_offset(Expr value) {
  if (value->is_constant()) return {nullptr, value->bits};
  if (value->op == Op::kAdd && value->operands[1]->is_constant()) {
    return {value->operands[0], value->operands[1]->bits};
  }
  return {value, 0};
}

std::optional<std::int64_t> difference(Expr a, Expr b) {
  const Split left = split_offset(a);
  const Split right = split_offset(b);
  std::int64_t gap = 0;
  if (left.base != right.base || __builtin_sub_overflow(left.offset, right.offset, &gap)) {
    return std::nullopt;
  }
  return gap;
}

std::vector<Expr> conjuncts(Expr condition) {
  if (condition->is_true()) return {};
  if (condition->op != Op::kAnd) return {condition};
  std::vector<Expr> terms = conjuncts(condition->operands[0]);
  for (const Expr term : conjuncts(condition->operands[1])) {
    if (std::ranges::find(terms, term) == terms.end()) terms.push_back(term);
  }
  return terms;
}

}  // namespace halogen::ir
