#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "generator/ir/program.hpp"

namespace halogen {

/// Whether two loads can name the same element at the same point.
bool may_coincide(ir::Expr a, ir::Expr b);

/// Whether two accesses differ in a subscript whenever their positions along `axis` differ. The
/// positions agree in their counters, and in the indices that are not `free`.
bool are_apart(ir::Expr a, ir::Expr b, int axis, std::uint32_t free = ir::kIndices);

/// Two accesses that can reach one element from different positions along an axis.
struct Dependence {
  ir::Expr store;
  ir::Expr other;
};

/// Among the direct accesses of these stages, which share index(axis).
std::optional<Dependence> carried_dependence(std::span<const ir::Stage> stages, int axis,
                                             std::uint32_t free = ir::kIndices);

}  // namespace halogen
