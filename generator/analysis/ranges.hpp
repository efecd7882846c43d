#pragma once

#include <optional>
#include <span>

#include "generator/ir/program.hpp"

namespace halogen {

/// Invariant bounds on an integer, as each index(n) runs over `indices[n]`, which are not empty.
/// Nothing if either end is unknown. They are tight if `is_affine`.
std::optional<ir::Bounds> range_of(ir::Expr value, std::span<const ir::Bounds> indices);

/// Whether it is a sum of constant multiples of indices, and of invariants.
bool is_affine(ir::Expr value);

}  // namespace halogen
