#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

/// Turns what a nest stores into a producer, and has later stages read that and not memory. Loop
/// nests thereby take the form of stages, and a temporary that nothing reads any more disappears.
///
///     nest t(i in -1 .. n) { t[i] = 2.0 * a[i] }          stage t(i) { t[i] = 2.0 * a[i] }
///     nest b(i in 0 .. n) { b[i] = t[i - 1] }       =>    nest b(i in 0 .. n) { b[i] = t[i - 1] }
///
/// Expects: producers are read regularly.
/// Leaves alone: a reader of elements that the last store did not provably write, because of its
/// bounds, its guard or its condition; and a value whose inputs change before the reader is done.
[[nodiscard]] ir::Program forward_stores(const ir::Program& program);

}  // namespace halogen
