#include "generator/driver/benchmark.hpp"

#include "generator/driver/baseline.hpp"
#include "support/error.hpp"

namespace halogen {

int run_benchmark(ExperimentOptions options, const std::vector<std::string>& targets,
                  const fs::path& baseline) {
  if (!options.runner.empty() && targets.size() > 1)
    throw Error("a runner's job has one target; add one job for each");
  if (options.only_writes_job() && !baseline.empty())
    throw Error("--runner alone runs nothing, so there is nothing to compare with --baseline");
  const std::vector<Measurement> before =
      baseline.empty() ? std::vector<Measurement>() : read_baseline(baseline);
  options.plan.bench = true;
  Findings all;
  for (const std::string& target : targets) {
    options.generation.set_target(target);
    Findings findings = run_experiment(options);
    if (all.report.is_null() || findings.status != validate::kSuccess) {
      all = std::move(findings);
    } else {
      for (const auto& [key, value] : findings.report.items()) {
        if (value.is_array())
          all.report[key].insert(all.report[key].end(), value.begin(), value.end());
        if (!all.report.contains(key)) all.report[key] = value;
      }
    }
    if (all.status != validate::kSuccess) break;
  }
  options.reports.save(all.report);
  if (all.status == validate::kSuccess && !baseline.empty())
    fmt::print("{}", format_changes(before, measurements_of(all.report)));
  return all.status;
}

}  // namespace halogen
