#include "generator/ir/linear.hpp"

#include <algorithm>
#include <tuple>

#include "generator/ir/build.hpp"

namespace halogen::ir {

Expr unconverted(Expr value) {
  while (value->op == Op::kConvert && is_integer(value->operands[0]->type))
    value = value->operands[0];
  return value;
}

void Linear::add(Expr value, std::int64_t factor) {
  value = unconverted(value);
  const std::vector<Expr>& operands = value->operands;
  if (value->is_constant()) {
    constant += factor * value->bits;
  } else if (value->op == Op::kAdd || value->op == Op::kSubtract) {
    add(operands[0], factor);
    add(operands[1], value->op == Op::kAdd ? factor : -factor);
  } else if (value->op == Op::kNegate) {
    add(operands[0], -factor);
  } else if (value->op == Op::kMultiply &&
             (operands[0]->is_constant() || operands[1]->is_constant())) {
    const bool first = operands[0]->is_constant();
    add(operands[first ? 1 : 0], factor * operands[first ? 0 : 1]->bits);
  } else {
    auto term = std::ranges::find(terms, value, &decltype(terms)::value_type::first);
    if (term == terms.end()) term = terms.insert(term, {value, 0});
    term->second += factor;
    if (term->second == 0) terms.erase(term);
  }
}

std::int64_t Linear::factor_of(Expr part) const {
  const auto term = std::ranges::find(terms, part, &decltype(terms)::value_type::first);
  return term == terms.end() ? 0 : term->second;
}

Expr Linear::build(Type type) const {
  auto sorted = terms;
  std::ranges::stable_sort(sorted, {}, [](const auto& term) {
    const Expr part = term.first;
    return std::tuple(part->is_invariant(), term.second < 0, part->op, part->name, part->bits);
  });
  Expr sum = zero(type);
  for (const auto& [part, factor] : sorted) {
    sum = binary(factor < 0 ? Op::kSubtract : Op::kAdd, sum,
                 binary(Op::kMultiply, integer(std::abs(factor), type), convert(part, type)));
  }
  return plus(sum, constant);
}

}  // namespace halogen::ir
