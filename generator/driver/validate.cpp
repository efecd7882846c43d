#include "generator/driver/validate.hpp"

#include <algorithm>

#include "generator/diagnosis/cause.hpp"
#include "generator/diagnosis/summary.hpp"
#include "generator/driver/checked_run.hpp"
#include "support/error.hpp"
#include "support/table.hpp"
#include "validate/data/capture.hpp"

namespace halogen {
namespace {

using validate::Json;

/// Runs one failure again, with passes left out.
class PassSearch {
 public:
  PassSearch(ExperimentOptions options, const fs::path& file, const Json& entry)
      : options_(std::move(options)) {
    options_.files = {file};
    options_.function = entry["name"];
    options_.reports = {};
    options_.is_rerun = true;
    options_.keeps_evidence = false;
    if (const Json domain = entry.value("domain", Json()); !domain.is_null())
      options_.plan.domains = {domain};
    if (const Json threads = entry.value("threads", Json()); !threads.is_null())
      options_.plan.threads = {threads};
  }

  /// For a failure in the user's own build, which need not show in ours.
  bool recurs_in(const validate::Snapshot& call) {
    options_.plan.input.location = scratch_.path() / "call.h5";
    validate::write_capture(call, options_.plan.input.location);
    return !vanishes_without({});
  }

  /// The fewest passes that were found to be enough. With none, the failure stays without them all.
  std::set<std::string> run(const std::set<std::string>& all, const std::string& suspect) {
    if (all.contains(suspect) && vanishes_without({suspect})) return {suspect};
    if (all.empty() || !vanishes_without(all)) return {};
    for (const std::string& pass : all) {
      if (pass != suspect && vanishes_without({pass})) return {pass};
    }
    return all;
  }

 private:
  bool vanishes_without(std::set<std::string> passes) {
    options_.generation.dropped_passes = std::move(passes);
    const int status = run_experiment(options_).status;
    if (status == validate::kFailure) throw Error("it ended in an error");
    return status == validate::kSuccess;
  }

  ExperimentOptions options_;
  TemporaryDirectory scratch_;
};

bool agrees_with_source(const Json& entry) {
  bool compared = false;
  for (const Json& output : entry["outputs"]) {
    if (output["against"] != "source") continue;
    if (output["differing_points"] != 0) return false;
    compared = true;
  }
  return compared;
}

/// Null if the function is in none of the files.
Json cause_of(const Json& entry, const validate::Snapshot& call, ExperimentOptions options) {
  const bool is_in_program = !call.function.empty();
  options.generation.floating_point =
      entry["fp"] == "exact" ? ir::FloatingPoint::kExact : ir::FloatingPoint::kFast;
  GenerationOptions tracing = options.generation;
  tracing.keeps_trail = true;
  for (const fs::path& file : options.files) {
    if ((is_in_program ? file.filename() : file) != entry["file"].get<std::string>()) continue;
    const Generation generation = lower_file(file, tracing, llvm::nulls());
    const std::vector<frontend::Function>& functions = generation.unit.functions;
    const auto function =
        std::ranges::find(functions, entry["name"].get<std::string>(), &frontend::Function::name);
    if (function == functions.end()) continue;
    const LoweredFunction& lowered = generation.lowered[function - functions.begin()];
    Json cause = diagnosis::find_cause(function->program, lowered.trail, call);
    // Each further run would wait in a launcher's queue.
    if (agrees_with_source(entry) || cause.value("departs", "") == "expected" ||
        !options.launcher.empty())
      return cause;
    try {
      PassSearch search(options, file, entry);
      if (is_in_program) cause["recurs"] = search.recurs_in(call);
      if (cause.value("recurs", true))
        cause["vanishes_without"] = search.run(lowered.passes, cause.value("first_changed_by", ""));
    } catch (const Error& error) {
      fmt::print(stderr, "halogen: warning: {} could not be run again without passes: {}\n",
                 function->name, error.what());
    }
    return cause;
  }
  return nullptr;
}

void add_causes(const ExperimentOptions& options, Findings& findings) {
  for (const auto& [number, call] : findings.evidence) {
    Json& entry = findings.report["functions"][number];
    std::fflush(stdout);
    Json cause = cause_of(entry, call, options);
    if (cause.is_null()) continue;
    const std::vector<std::string> lines = cause["summary"] = diagnosis::summarise(cause, entry);
    fmt::print("\nWhy {} differs:\n", printable(entry["name"]));
    for (const std::string& line : lines) fmt::print("  {}\n", printable(line));
    entry["cause"] = std::move(cause);
  }
}

}  // namespace

int run_validate(ExperimentOptions experiment, const ValidateOptions& options) {
  if (experiment.files.empty() && !options.runs_program)
    throw Error("validate needs a FILE, or --run and a program");
  experiment.keeps_evidence = !options.skips_cause && !experiment.files.empty();
  const Command program =
      options.runs_program ? std::exchange(experiment.generation.flags, {}) : Command();
  Findings findings = options.runs_program ? run_checked(experiment, program, options.capture)
                                           : run_experiment(experiment);
  // The search for a cause may be interrupted, or find that a file no longer parses.
  experiment.reports.save(findings.report);
  if (experiment.keeps_evidence && !findings.evidence.empty()) {
    add_causes(experiment, findings);
    experiment.reports.save(findings.report);
  } else if (findings.status == validate::kNumbersDiffer && experiment.files.empty()) {
    fmt::print("To find the cause, name the source files before --run.\n");
  }
  return findings.status;
}

}  // namespace halogen
