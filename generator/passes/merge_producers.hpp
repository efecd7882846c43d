#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

/// Makes one producer, and so one loop, of those that load something in common and are read by the
/// same stages at the same points.
ir::Program merge_producers(const ir::Program& program);

}  // namespace halogen
