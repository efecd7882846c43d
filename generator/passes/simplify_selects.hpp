#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

/// Turns arithmetic on flags, such as 0 and 1, into logic on their conditions. Where both arms of a
/// select do the same operations, it selects the operands and does them once. A select
/// inside an arm of its own condition goes. No bit changes.
ir::Program simplify_selects(const ir::Program& program);

}  // namespace halogen
