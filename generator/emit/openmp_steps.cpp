#include "generator/emit/openmp_steps.hpp"

#include "generator/ir/build.hpp"

namespace halogen {
namespace {

std::string describe(const Entry& entry, const Group& group, const Phase& phase) {
  std::vector<std::string> places;
  for (const auto& [axis, position] : phase.places)
    places.push_back(fmt::format("{{{}, {}}}", axis, position ? entry.text(position) : "0"));
  std::vector<std::string> touches;
  for (const Phase::Touch& touch : phase.touches) {
    std::vector<std::string> subscripts;
    for (const auto& [axis, range] : touch.along)
      subscripts.push_back(
          fmt::format("{{{}, {}}}", axis, range ? entry.range_text(*range) : "rt::kEveryIndex"));
    touches.push_back(
        fmt::format("{{{}, {}, {{{}}}}}", touch.field, touch.writes, comma_separated(subscripts)));
  }
  return fmt::format("{{{}, {{{}}}, {{{}}}}}", entry.points_of(group), comma_separated(places),
                     comma_separated(touches));
}

}  // namespace

std::string emit_time_loop(Entry& entry, const TimeLoop& loop, GroupCode group_code) {
  const std::span groups =
      std::span(entry.schedule().groups).subspan(loop.first_group, loop.phases.size());
  TemplateValues values;
  for (const std::string role : {"done", "phase", "part", "part_pace"})
    values[role] = entry.names().claim(role);
  const auto variable = [&](const char* role) { return values.at(role).string_value(); };
  TemplateData phases(TemplateData::type::list);
  for (std::size_t n = 0; n < groups.size(); ++n) {
    phases.push_back(
        TemplateValues{{"number", std::to_string(n)},
                       {"description", describe(entry, groups[n], loop.phases[n])},
                       {"code", group_code(groups[n], variable("part"), variable("part_pace"))}});
  }
  const ir::Loop& steps = groups[0].outer_loops.back();
  const ir::Expr done = ir::scalar(variable("done"), Type::kInt32);
  values["counter"] = steps.name;
  values["count"] = entry.text(
      steps.descending ? ir::binary(ir::Op::kSubtract, ir::plus(steps.bounds.hi, -1), done)
                       : ir::binary(ir::Op::kAdd, steps.bounds.lo, done));
  values["range"] = entry.range_text(steps.bounds);
  values.emplace("phases", phases);
  values["bytes"] = std::to_string(loop.bytes);
  values["recomputed"] = fmt::format("{}", fmt::join(loop.recomputed, ", "));
  // Ranks exchange halos at each step.
  values["steps"] =
      (entry.is_distributed() ? entry.variable("distribution") + ".is_split() ? 1 : " : "") +
      std::to_string(loop.steps);
  values["pace"] = entry.variable("pace");
  return render("openmp_steps", values);
}

}  // namespace halogen
