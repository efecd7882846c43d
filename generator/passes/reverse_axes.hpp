#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

/// The last of i, j and k that any field has.
int last_axis(const ir::Program& program);

/// The program for fields whose first and last axes have been swapped. Each stage's axes are
/// reversed to match, so what was its outermost loop is now the innermost.
/// Expects: no field in a raw array.
ir::Program reverse_axes(const ir::Program& program);

}  // namespace halogen
