// `halogen validate`: runs the comparison, finds the cause of what fails, and saves the reports.
#pragma once

#include "generator/driver/experiment.hpp"

namespace halogen {

struct ValidateOptions {
  bool runs_program = false;  ///< What follows -- is that, and not compiler flags.
  fs::path capture;
  bool skips_cause = false;
};

int run_validate(ExperimentOptions experiment, const ValidateOptions& options);

}  // namespace halogen
