// Loop bounds and footprints are computed from the source's scalars by arithmetic that the source
// does not do: `k <= top` gives the bound `top + 1`, where `top` may be the largest int. So an
// entry point computes them in 64 bits.
#pragma once

#include "generator/ir/expr.hpp"

namespace halogen {

/// The same invariant, with its sums and products of i32 in i64. If one of those is the result, its
/// type becomes i64 too.
ir::Expr widen_arithmetic(ir::Expr value);

}  // namespace halogen
