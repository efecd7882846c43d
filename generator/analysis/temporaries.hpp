#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

/// Throws a Problem if a nest provably leaves a local array's bounds.
void check_local_bounds(const ir::Program& program);

/// Throws a Problem if an output provably depends on cells of a temporary that nothing writes.
/// It sees through producers only, so it finds most after stores have been forwarded.
void check_temporaries_are_written(const ir::Program& program);

/// The source's own strides decide which elements of a raw temporary are the same. Passes may
/// remove such a temporary, and its check at run time with it, so this adds that check as an
/// assumption.
[[nodiscard]] ir::Program assume_distinct_rows(ir::Program program);

}  // namespace halogen
