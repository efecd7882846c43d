// Why two versions of a function give different numbers.
#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "generator/ir/program.hpp"
#include "generator/passes/pipeline.hpp"
#include "validate/snapshot.hpp"

namespace halogen::diagnosis {

/// `steps` lead from `lifted` to what was generated. Returns `cause` as docs/validation.md
/// describes it, without what only another run can tell.
nlohmann::ordered_json find_cause(const ir::Program& lifted, std::span<const PassResult> steps,
                                  const validate::Snapshot& snapshot);

}  // namespace halogen::diagnosis
