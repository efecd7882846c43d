// The OpenMP target: each thread slides along j and k, and computes one row of each stage per step.
#include <algorithm>
#include <ranges>

#include "generator/analysis/subscripts.hpp"
#include "generator/emit/interface.hpp"
#include "generator/emit/openmp_steps.hpp"
#include "generator/emit/placement.hpp"
#include "generator/emit/recording.hpp"
#include "generator/emit/stage_code.hpp"
#include "generator/emit/targets.hpp"
#include "generator/ir/build.hpp"
#include "generator/passes/reverse_axes.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

std::string ahead(const std::string& index, int lead) {
  return CppWriter(Dialect::kScalar).write(ir::plus(ir::scalar(index, ir::Type::kInt32), lead));
}

using FieldAxes = std::set<std::pair<std::string, int>>;

/// Whether the source gives its own result even if it runs after the kernel.
bool is_repeatable(const Schedule& schedule) {
  const ir::Program& program = *schedule.program;
  std::set<std::string> written_arrays;
  for (const ir::Field& field : program.fields) {
    const Footprint& footprint = schedule.footprints.fields.at(field.name);
    if (field.role != ir::Field::Role::kParameter || footprint.written.empty()) continue;
    if (!footprint.read.empty()) return false;
    if (field.placement) written_arrays.insert(field.placement->array);
  }
  return std::ranges::none_of(program.scalars, [&](const ir::Scalar& scalar) {
    return scalar.is_assigned || written_arrays.contains(scalar.array);
  });
}

class OpenMpEmitter {
 public:
  /// For a reversed schedule, `plain` is the emitter of the other.
  explicit OpenMpEmitter(const Schedule& schedule, const OpenMpEmitter* plain = nullptr)
      : entry_(schedule, "View"), plain_(plain) {
    for (const std::string role : {"tile", "steps", "j", "k", "pace", "walk"}) {
      entry_.values()[role] = entry_.names().claim(role);
    }
    if (plain != nullptr) entry_.values()["namespace"] = "reversed";
  }

  TemplateValues emit() {
    declare_views();
    const auto group_code = [&](const Group& group, const std::string& points,
                                const std::string& pace) {
      return placement_.run(group, points, [&](const std::string& own) {
        TemplateValues values = shared_values(group);
        values["points"] = own;
        values["pace"] = pace;
        return group.column_rank ? columns_code(group, values) : tiles_code(group, values);
      });
    };
    entry_.add_groups(
        work_,
        [&](const Group& group) {
          work_.add("\n{}", group_code(group, entry_.points_of(group), entry_.variable("pace")));
        },
        [&](const TimeLoop& loop) { work_.add("\n{}", emit_time_loop(entry_, loop, group_code)); });
    work_.add("{}", placement_.finish());
    TemplateValues& values = entry_.values();
    const Schedule& schedule = entry_.schedule();
    values["has_work"] = !schedule.groups.empty();
    values["reversed"] = schedule.reversed ? add_reversed(*schedule.reversed) : "";
    values["stages"] = stages_.text();
    values["work"] = work_.text();
    values["finish_padding"] = entry_.finish_padding();
    values["is_repeatable"] = is_repeatable(schedule);
    values["result"] = '!' + entry_.variable("traps") + ".have_fired()";
    values["body"] = render("openmp_body", values);
    return values;
  }

 private:
  void declare_views() {
    const Schedule& schedule = entry_.schedule();

    const auto is_shared = [&](const ir::Field& field) {
      return entry_.column_local(field.name) == nullptr;
    };
    if (std::ranges::any_of(schedule.buffers, [&](const Buffer& b) { return is_shared(*b[0]); })) {
      const std::string storage = entry_.names().claim("storage");
      work_.add("rt::Workspace {};", storage);
      placement_.place_locals(work_, is_shared, storage);
    }
    for (const ir::Field& field : entry_.program().fields) {
      if (!is_shared(field)) continue;
      work_.add(
          "const {} {}({}{});", entry_.view_type(field), field.name, placement_.located(field.name),
          schedule.streamed.contains(field.name) ? ", " + entry_.variable("pace") + ".far" : "");
    }
  }

  /// Vectors need a stride of 1 wherever the innermost index appears. Returns the fields and axes
  /// whose strides are known only at run time, or nothing if one is known to be different.
  std::optional<FieldAxes> unit_strides(const Group& group) {
    if (std::ranges::none_of(group.members, &Member::vectorised)) return std::nullopt;
    FieldAxes tested;
    for (const Member& member : group.members) {
      if (!member.vectorised) continue;
      for (const Expr access : member.stage->accesses()) {
        const ir::Field* field = entry_.program().field(access->name);
        for (std::size_t n = 0; field != nullptr && n < field->axes.size(); ++n) {
          if (!access->operands[n]->varies_along(0)) continue;
          // A local array is laid out with its first axis contiguous.
          if (field->role == ir::Field::Role::kLocal ||
              entry_.column_local(field->name) != nullptr) {
            if (n > 0) return std::nullopt;
          } else if (field->unit_axis) {
            if (field->unit_axis == field->axes[n]) continue;
            expects_other_layout_ = true;
            return std::nullopt;
          } else if (!field->placement || !field->placement->strides[n]->is_constant()) {
            tested.emplace(field->name, field->axes[n]);
          } else if (field->placement->strides[n]->bits != 1) {
            return std::nullopt;
          }
        }
      }
    }
    return tested;
  }

  std::string test_of(const FieldAxes& strides) const {
    std::vector<std::string> tests;
    for (const auto& [field, axis] : strides)
      tests.push_back(
          fmt::format("{}.layout.strides.{} == 1", entry_.use_of(field), ir::kAxisNames[axis]));
    return fmt::format("{}", fmt::join(tests, " && "));
  }

  std::string contiguity_of(const Group& group) {
    const std::optional<FieldAxes> strides = unit_strides(group);
    if (!strides) return "std::false_type()";
    all_strides_.insert(strides->begin(), strides->end());
    return strides->empty() || plain_ != nullptr ? "std::true_type()" : test_of(*strides);
  }

  /// Defines the function for the reversed schedule, and returns the statement that calls it.
  std::string add_reversed(const Schedule& schedule) {
    OpenMpEmitter other(schedule, this);
    const TemplateValues values = other.emit();
    if (other.expects_other_layout_ ||
        (!expects_other_layout_ && (all_strides_.empty() || other.all_strides_.empty())))
      return {};
    stages_.add("{}", render("openmp_reversed", values));

    const int last = last_axis(entry_.program());
    FieldAxes needed;
    for (const auto& [field, axis] : other.all_strides_) needed.emplace(field, last - axis);
    Lines layouts;
    std::vector<std::string> arguments = entry_.parameter_names();
    for (auto argument = arguments.begin();
         const EntryParameter& parameter : entry_parameters(entry_.program())) {
      if (parameter.kind == EntryParameter::Kind::kLayout) {
        const std::string name = entry_.names().claim(parameter.input + "_reversed");
        layouts.add("const Layout {} = rt::reversed(*{}, {});", name, *argument, last);
        *argument = '&' + name;
      }
      ++argument;
    }
    std::string test = needed.empty() ? "" : test_of(needed) + " && ";
    if (!expects_other_layout_) test += fmt::format("!({}) && ", test_of(all_strides_));
    if (!entry_.schedule().paddable.empty())
      test += fmt::format("!{}.is_needed() && ", entry_.variable("padding"));
    return fmt::format(
        "if ({0}!{1}.has_twins) {{\n{2}\n{3}::run_reversed({4}, {1});\nreturn "
        "!{5}.have_fired();\n}}\n",
        test, entry_.variable("pace"), layouts.text(), entry_.variable("namespace"),
        comma_separated(arguments), entry_.variable("traps"));
  }

  TemplateValues shared_values(const Group& group) {
    TemplateValues values;
    for (const std::string role : {"tile", "steps", "j", "k", "workspace", "walk"})
      values[role] = entry_.variable(role);
    std::set<std::string> nests;
    std::set<Type> overlapping;
    for (const Member& member : group.members) {
      if (member.stage->is_nest()) nests.insert(entry_.domain_of(*member.stage));
      if (member.vectorised && member.loop != RowLoop::kInPlace) overlapping.insert(member.widest);
    }
    values["nests"] = fmt::format("{}", fmt::join(nests, ", "));
    values["lanes"] = overlapping.empty()
                          ? "0"
                          : fmt::format("rt::kLanesOf<{}>",
                                        overlapping.contains(Type::kFloat) ? "float" : "double");
    // Kernels that few calls reach get one walk. Twins need the masked one anyway.
    if (plain_ != nullptr && !plain_->expects_other_layout_) {
      values["lanes"] = "rt::kOnlyFar";
    } else if (entry_.program().keeps_order) {
      values["lanes"] = "rt::kOnlyNear";
    }
    values["contiguous"] = entry_.names().claim("contiguous");
    values["unit_strides"] = contiguity_of(group);
    values["unused"] =
        std::ranges::any_of(group.members, &Member::vectorised) ? "" : "[[maybe_unused]] ";
    return values;
  }

  std::string tiles_code(const Group& group, TemplateValues& values) {
    Lines box_lines;
    const auto boxes = entry_.declare_boxes(group, box_lines, [&](const Stage& nest) {
      return fmt::format("rt::intersection({}, {})", entry_.domain_of(nest),
                         entry_.variable("tile"));
    });

    Lines windows;
    Lines spans;
    Lines rows;
    std::map<std::string, std::string> window_types;
    std::vector<std::string> steps;
    for (const Member& member : group.members) {
      const std::string& box = boxes.at(member.stage);
      for (const ir::Store& store : member.stage->stores) {
        if (member.stage->is_nest()) continue;
        const std::string& type = window_types[store.target->name] =
            fmt::format("rt::{}<{}, {}>", member.storage == Storage::kRows ? "Rows" : "Planes",
                        info(store.value->type).cpp, member.depth);
        windows.add("{} {}({}, {});", type, store.target->name, entry_.variable("workspace"), box);
      }
      steps.push_back(reach_of(
          box, {{{0, 0}, {-member.lead_j, -member.lead_j}, {-member.lead_k, -member.lead_k}}}));
      const std::string span = entry_.names().claim(member.stage->name + "_rows");
      spans.add("Range {} = rt::rows_at({}, {});", span, box,
                ahead(entry_.variable("k"), member.lead_k));
      rows.add("if ({}.contains({})) {{\n{}\n}}", span, ahead(entry_.variable("j"), member.lead_j),
               add_stage(group, member, box, window_types, box_lines));
    }

    values["spans"] = spans.text();
    values["overlap"] = fmt::format("{}", fmt::join(group.overlap, ", "));
    values["plane_bytes"] = std::to_string(group.plane_bytes);
    values["boxes"] = box_lines.text();
    values["has_windows"] = !window_types.empty();
    values["windows"] = windows.text();
    values["steps_box"] = hull_of(steps);
    values["rows"] = rows.text();
    return render("openmp_group", values);
  }

  std::string columns_code(const Group& group, TemplateValues& values) {
    const std::string& tile = entry_.variable("tile");
    const int rank = *group.column_rank;
    Lines locals;
    for (const auto& [field, ties, is_one_value, window] : group.locals) {
      if (window) {
        locals.add("{} {}({}, {}.i.grow({}, {}));", entry_.view_type(*field), field->name,
                   entry_.variable("workspace"), tile, -ties[0].shift, ties[0].shift);
        continue;
      }
      if (rank == 0 && is_one_value) {
        const std::string value = entry_.names().claim(field->name + "_value");
        locals.add("{0} {1}{{}};\n{2} {3}(&{1});", info(field->type).cpp, value,
                   entry_.view_type(*field), field->name);
        continue;
      }
      std::vector<std::string> texts;
      for (const auto& tie : ties)
        texts.push_back(fmt::format("{{{}, {}, {}}}", tie.field_axis, tie.column_axis, tie.shift));
      locals.add("{} {}({}.place<{}>(rt::part_for({}, {}, {{{}}})));", entry_.view_type(*field),
                 field->name, entry_.variable("workspace"), info(field->type).cpp,
                 entry_.use_of(field->name), tile, comma_separated(texts));
    }
    Lines boxes;
    std::map<std::string, std::string> parts;
    for (const Member& member : group.members) {
      const auto [part, is_new] = parts.try_emplace(entry_.domain_of(*member.stage));
      if (is_new)
        boxes.add("Box {} = rt::within({}, {}, {});", part->second = entry_.names().claim("points"),
                  part->first, tile, rank);
    }

    Lines steps;
    add_column_steps(
        group, entry_.names(), steps,
        {[&](const ir::Loop& loop) {
           const auto [range, is_new] = parts.try_emplace(entry_.range_text(loop.bounds));
           if (is_new)
             boxes.add("Range {}{};", range->second = entry_.names().claim("levels"), range->first);
           return range->second;
         },
         [&](const ir::Loop& loop) {
           return repeat_header(entry_, group, loop,
                                parts.at(entry_.domain_of(flag_setter(group, loop))));
         },
         [&](const Member& member) {
           const std::string& box = parts.at(entry_.domain_of(*member.stage));
           std::string code = add_stage(group, member, box, {}, boxes);
           for (int axis = 1; axis < member.stage->rank(); ++axis) {
             const std::string name(1, ir::kAxisNames[axis]);
             // A tile has one row of columns.
             code = axis < rank ? fmt::format("const int {} = {}.{}.lo;\n{}", entry_.variable(name),
                                              box, name, code)
                                : fmt::format("for (const int {} : {}.{}) {{\n{}\n}}",
                                              entry_.variable(name), box, name, code);
           }
           steps.add("if (!{}.empty()) {{\n{}\n}}", box, code);
         }});
    values["bytes"] = std::to_string(group.column_bytes);
    values["levels"] = levels_of(group);
    values["width"] = std::to_string(group.column_width);
    values["has_locals"] = !group.locals.empty();
    values["locals"] = locals.text();
    values["boxes"] = boxes.text();
    values["steps"] = steps.text();
    return render("openmp_columns", values);
  }

  /// About how many times a column runs a body.
  std::string levels_of(const Group& group) const {
    std::map<std::string, int> counts;
    for (const Member& member : group.members) {
      const Stage flat = ir::with_loops_as_axes(*member.stage, group.outer_loops.size());
      std::string product;
      for (const ir::Loop& loop : flat.axes | std::views::drop(*group.column_rank)) {
        // A loop that ends on data has no count.
        product += loop.repeats_while.empty()
                       ? fmt::format(" * Range{}.size()", entry_.range_text(loop.bounds))
                       : " * 16";
      }
      ++counts[product];
    }
    std::vector<std::string> terms;
    for (const auto& [factors, count] : counts)
      terms.push_back(fmt::format("{}L{}", count, factors));
    return fmt::format("{}", fmt::join(terms, " + "));
  }

  /// Defines the function for one row of a stage, and returns the statement that calls it.
  std::string add_stage(const Group& group, const Member& member, const std::string& box,
                        const std::map<std::string, std::string>& window_types, Lines& per_tile) {
    const Stage& stage = *member.stage;
    StageCode code(entry_, group, member, Dialect::kVector,
                   [&](Expr result) { return window_types.at(result->name); });
    const std::string position[] = {box + ".i", ahead(entry_.variable("j"), member.lead_j),
                                    ahead(entry_.variable("k"), member.lead_k)};
    std::vector<std::string> parameters = {"Range " + code.claim("row")};
    std::vector<std::string> arguments = {position[0]};
    for (int axis = 1; axis < stage.rank(); ++axis) {
      parameters.push_back("int " + code.axes()[axis].name);
      arguments.push_back(position[axis]);
    }
    std::ranges::copy(code.parameters("&"), std::back_inserter(parameters));
    std::ranges::copy(code.arguments(), std::back_inserter(arguments));
    const std::string walk_type = code.claim("Walk");
    parameters.push_back(walk_type + ' ' + code.claim("walk"));
    code.claim("body");
    std::string walk = entry_.variable("walk");
    if (member.loop == RowLoop::kInPlace) walk = "rt::without_overlap(" + walk + ')';
    arguments.push_back(member.vectorised ? walk : "rt::OneByOne()");

    std::vector<ir::Loop> at_start = code.axes();
    if (!at_start.empty()) at_start[0].name = code.variable("row") + ".lo";
    const Expr target = stage.stores[0].target;
    TemplateValues& values = code.values();
    values["parameters"] = comma_separated(parameters);
    values["widest"] = std::string(info(member.widest).cpp);
    values["loop"] = member.loop == RowLoop::kLight ? "for_lanes_light" : "for_lanes";
    values["inlining"] = group.one_function ? "HALOGEN_INLINE" : "HALOGEN_NEVER_INLINE";
    values["unused"] = stage.rank() == 0 ? "[[maybe_unused]] " : "";
    // Only vectors are aligned, and the subscripts of a scatter are not known yet.
    values["first_store"] =
        !member.vectorised ? "static_cast<const char*>(nullptr)"
                           : fmt::format("{}.address({})", target->name,
                                         CppWriter(Dialect::kScalar, at_start).subscripts(target));
    stages_.add("{}", render("openmp_stage", values));
    const std::string survey =
        entry_.program().recorded_as
            ? add_survey(entry_, member, code, std::span(position).first(std::max(stage.rank(), 1)),
                         stages_, per_tile)
            : "";
    return fmt::format("{}{}::{}({});", survey, entry_.variable("namespace"),
                       code.variable("function"), comma_separated(arguments));
  }

  Entry entry_;
  Placement placement_{entry_};
  const OpenMpEmitter* plain_;
  bool expects_other_layout_ = false;  ///< A special kernel's checks rule out vectors for a group.
  FieldAxes all_strides_;
  Lines stages_;
  Lines work_;
};

}  // namespace

TemplateValues emit_openmp(const Schedule& schedule) { return OpenMpEmitter(schedule).emit(); }

}  // namespace halogen
