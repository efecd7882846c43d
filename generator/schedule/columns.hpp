// Sequential loops whose nests depend on each other only within columns. The parallel axes can then
// go outermost: a thread takes some columns, and runs the loops for those alone.
#pragma once

#include <span>
#include <vector>

#include "generator/schedule/schedule.hpp"

namespace halogen {

struct ColumnRun {
  std::span<const ir::Stage* const> nests;
  std::size_t depth;  ///< The host loops that stay outside.
  int rank;           ///< The first axes of each nest, which tell columns apart.
};

/// The longest runs among these nests, each of which holds at least one loop. In order. With
/// `only_needed`, just the loops that end on data or have no axes, which run no other way.
std::vector<ColumnRun> find_column_runs(const ir::Program& program,
                                        std::span<const ir::Stage* const> nests, bool only_needed);

/// The local fields of which a column needs only its own part, and only while the run lasts.
std::vector<ColumnLocal> find_column_locals(const ir::Program& program, const ColumnRun& run);

}  // namespace halogen
