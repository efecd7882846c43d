// What a profile has entries for, and the names under which it has them.
#pragma once

#include <string>
#include <vector>

#include "generator/ir/program.hpp"
#include "halogen/kernel/profile.hpp"

namespace halogen {

/// Adds a Fact without a range for each scalar, flag, loop length and property of a field, and a
/// site for each branch on data, and each field and stage. Their names follow from what they
/// compute, and not from where they stand.
[[nodiscard]] ir::Program mark_observations(const ir::Program& program);

/// Gives the marks their ranges and shares, and drops the facts that get none. Returns the names in
/// `seen` that the program has no mark for.
std::vector<std::string> fill_observations(ir::Program& program, const rt::Observations& seen);

/// The conditions that scalars decide, less those that are about the size of the domain.
std::vector<ir::Expr> flags_of(const ir::Program& program);

}  // namespace halogen
