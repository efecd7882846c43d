#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

constexpr int kMostUnrolledSteps = 8;

/// Unrolls each innermost host loop that has always had the same few steps, such as one over
/// species. Its nests can then be fused, so what they carry stays in registers.
///
///     seen (n) in 2 .. 2                                  expect n == 2
///     nest s(i in 0 .. 9) during (m in 0 .. n) {    =>    nest s_2(i in 0 .. 9) { a[i] = a[i] +
///     u[i, 0] }
///       a[i] = a[i] + u[i, m] }                           nest s_3(i in 0 .. 9) { a[i] = a[i] +
///       u[i, 1] }
///
/// Leaves alone: loops whose steps depend on other columns, or that read a producer.
[[nodiscard]] ir::Program unroll_loops(const ir::Program& program,
                                       int most_steps = kMostUnrolledSteps);

}  // namespace halogen
