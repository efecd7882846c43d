// Passes that follow a profile's facts. Each adds what it relies on to the program's expectations,
// so a fact that no longer holds only sends the call to the general kernel.
#pragma once

#include "generator/analysis/choices.hpp"
#include "generator/ir/program.hpp"

namespace halogen {

/// Decides each condition on scalars that has always gone the same way.
///
///     seen (mode == 2) in 1 .. 1                       expect mode == 2
///     a[i] = select(mode == 2, b[i], c[i])      =>     a[i] = b[i]
[[nodiscard]] ir::Program fix_flags(const ir::Program& program);

/// Gives each field the axis along which it has always been contiguous. Where that is the first, as
/// the general kernel expects anyway, it is not worth a second kernel by itself.
[[nodiscard]] ir::Program fix_strides(const ir::Program& program);

/// Makes the choices that pay on small domains, if all calls had one. It leaves those that are
/// made.
[[nodiscard]] ir::Program fit_sizes(const ir::Program& program, Choices& choices);

}  // namespace halogen
