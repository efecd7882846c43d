#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

/// A loop with more output streams than this runs out of registers and write buffers.
constexpr int kMostStores = 12;

/// Merges consecutive parallel nests that have the same bounds, so that they share loads and
/// inlined values.
///
///     nest a(i in 0 .. n) { a[i] = a[i] + 1.0 }          nest a(i in 0 .. n) {
///     nest b(i in 0 .. n) { b[i] = 2.0 * a[i] }    =>      let term = a[i] + 1.0
///                                                          a[i] = term
///                                                          b[i] = 2.0 * term }
///
/// Leaves alone: nests of which one touches what the other writes at any other point, or through
/// a producer.
[[nodiscard]] ir::Program fuse_nests(const ir::Program& program, int most_stores = kMostStores);

}  // namespace halogen
