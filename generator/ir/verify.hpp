#pragma once

#include "generator/ir/program.hpp"

namespace halogen::ir {

/// Throws an Error unless the program is well formed:
///
/// - names are declared once and before their use, with the type and rank that is used;
/// - bounds, guards and assumptions are invariant;
/// - a producer defines each result at every point, from earlier results and from fields;
/// - no field that a producer reads is written between that producer and its last use, so it has
///   the same value wherever and however often it is computed.
void verify(const Program& program);

}  // namespace halogen::ir
