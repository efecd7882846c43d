#include "generator/driver/lowering.hpp"

#include <algorithm>

#include "generator/analysis/temporaries.hpp"
#include "generator/ir/problem.hpp"
#include "generator/ir/text.hpp"
#include "generator/passes/observe.hpp"
#include "generator/passes/remove_dead.hpp"
#include "generator/schedule/twins.hpp"

namespace halogen {
namespace {

/// A capture has only what the kernel gets, and the source may need numbers that it does not.
std::unique_ptr<const ir::Program> with_scalars_of(const ir::Program& source, ir::Program program) {
  for (const ir::Scalar& scalar : remove_dead(source).scalars) {
    if (!std::ranges::contains(program.scalars, scalar.name, &ir::Scalar::name))
      program.scalars.push_back(scalar);
  }
  return std::make_unique<const ir::Program>(std::move(program));
}

void check_ranks_agree(const frontend::Function& function) {
  if (function.program.partition.empty()) return;
  const ir::Program live = remove_dead(function.program);
  for (const frontend::Input& input : function.inputs) {
    if (!input.differs_by_rank ||
        !std::ranges::contains(live.scalars, input.name, &ir::Scalar::name))
      continue;
    throw Problem(
        Problem::Severity::kError, "distribution", live.stages.back().where,
        fmt::format("ranks cannot share this work, because it depends on '{}', which is "
                    "different on each",
                    input.expression),
        "take bounds from the Domain, and clamp the offset in a subscript that comes from data");
  }
}

class Lowering {
 public:
  Lowering(const frontend::Function& function, Pipeline pipeline, const GenerationOptions& options,
           PassLog& log, llvm::raw_ostream& diagnostics)
      : function_(function),
        pipeline_(std::move(pipeline)),
        options_(options),
        choices_(choices_for(function, options)),
        log_(log),
        diagnostics_(diagnostics) {
    if (options.target->baseline_pipeline)
      pipeline_ = Registry::standard().parse(*options.target->baseline_pipeline);
    for (const std::string& pass : options.dropped_passes) pipeline_.drop(pass);
  }

  LoweredFunction run(const ir::Origin& origin) {
    check_local_bounds(function_.program);
    check_ranks_agree(function_);
    ir::Program program = assume_distinct_rows(function_.program);
    const bool is_baseline = options_.target->baseline_pipeline.has_value();
    if (is_baseline) {
      for (ir::Stage& stage : program.stages) stage.hint = ir::Stage::Hint::kNone;
      program.partition.clear();
    }
    // Each round sees through one more temporary that is computed on more points than it is needed.
    lowered_.staged =
        run_pipeline(program, Registry::standard().parse("expose, forward-stores"), plain_);
    check_temporaries_are_written(lowered_.staged);
    if (options_.records && !is_baseline) {
      program = mark_observations(program);
      program.recorded_as = origin;
    }

    std::optional<Version> general;
    if (const auto seen = options_.profile.find({origin.file, origin.function});
        seen != options_.profile.end() && !is_baseline)
      general = follow_profile(program, seen->second);
    // Behind a special kernel stands the very one that there would be without a profile.
    if (!general) general = optimise(program);
    static_cast<Version&>(lowered_) = std::move(*general);
    if (!is_baseline && !function_.twins.empty()) allow_twins(std::move(program));
    return std::move(lowered_);
  }

 private:
  /// Returns the result if it is right for all calls, and otherwise keeps it as the special kernel.
  std::optional<Version> follow_profile(const ir::Program& program, const rt::Observations& seen) {
    ir::Program informed = mark_observations(program);
    std::vector<std::string> stale = fill_observations(informed, seen);
    lowered_.profiled = {seen, informed, std::move(stale)};
    try {
      Version version = optimise(informed);
      if (!version.program->is_special()) return version;
      lowered_.special = std::move(version);
    } catch (const Problem& problem) {
      // If it is no fault of the profile, the general kernel has it too.
      diagnostics_ << fmt::format(
          "halogen: warning: the profile of '{}' is not followed, because {}\n", function_.name,
          problem.what());
    }
    return std::nullopt;
  }

  /// Runs the pipeline for each of the target's cost models, and takes the cheapest schedule.
  Version optimise(const ir::Program& program) {
    Version best;
    std::string best_text;
    for (const CostModel& costs : options_.target->costs) {
      PassContext context{&costs, !options_.no_inline, plain_.decisions, choices_,
                          function_.rewrites};
      Version version;
      std::string text;
      const auto watch = [&, log = log_.watcher(text)](const Pipeline& step,
                                                       const ir::Program& before,
                                                       const ir::Program& after, double seconds) {
        log(step, before, after, seconds);
        if (!options_.keeps_trail || !step.pass) return;
        version.trail.push_back({step.name, after});
        if (ir::print(before) != ir::print(after)) lowered_.passes.insert(step.name);
      };
      version.program = with_scalars_of(program, run_pipeline(program, pipeline_, context, watch));
      version.schedule = options_.target->schedule(*version.program, context.choices);
      if (best.program && best.schedule.cost() <= version.schedule.cost()) continue;
      version.decisions = std::move(context.decisions);
      version.rewrites = std::move(context.rewrites);
      best = std::move(version);
      best_text = std::move(text);
    }
    diagnostics_ << best_text;
    std::erase_if(lowered_.passes, [own = pipeline_.names()](const std::string& pass) {
      return !own.contains(pass);
    });
    return best;
  }

  void allow_twins(ir::Program program) {
    // A second kernel doubles the time to compile.
    constexpr std::size_t kMostNests = 64;
    program.keeps_order = true;

    PassContext context;
    ScheduledProgram in_order{
        std::make_unique<const ir::Program>(run_pipeline(std::move(program), {}, context))};
    const std::vector<ir::Stage>& stages = in_order.program->stages;
    const bool may_be_kept =
        stages.size() <= kMostNests && std::ranges::all_of(stages, &ir::Stage::is_nest);
    in_order.schedule =
        (may_be_kept ? *options_.target : kOpenMp).schedule(*in_order.program, choices_);
    // Where no value flows from one twin to the other, the passes have changed nothing that
    // matters.
    const ir::FieldPairs apart = allowed_twins(in_order.schedule, function_.twins, Flow::kNone);
    lowered_.schedule.twins = allowed_twins(lowered_.schedule, apart, Flow::kNone);
    if (lowered_.special)
      lowered_.special->schedule.twins =
          allowed_twins(lowered_.special->schedule, apart, Flow::kNone);
    in_order.schedule.twins =
        allowed_twins(in_order.schedule, function_.twins, Flow::kBetweenGroups);
    if (may_be_kept && !std::ranges::includes(lowered_.schedule.twins, in_order.schedule.twins))
      lowered_.in_order = std::move(in_order);
  }

  const frontend::Function& function_;
  Pipeline pipeline_;
  const GenerationOptions& options_;
  Choices choices_;
  PassLog& log_;
  llvm::raw_ostream& diagnostics_;
  PassContext plain_;
  LoweredFunction lowered_;
};

}  // namespace

Choices choices_for(const frontend::Function& function, const GenerationOptions& options) {
  Choices choices;
  const auto functions = options.tuning.find(std::string(options.target->name));
  if (!options.target->baseline_pipeline && functions != options.tuning.end() &&
      functions->second.contains(function.name))
    choices = functions->second.at(function.name);
  if (options.march) choices.march = options.march;
  return choices;
}

LoweredFunction lower(const frontend::Function& function, const ir::Origin& origin,
                      Pipeline pipeline, const GenerationOptions& options, PassLog& log,
                      llvm::raw_ostream& diagnostics) {
  return Lowering(function, std::move(pipeline), options, log, diagnostics).run(origin);
}

}  // namespace halogen
