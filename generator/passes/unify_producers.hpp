#pragma once

#include "generator/ir/program.hpp"

namespace halogen {

/// Of equal producers with no nest between them, keeps the first. An expression of operators that
/// is used twice gives such pairs.
[[nodiscard]] ir::Program unify_producers(const ir::Program& program);

}  // namespace halogen
