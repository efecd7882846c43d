#pragma once

#include <vector>

#include "generator/ir/program.hpp"
#include "generator/ir/rewrite.hpp"

namespace halogen {

/// Where an assignment of Y covers all of X that is used, X is Y: earlier stores to X are dropped,
/// and a local X is not stored at all. If the bounds do not tell, each call decides.
///
///     t[i] = y[i] on B;  x[i] = t[i] on B;  ... x[i] ...
///     =>    t[i] = y[i] on B unless covers;  x[i] = t[i] likewise;  ... select(covers, y[i], x[i])
///     ...
[[nodiscard]] ir::Program assign_whole(const ir::Program& program, std::vector<ir::Rewrite>& log);

}  // namespace halogen
