#pragma once

#include "generator/frontend/loop_tree.hpp"

namespace halogen::frontend {

/// Splits a sequential loop that starts with work for one thread, if that part alone is parallel.
///
///     for i: { for j: t[i] += a[j, i];  for j: y[j] += t[i] }
///     =>    for i: for j: t[i] += a[j, i]    for i: for j: y[j] += t[i]
void split_loops(const ir::Program& program, LoopTree& tree);

}  // namespace halogen::frontend
