#pragma once

#include "generator/driver/experiment.hpp"

namespace halogen {

/// Runs `bench` for each target in turn, joins the reports, and compares them with `baseline`
/// unless that is empty. Returns the exit status.
int run_benchmark(ExperimentOptions options, const std::vector<std::string>& targets,
                  const fs::path& baseline);

}  // namespace halogen
