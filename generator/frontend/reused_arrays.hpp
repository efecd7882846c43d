#pragma once

#include <set>
#include <string>

#include "generator/frontend/loop_tree.hpp"

namespace halogen::frontend {

/// The local and scratch fields that each iteration of a loop fills before it reads them, and whose
/// contents nothing needs afterwards. Every iteration could as well have its own.
std::set<std::string> reused_arrays(const ir::Program& program, const LoopTree& tree, int loop);

}  // namespace halogen::frontend
