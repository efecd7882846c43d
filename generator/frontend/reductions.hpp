#pragma once

#include "generator/analysis/footprints.hpp"
#include "generator/frontend/loop_tree.hpp"
#include "generator/ir/names.hpp"

namespace halogen::frontend {

/// Takes each accumulation out of its loops, which then store its terms and may become parallel.
/// New loops fold the terms: in the source's order, or row by row where the result allows that.
///
///     for j, i: { b[i, j] = x;  s += x * x }
///     =>    for j, i: { b[i, j] = x;  terms[i, j] = x * x }    for j, i: s += terms[i, j]
///
/// `certain` has the elements of raw arrays that the source is certain to access.
void separate_reductions(ir::Program& program, LoopTree& tree, ir::Names& names,
                         const Footprints& certain);

}  // namespace halogen::frontend
