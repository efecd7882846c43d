// The host's side of the CUDA target: staging, temporaries and launches.
#include <algorithm>

#include "generator/emit/cuda_kernel.hpp"
#include "generator/emit/placement.hpp"
#include "generator/emit/targets.hpp"

namespace halogen {
namespace {

class CudaEmitter {
 public:
  explicit CudaEmitter(const Schedule& schedule)
      : entry_(schedule, "DeviceView", /*on_device=*/true), call_(entry_.names().claim("call")) {}

  TemplateValues emit() {
    declare_fields();
    entry_.add_groups(work_, [&](const Group& group) {
      if (!group.sides.empty())
        work_.add("{}.note_launch({});", call_, quote(group.members.back().stage->name));
      work_.add("{}",
                placement_.run(group, entry_.points_of(group), [&](const std::string& points) {
                  return group_code(group, points);
                }));
    });
    work_.add("{}", placement_.finish());
    TemplateValues& values = entry_.values();
    values["call"] = call_;
    values["finish_padding"] = entry_.finish_padding();
    values["error"] = entry_.names().claim("error");
    values["stages"] = kernels_.text();
    values["work"] = work_.text();
    values["body"] = render("cuda_body", values);
    return values;
  }

 private:
  /// The further argument of DeviceCall::resident.
  std::string describe_stores(const std::string& field) const {
    const Schedule& schedule = entry_.schedule();
    if (schedule.overwritten.contains(field)) return ", rt::Coverage::kAll";
    const auto certain = schedule.certain_footprints.fields.find(field);
    return certain == schedule.certain_footprints.fields.end() ||
                   certain->second.written.contains(schedule.footprints.fields.at(field).written)
               ? ""
               : ", rt::Coverage::kByData";
  }

  void declare_fields() {
    const auto is_in_memory = [&](const ir::Field& field) {
      const ColumnLocal* own = entry_.column_local(field.name);
      return own == nullptr || (!own->is_one_value && !own->window);
    };
    for (const ir::Field& field : entry_.program().fields) {
      if (!is_in_memory(field) || field.role == ir::Field::Role::kLocal) continue;
      const bool local = entry_.column_local(field.name) != nullptr;
      work_.add("const rt::Use {} = {}.{}({}{});", field.name, call_, local ? "place" : "resident",
                entry_.use_of(field.name), local ? "" : describe_stores(field.name));
      placement_.locate(field.name, field.name);
    }
    placement_.place_locals(
        work_, is_in_memory,
        [&](const std::string& use, Type) { return fmt::format("{}.place({})", call_, use); },
        [](const ir::Field& field) { return field.name; });
  }

  std::string group_code(const Group& group, const std::string& points) {
    if (group.column_rank)
      return launch_of(emit_column_kernel(entry_, group), group.members.back().stage->name, points,
                       {});
    Lines lines;
    lines.add("{{");
    const auto boxes = entry_.declare_boxes(group, lines, [&](const ir::Stage& nest) {
      const std::string& domain = entry_.domain_of(nest);
      return entry_.is_distributed() ? fmt::format("rt::intersection({}, {})", domain, points)
                                     : domain;
    });
    // Each temporary, by the last stage that reads it.
    std::multimap<const ir::Stage*, std::string> temporaries;
    auto member = group.members.begin();
    for (const Launch& launch : group.launches) {
      std::vector<std::string> stored;
      for (const Step& step : launch.steps) {
        const std::string& box = boxes.at(step.stage);
        if (member->storage != Storage::kRegisters) stored.push_back(box);
        for (const int value : step.exports) {
          const ir::Expr result = launch.values[value].base;
          lines.add("const rt::Use {} = {}.temporary<{}>({}, {});", result->name, call_,
                    info(result->type).cpp, quote(result->name), box);
          temporaries.emplace(std::ranges::max(member->readers, {}, &Reader::stage).stage,
                              result->name);
        }
        ++member;
      }
      lines.add("{}",
                launch_of(emit_cuda_kernel(entry_, launch), launch.steps.back().stage->name,
                          hull_of(stored), launch.uneven ? stored : std::vector<std::string>()));
      const auto live = temporaries.upper_bound(launch.steps.back().stage);
      for (auto dead = temporaries.begin(); dead != live; dead = temporaries.erase(dead))
        lines.add("{}.release({});", call_, dead->second);
    }
    lines.add("}}");
    return lines.text();
  }

  /// Defines the kernel, and returns the statement that launches it.
  std::string launch_of(const CudaKernel& kernel, const std::string& name, const std::string& box,
                        const std::vector<std::string>& more) {
    kernels_.add("{}", kernel.definition);
    std::vector<std::string> arguments = kernel.arguments;
    arguments.append_range(more);
    return fmt::format("{0}.launch({1}, {2}::{3}(), {4}, {2}::{5}<int>, {2}::{5}<long>, {6});",
                       call_, quote(name), entry_.variable("namespace"), kernel.tiling, box,
                       kernel.function, comma_separated(arguments));
  }

  Entry entry_;
  Placement placement_{entry_};
  std::string call_;
  Lines kernels_;
  Lines work_;
};

}  // namespace

TemplateValues emit_cuda(const Schedule& schedule) { return CudaEmitter(schedule).emit(); }

}  // namespace halogen
