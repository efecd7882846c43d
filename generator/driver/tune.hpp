#pragma once

#include "generator/driver/experiment.hpp"

namespace halogen {

struct TuneOptions {
  fs::path output;
  int candidates = 40;  ///< For each function.
  int seconds = 600;    ///< No further candidates are started after this.
};

/// Returns the exit status. The entries of other functions and targets stay in the file.
int run_tuning(ExperimentOptions experiment, const TuneOptions& options);

}  // namespace halogen
