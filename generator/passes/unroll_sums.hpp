#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

constexpr int kUnrolledTerms = 4;

/// A loop that only accumulates into the same elements takes several terms in each step, in the
/// same order. Those elements are then loaded and stored less often.
[[nodiscard]] ir::Program unroll_sums(const ir::Program& program, int terms = kUnrolledTerms);

}  // namespace halogen
