#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "generator/ir/expr.hpp"

namespace halogen::ir {

/// An integer as a sum of multiples of parts that are not sums themselves, taking it not to
/// overflow.
struct Linear {
  Linear() = default;
  explicit Linear(Expr value) { add(value, 1); }

  void add(Expr value, std::int64_t factor);
  std::int64_t factor_of(Expr part) const;
  /// The terms that vary come first, in a fixed order.
  Expr build(Type type) const;

  std::vector<std::pair<Expr, std::int64_t>> terms;
  std::int64_t constant = 0;
};

/// Without any conversions between int and long around it.
Expr unconverted(Expr value);

}  // namespace halogen::ir
