// `validate --run`: starts the user's program with the checker in it, and gathers what that found.
#pragma once

#include "generator/driver/experiment.hpp"

namespace halogen {

/// Prints the report too. `capture` may be empty.
Findings run_checked(const ExperimentOptions& options, const Command& program,
                     const fs::path& capture);

}  // namespace halogen
