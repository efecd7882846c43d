#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

/// In a `fast` program, fuses a multiplication into the addition that is its only user, and
/// multiplies out the powers 1 to 4.
///
///     a * b - c    =>    multiply_add(a, b, -c)
///     pow(a, 3)    =>    a * a * a
///
/// Doing this here, and not in the C++ compiler, gives a point the same bits whether it falls in a
/// full vector, a remainder or another thread's tile.
/// Leaves alone: `exact` programs, and products that are used twice.
[[nodiscard]] ir::Program contract(const ir::Program& program);

}  // namespace halogen
