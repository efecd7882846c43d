#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

/// Parts the stores of a nest whose intermediate values need more than `most_registers`. What the
/// parts share is then computed in each, which is cheaper than spilling it.
///
///     nest r(i in 0 .. n) { a[i] = f(c)  b[i] = g(c) }
///     =>    nest r(i in 0 .. n) { a[i] = f(c) }   nest r_2(i in 0 .. n) { b[i] = g(c) }
///
/// Leaves alone: a nest that reads a field which it writes, since its loads must come first.
[[nodiscard]] ir::Program split_nests(const ir::Program& program, int most_registers);

}  // namespace halogen
