#include "generator/schedule/speculation.hpp"

#include <algorithm>

#include "generator/analysis/load_masks.hpp"
#include "generator/analysis/ranges.hpp"
#include "generator/ir/build.hpp"

namespace halogen {
namespace {

void mask_member(const Schedule& schedule, const Footprints& computed, Member& member) {
  const ir::Program& program = *schedule.program;
  const ir::Stage& stage = *member.stage;
  // A stage of that one load, with indices in place of the counters.
  const auto flatten = [&](ir::Expr load) {
    ir::Stage single = {.axes = stage.axes,
                        .stores = {{load, load, ir::boolean(true)}},
                        .host_loops = stage.host_loops,
                        .guard = stage.guard};
    return ir::with_loops_as_axes(std::move(single));
  };
  const auto needs_mask = [&](ir::Expr load) {
    const ir::Field* field = program.field(load->name);
    if (field == nullptr || !field->needs_masks) return false;
    const ir::Stage single = flatten(load);
    const ir::Expr flat = single.stores[0].value;
    if (!std::ranges::all_of(flat->operands, is_affine)) return true;
    Region elements;
    if (stage.is_nest()) {
      elements.add(image({ir::runs(stage), box_of(single).bounds}, flat));
    } else {
      for (const SymbolicBox& points : computed.stages.at(stage.name).boxes())
        elements.add(image(points, flat));
    }
    return !schedule.certain_footprints.fields.at(load->name).existing.contains(elements);
  };
  if (std::ranges::none_of(ir::loads(stage.roots()), needs_mask)) return;
  ir::Stage masked = mask_loads(stage, needs_mask);
  if (masked.roots() != stage.roots())
    member.masked_stage = std::make_shared<const ir::Stage>(std::move(masked));
}

}  // namespace

void protect_accesses(Schedule& schedule, const Footprints& computed) {
  const ir::Program& program = *schedule.program;
  schedule.certain_footprints = infer_footprints(program, Evaluation::kCertain);
  for (const ir::Field& field : program.fields) {
    const bool has_bounds = field.role == ir::Field::Role::kLocal
                                ? !field.bounds.empty()
                                : !field.placement && field.alarms.empty();
    if (has_bounds && !schedule.certain_footprints.fields.at(field.name)
                           .get_touched()
                           .contains(schedule.footprints.fields.at(field.name).get_touched()))
      schedule.paddable.insert(field.name);
  }
  for (Group& group : schedule.groups) {
    for (Member& member : group.members) mask_member(schedule, computed, member);
  }
}

}  // namespace halogen
