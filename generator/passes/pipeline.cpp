#include "generator/passes/pipeline.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "generator/ir/problem.hpp"
#include "generator/ir/text.hpp"
#include "generator/ir/verify.hpp"
#include "generator/passes/registry.hpp"
#include "support/error.hpp"

namespace halogen {
namespace {

using ir::Program;

std::string text_of_step(const Pipeline& step) {
  if (step.name.empty())
    return fmt::format("{}{{{}}}", step.rounds > 1 ? fmt::format("repeat {} ", step.rounds) : "",
                       step.text());
  if (!step.pass) return step.name;
  std::vector<std::string> settings;
  for (const Pass::Option& option : step.pass->options) {
    if (const int value = step.settings.at(option.name); value != option.usual)
      settings.push_back(fmt::format("{} = {}", option.name, value));
  }
  return settings.empty() ? step.name : fmt::format("{}({})", step.name, fmt::join(settings, ", "));
}

/// What a caller has to pass, with its type.
std::set<std::pair<std::string, Type>> inputs_of(const Program& program) {
  std::set<std::pair<std::string, Type>> inputs;
  for (const ir::Scalar& scalar : program.scalars) inputs.emplace(scalar.name, scalar.type);
  for (const ir::Field& field : program.fields) {
    if (field.role != ir::Field::Role::kLocal && field.alarms.empty())
      inputs.emplace(field.name, field.type);
  }
  return inputs;
}

Program run_pass(const Program& program, const Pipeline& step, PassContext& context) {
  try {
    Program result = step.pass->run(program, context, step.settings);
    ir::verify(result);
    if (result.name != program.name || result.floating_point != program.floating_point ||
        !std::ranges::includes(inputs_of(program), inputs_of(result)))
      throw Error("it changed the function's name, its mode or its inputs");
    return result;
  } catch (const Problem&) {
    throw;
  } catch (const std::exception& error) {
    throw Error("the pass '{}' failed on '{}': {}", step.name, program.name, error.what());
  }
}

Program run(const Program& program, const Pipeline& pipeline, PassContext& context,
            const PassWatcher& watch) {
  const auto start = std::chrono::steady_clock::now();
  Program result = pipeline.pass ? run_pass(program, pipeline, context) : program;
  for (int left = pipeline.rounds; left-- > 0;) {
    const std::string before = left > 0 ? ir::print(result) : "";
    for (const Pipeline& step : pipeline.steps) result = run(result, step, context, watch);
    if (left > 0 && ir::print(result) == before) break;
  }
  if (watch && !pipeline.name.empty())
    watch(pipeline, program, result,
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return result;
}

}  // namespace

std::set<std::string> Pipeline::names() const {
  std::set<std::string> all;
  for (const Pipeline& step : steps) {
    if (!step.name.empty()) all.insert(step.name);
    all.merge(step.names());
  }
  return all;
}

void Pipeline::replace(const std::string& wanted,
                       const std::function<std::vector<Pipeline>(Pipeline)>& replacement) {
  for (Pipeline& step : std::exchange(steps, {})) {
    if (step.name == wanted) {
      std::ranges::move(replacement(std::move(step)), std::back_inserter(steps));
    } else {
      steps.emplace_back(std::move(step)).replace(wanted, replacement);
    }
  }
}

void Pipeline::drop(const std::string& unwanted) {
  replace(unwanted, [](const Pipeline&) { return std::vector<Pipeline>(); });
}

std::string Pipeline::text() const {
  std::vector<std::string> texts;
  std::ranges::transform(steps, std::back_inserter(texts), text_of_step);
  return fmt::format("{}", fmt::join(texts, ", "));
}

Program run_pipeline(Program program, const Pipeline& pipeline, PassContext& context,
                     const PassWatcher& watch) {
  const auto& known = Registry::standard().steps();
  for (const Pipeline* part : {&known.at(kFirstPhase), &pipeline, &known.at(kLastPhase)})
    program = run(program, *part, context, watch);
  return program;
}

}  // namespace halogen
