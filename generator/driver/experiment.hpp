// The driver's half of `validate` and `bench`: it builds the libraries, and starts the runner.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generator/driver/libraries.hpp"
#include "generator/driver/reports.hpp"
#include "validate/plan.hpp"
#include "validate/report.hpp"
#include "validate/snapshot.hpp"

namespace halogen {

struct ExperimentOptions {
  std::vector<fs::path> files;
  GenerationOptions generation;
  validate::Plan plan;  ///< What the command line says of it.
  std::string function;
  std::vector<std::string> settings;  ///< NAME=VALUE
  std::vector<std::string> same;      ///< NAME=NAME
  std::vector<std::string> peers;     ///< NAME=DIRECTORY
  Compilers compilers;
  fs::path runner;  ///< A directory to write the job to, instead of running it.
  std::optional<std::string> job;
  std::string launcher;
  ReportFiles reports;
  fs::path cache;         ///< Empty for none.
  bool is_rerun = false;  ///< In the search for a cause, where only its status counts.
  bool keeps_evidence = false;
  std::vector<Choices> candidates;  ///< For `function`. If there are any, only they are timed.

  bool only_writes_job() const { return !runner.empty() && launcher.empty(); }
};

struct Findings {
  int status = validate::kSuccess;
  nlohmann::ordered_json report;  ///< Null if nothing ran to its end.
  /// For some entries of the report's `functions`, the call that failed.
  std::map<std::size_t, validate::Snapshot> evidence;
};

Findings run_experiment(const ExperimentOptions& options);

/// All of them if `wanted` is empty. Throws an Error if one runs as written.
std::vector<const frontend::Function*> chosen_functions(const Generation& generation,
                                                        const std::string& wanted);

}  // namespace halogen
