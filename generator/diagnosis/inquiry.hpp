// One output that differs, and the means to compute it again at the points that show this.
#pragma once

#include <string>
#include <vector>

#include "generator/ir/evaluator.hpp"

namespace halogen::diagnosis {

using ir::Evaluator;
using ir::Number;
using Visit = Evaluator::Visit;

/// A point at which both sides are known.
struct Probe {
  std::string field;
  ir::Point element;
  Number result;
  Number expected;
  bool fails;

  Number own;        ///< What the function gives as it was lifted.
  Number other;      ///< The side that this is further from.
  double noise = 0;  ///< How far other rounding can move `own`, while no branch changes.
};

/// Two NaNs are equal too.
bool same(Number a, Number b);
/// Infinite if only one is finite.
double distance(Number a, Number b);
double unit_in_last_place(Number number);

/// A node at one point of its stage.
struct Place {
  Visit* visit = nullptr;
  ir::Expr node = nullptr;

  auto operator<=>(const Place&) const = default;
};

/// Computes the probe afresh. The evaluator then holds all that it depends on.
Number evaluate(Evaluator& evaluator, const Probe& probe, Evaluator::Hook hook = nullptr);

/// The values that the evaluator holds, in the order in which the program computes them.
std::vector<std::pair<Place, Number>> trace(const Evaluator& evaluator);

}  // namespace halogen::diagnosis
