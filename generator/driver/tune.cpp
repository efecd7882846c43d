#include "generator/driver/tune.hpp"

#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "generator/driver/search.hpp"
#include "support/error.hpp"
#include "support/progress.hpp"

namespace halogen {
namespace {

using Clock = std::chrono::steady_clock;

/// Candidates that are timed together share the set-up, and the machine's moods.
constexpr std::size_t kBatch = 5;

struct Failure {
  int status;
};

class Tuner {
 public:
  Tuner(ExperimentOptions experiment, const TuneOptions& options)
      : experiment_(std::move(experiment)), options_(options) {}

  /// The choices, and how much faster than the default they are.
  std::pair<Choices, double> tune(const std::string& function, const LoweredFunction& lowered,
                                  Clock::time_point deadline) {
    experiment_.function = function;
    Search search(changes_for(lowered, *experiment_.generation.target));
    const auto most = static_cast<std::size_t>(options_.candidates);
    for (std::size_t done = 0;;) {
      const std::size_t left =
          done > 0 && Clock::now() > deadline ? 0 : std::min(search.waiting(), most - done);
      show_progress(fmt::format("{}: {} of {} candidates", function, done, done + left), done,
                    done + left);
      if (left == 0) break;
      const std::vector<Choices> candidates = search.next(std::min(left, kBatch));
      if (candidates.size() > 1) search.record(time(candidates, 1));
      done += candidates.size() - 1;
    }
    if (search.best() == Choices()) return {{}, 1};
    // The best of many noisy times is too low, so the winner has to win again.
    const std::vector<Time> times = time({{}, search.best()}, 3);
    if (!beats(times[1], times[0])) return {{}, 1};
    return {search.best(), times[0].ms / times[1].ms};
  }

 private:
  /// Checks each against the source, and returns its geometric mean over the domains.
  std::vector<Time> time(const std::vector<Choices>& candidates, int repeats) const {
    ExperimentOptions experiment = experiment_;
    experiment.candidates = candidates;
    experiment.plan.rounds *= repeats;
    const auto [status, report, evidence] = run_experiment(experiment);
    if (status != validate::kSuccess) throw Failure{status};
    std::vector<Time> times(candidates.size(), {1, 0});
    const auto count = static_cast<double>(report["rows"].size());
    for (const auto& row : report["rows"]) {
      for (auto time = times.begin(); const auto& variant : row["variants"]) {
        time->ms *= std::pow(variant["ms"].get<double>(), 1 / count);
        time++->spread += variant["spread"].get<double>() / count;
      }
    }
    return times;
  }

  ExperimentOptions experiment_;
  const TuneOptions& options_;
};

}  // namespace

int run_tuning(ExperimentOptions experiment, const TuneOptions& options) {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(options.seconds);
  if (experiment.generation.emulated)
    throw Error(
        "emulated times say nothing about a GPU; tune with --target cuda, through --launcher if "
        "need be");
  check_report_path(options.output);
  Tuning tuning = fs::exists(options.output) ? read_tuning(options.output) : Tuning();
  experiment.plan.bench = true;
  experiment.plan.only_times = true;

  const Generation generation =
      lower_file(experiment.files[0], experiment.generation, llvm::errs());
  const std::vector<const frontend::Function*> functions =
      chosen_functions(generation, experiment.function);
  if (functions.empty()) throw Error("no annotated function is called '{}'", experiment.function);
  Tuner tuner(experiment, options);
  try {
    for (auto left = std::ssize(functions); const frontend::Function* function : functions) {
      const Clock::time_point now = Clock::now();
      const auto [choices, gain] = tuner.tune(
          function->name, generation.lowered[function - generation.unit.functions.data()],
          now + (deadline - now) / left--);
      fmt::print("{}: {}\n", function->name,
                 choices == Choices() ? "no candidate beats the default"
                                      : fmt::format("{:.2f} times as fast as the default, with {}",
                                                    gain, to_json(choices).dump()));
      std::fflush(stdout);
      tuning[std::string(generation.target->name)][function->name] = choices;
      write_files({{options.output, format_tuning(tuning)}});
    }
  } catch (const Failure& failure) {
    return failure.status;
  }
  fmt::print("Wrote '{0}'. To use it: --tuning {0}\n", options.output.string());
  return validate::kSuccess;
}

}  // namespace halogen
