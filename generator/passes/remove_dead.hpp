#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

/// Removes what no output depends on: results, stores to temporaries, stages that never run, and
/// then the fields and scalars that nothing mentions.
///
/// Leaves alone: every store to a parameter that is not scratch.
[[nodiscard]] ir::Program remove_dead(const ir::Program& program);

}  // namespace halogen
