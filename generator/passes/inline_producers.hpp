#pragma once

#include "generator/analysis/inlining.hpp"
#include "generator/ir/program.hpp"

namespace halogen {

/// Recomputes the producers that `plan` marks, where they are read.
///
///     stage t(i) { t[i] = u[i + 1] - u[i] }
///     nest v(i in 0 .. n) { v[i] = t[i - 1] }    =>    nest v(i in 0 .. n) { v[i] = u[i] - u[i -
///     1] }
///
/// Each producer is expanded once for each distinct point, and equal values are one node, so the
/// result grows with the size of the stencil and not with the number of paths through it.
/// Ensures: each output comes from the same operations in the same order, so no bit changes.
[[nodiscard]] ir::Program inline_producers(const ir::Program& program, const InliningPlan& plan);

}  // namespace halogen
