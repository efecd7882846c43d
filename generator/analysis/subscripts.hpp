#pragma once

#include <optional>
#include <vector>

#include "generator/ir/program.hpp"

namespace halogen {

/// index(axis) + shift, or `shift` alone. The shift is invariant.
struct Subscript {
  std::optional<int> axis;
  ir::Expr shift;
};

/// Nothing if the subscript has another form.
std::optional<Subscript> analyse_subscript(ir::Expr subscript);

/// The same, but the shift may have counters too, since they hold still while a nest runs.
std::optional<Subscript> analyse_within_nest(ir::Expr subscript);

/// Whether the first subscript follows the first index, and the others neither do that nor depend
/// on data.
bool runs_along_row(ir::Expr access);

/// The offsets of a load at (i + a, j + b, ...) with one subscript for each of `rank` axes. Such a
/// read is "regular": a producer can be stored for it.
std::optional<std::vector<int>> regular_offsets(ir::Expr load, int rank);

/// Whether the same rank would run both nests at equal indices, as far as their first stores show.
bool may_share_ranks(const ir::Program& program, const ir::Stage& a, const ir::Stage& b);

}  // namespace halogen
