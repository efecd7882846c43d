// What a generated OpenMP kernel file includes.
#pragma once

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "fast-math options change Halogen's results: compile this file with `halogen flags`"
#endif
#ifndef _OPENMP
#error "this file needs OpenMP: compile it with `halogen flags`"
#endif

#ifdef __clang__
#pragma clang fp contract(off)
#else
#pragma GCC optimize("fp-contract=off", "no-tree-vectorize")
#endif

#include "halogen/kernel/columns.hpp"
#include "halogen/kernel/host_memory.hpp"
#include "halogen/kernel/padding.hpp"
#include "halogen/kernel/site.hpp"
#include "halogen/kernel/steps.hpp"
#include "halogen/kernel/tiles.hpp"
#include "halogen/kernel/view.hpp"
#include "halogen/kernel/windows.hpp"

namespace halogen::rt {

/// Whether this file's arithmetic rounds as the source says. Some compiler options override the
/// pragmas above and leave no macro to test. Static, because each file has options of its own.
[[maybe_unused]] static bool rounds_as_written(const Gate& gate) {
  static const bool kFaithful = [] {
    const double x = opaque(1 + 0x1p-30);
    const double large = opaque(0x1p60);
    // Each side rounds alike in any rounding mode.
    const bool fuses = x * x - opaque(opaque(x) * x) != 0;
    const bool reassociates = (x + large) - large != opaque(opaque(x) + large) - large;
    return !fuses && !reassociates;
  }();
  if (!kFaithful) {
    gate.fail("the compiler fused or reordered its arithmetic; compile with `halogen flags`");
  }
  return kFaithful;
}

}  // namespace halogen::rt
