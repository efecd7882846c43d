#include "generator/driver/explain.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "generator/driver/explain_profile.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/text.hpp"
#include "support/table.hpp"

namespace halogen {
namespace {

using Json = nlohmann::ordered_json;
using ir::Stage;

/// For some levels next to one end of the domain.
std::optional<Halo> halo_of_edge(const ir::Bounds& domain, const ir::Bounds& edge) {
  if (!ir::difference(edge.lo, edge.hi)) return std::nullopt;
  if (const auto below = ir::difference(domain.lo, edge.lo))
    return Halo{static_cast<int>(*below), 0};
  if (const auto above = ir::difference(edge.hi, domain.hi))
    return Halo{0, static_cast<int>(*above)};
  return std::nullopt;
}

/// The points of the last nest of full rank, with the regions that other outputs add at its ends.
std::vector<ir::Bounds> domain_of(const ir::Program& program) {
  std::vector<std::vector<ir::Bounds>> boxes;
  std::size_t rank = 0;
  for (const Stage& stage : program.stages) {
    // A copy to a boundary lies outside the domain.
    const std::vector<Side> sides = sides_of(program, stage);
    if (stage.is_producer() ||
        (!sides.empty() && (sides[0].value == nullptr || !program.partition.empty())) ||
        std::ranges::none_of(stage.stores, [&](const ir::Store& store) {
          return program.field(store.target->name)->role == ir::Field::Role::kParameter;
        }))
      continue;
    const Stage flat = ir::with_loops_as_axes(stage);
    const ir::Expr widest = std::ranges::max(flat.stores, {}, [](const ir::Store& store) {
                              return store.target->operands.size();
                            }).target;
    const SymbolicBox written = image(box_of(flat), widest);
    rank = std::max(rank, written.bounds.size());
    boxes.push_back(written.bounds);
  }
  std::erase_if(boxes, [&](const auto& box) { return box.size() < rank; });
  std::vector<ir::Bounds> domain = boxes.empty() ? std::vector<ir::Bounds>() : boxes.back();
  for (std::size_t axis = 0; axis < rank; ++axis) {
    auto& [lo, hi] = domain[axis];
    for (const auto& box : boxes) {
      if (!ir::difference(box[axis].lo, box[axis].hi)) domain[axis] = box[axis];
    }
    for (const auto& box : boxes) {
      if (!ir::difference(box[axis].lo, box[axis].hi)) continue;
      if (ir::difference(lo, box[axis].lo) > 0) lo = box[axis].lo;
      if (ir::difference(box[axis].hi, hi) > 0) hi = box[axis].hi;
    }
  }
  return domain;
}

/// How far a region reaches past the domain along each axis, or its bounds where that varies.
Json reach_of(const Region& region, const std::vector<int>& axes,
              const std::vector<ir::Bounds>& domain, bool clamp) {
  Json result = Json::object();
  for (std::size_t n = 0; n < axes.size() && !region.empty(); ++n) {
    const auto axis = static_cast<std::size_t>(axes[n]);
    Halo widest = clamp ? Halo{} : Halo{INT_MIN, INT_MIN};
    std::vector<std::string> others;
    for (const SymbolicBox& box : region.boxes()) {
      const ir::Bounds& bounds = box.bounds[n];
      std::optional<Halo> halo =
          axis < domain.size() ? halo_around(domain[axis], bounds) : std::nullopt;
      if (!halo && clamp && axis < domain.size()) halo = halo_of_edge(domain[axis], bounds);
      if (halo) widest = {std::max(halo->below, widest.below), std::max(halo->above, widest.above)};
      const std::string text = fmt::format("[{}, {})", ir::print(bounds.lo), ir::print(bounds.hi));
      if (!halo && !std::ranges::contains(others, text)) others.push_back(text);
    }
    Json& entry = result[std::string(1, ir::kAxisNames[axis])];
    if (others.empty()) {
      entry = {widest.below, widest.above};
    } else {
      entry = fmt::format("{}", fmt::join(others, " and "));
    }
  }
  return result;
}

Json format_work(const Work& work) {
  return {{"flops", work.flops}, {"divisions", work.divisions}, {"library_calls", work.calls}};
}

Json format_launch(const Launch& launch) {
  Json result = {{"stages", Json::array()},
                 {"schedule", describe(launch)},
                 {"estimated_registers", launch.registers},
                 {"estimated_cost", std::lround(launch.cost)}};
  for (const Step& step : launch.steps) result["stages"].push_back(step.stage->name);
  return result;
}

struct Fate {
  std::string outcome;
  std::string reason;
  const Group* group = nullptr;
};

class Explainer {
 public:
  explicit Explainer(const LoweredFunction& function)
      : function_(function),
        schedule_(function.schedule),
        footprints_(infer_footprints(function.staged, Evaluation::kBothArms)),
        domain_(domain_of(function.staged)) {
    for (const Group& group : schedule_.groups) {
      for (const Member& member : group.members) {
        if (member.stage->is_nest()) nests_[member.stage->name] = {member.stage, &group};
      }
    }
  }

  Json run(const std::string& name) const {
    Json result = {{"name", name},
                   {"fp", name_of(function_.program->floating_point)},
                   {"fields", Json::array()},
                   {"stages", Json::array()},
                   {"groups", Json::array()}};
    int bytes = 0;
    for (const ir::Field& field : function_.staged.fields) {
      const Footprint& footprint = footprints_.fields.at(field.name);
      result["fields"].push_back(describe_field(field, footprint));
      const int passes = (footprint.read.empty() ? 0 : 1) + (footprint.written.empty() ? 0 : 1);
      if (field.axes.size() >= domain_.size() && !is_in_columns(field))
        bytes += passes * info(field.type).bytes;
    }
    std::set<std::string> further_planes;
    for (const Group& group : schedule_.groups) {
      for (const Member& member : group.members) {
        if (!group.sides.empty() && !std::ranges::contains(group.sides, member.stage, &Side::nest))
          further_planes.insert(member.stage->name);
      }
    }
    for (const Stage& stage : function_.staged.stages) {
      if (!further_planes.contains(stage.name)) result["stages"].push_back(describe_stage(stage));
    }
    for (const Group& group : schedule_.groups) {
      Json& names = result["groups"].emplace_back(Json::array());
      for (const Member& member : group.members) {
        if (!further_planes.contains(member.stage->name)) names.push_back(member.stage->name);
      }
      for (const Launch& launch : group.launches)
        result["kernels"].push_back(format_launch(launch));
    }
    result["sequential_loops"] = Json::array();
    std::set<std::pair<unsigned, std::string>> seen;
    for (const Stage& stage : function_.staged.stages) {
      for (const ir::Loop& loop : stage.host_loops) {
        if (!seen.emplace(loop.line, loop.reason).second) continue;
        result["sequential_loops"].push_back({{"line", loop.line},
                                              {"order", loop.descending ? "backward" : "forward"},
                                              {"reason", loop.reason}});
      }
    }
    result["time_loops"] = Json::array();
    for (const TimeLoop& loop : schedule_.time_loops)
      result["time_loops"].push_back(schedule_.groups[loop.first_group].outer_loops.back().line);
    result["rewrites"] = Json::array();
    for (const auto& [rule, line, has_fired] : function_.rewrites)
      result["rewrites"].push_back({{"rule", rule}, {"line", line}, {"fired", has_fired}});
    result["skips"] = explain_skips(schedule_);
    result["profile"] = explain_profile(function_);
    result["buffers"] = describe_buffers();
    result["exchanges"] = describe_exchanges();
    result["twins"] = Json::array();
    ir::FieldPairs twins = schedule_.twins;
    if (function_.in_order)
      twins.insert(function_.in_order->schedule.twins.begin(),
                   function_.in_order->schedule.twins.end());
    for (const auto& [a, b] : twins) {
      if (a < b) result["twins"].push_back({a, b});
    }
    result["bytes_per_point"] = bytes;
    result["work_as_written"] = format_work(count_work(function_.staged));
    result["work_generated"] = format_work(count_work(*function_.program));
    return result;
  }

 private:
  bool is_in_columns(const ir::Field& field) const {
    return std::ranges::any_of(
        schedule_.groups, [&](const Group& group) { return group.local(field.name) != nullptr; });
  }

  Json describe_buffers() const {
    Json buffers = Json::array();
    for (const Buffer& buffer : schedule_.buffers) {
      if (buffer.size() < 2 || is_in_columns(*buffer[0])) continue;
      Json& names = buffers.emplace_back();
      for (const ir::Field* field : buffer) names.push_back(field->name);
    }
    return buffers;
  }

  Json describe_exchanges() const {
    const auto width = [](ir::Expr offset) {
      return offset->is_constant() ? Json(offset->bits) : Json(ir::print(offset));
    };
    Json exchanges = Json::array();
    for (int number = 0; const Group& group : schedule_.groups) {
      Json halos = Json::array();
      for (const Need& need : group.needs) {
        if (!need.has_halo()) continue;
        Json& halo = halos.emplace_back(Json{{"field", need.field}});
        for (const int axis : {0, 1})
          halo[std::string(1, ir::kAxisNames[axis])] = {width(ir::negate(need.reach[axis].lowest)),
                                                        width(need.reach[axis].highest)};
      }
      if (++number; !halos.empty()) exchanges.push_back({{"group", number}, {"halos", halos}});
    }
    return exchanges;
  }

  Json describe_field(const ir::Field& field, const Footprint& footprint) const {
    std::string role = footprint.written.empty() ? "input" : "output";
    if (!footprint.written.empty() && !footprint.read.empty()) role = "input and output";
    if (field.role != ir::Field::Role::kParameter)
      role = is_in_columns(field) ? "temporary of the columns" : "temporary in memory";
    Region touched = footprint.read;
    touched.add(footprint.written);
    return {{"name", field.name},
            {"type", info(field.type).cpp},
            {"role", role},
            {"halo", reach_of(touched, field.axes, domain_, true)},
            {"guarded", schedule_.guarded.contains(field.name)}};
  }

  Json describe_stage(const Stage& stage) const {
    const std::vector<int> axes = ir::first_axes(stage.axes.size());
    Json result = {{"name", stage.name},
                   {"file", stage.where.file},
                   {"line", stage.where.line},
                   {"kind", stage.is_nest() ? "nest" : "stage"},
                   {"halo", reach_of(footprints_.stages.at(stage.name), axes, domain_, false)}};
    for (const ir::Store& store : stage.stores) result["results"].push_back(store.target->name);
    std::set<std::string> reads;
    for (const ir::Expr load : ir::loads(stage.roots())) reads.insert(load->name);
    result["reads"] = reads;
    const auto [fate, reason, group] =
        stage.is_nest() ? fate_of_nest(stage) : fate_of_producer(stage);
    result["fate"] = fate;
    result["reason"] = reason;
    result["group"] = group != nullptr ? Json(group - schedule_.groups.data() + 1) : Json();
    return result;
  }

  Fate fate_of_producer(const Stage& stage) const {
    const auto decision = function_.decisions.find(stage.name);
    if (decision == function_.decisions.end())
      return {"written to its fields", "the pipeline does not forward stores"};
    for (const Group& group : schedule_.groups) {
      for (const Member& member : group.members) {
        if (member.stage->name == stage.name)
          return {describe(member), decision->second.reason, &group};
        if (member.stage->is_producer() &&
            std::ranges::any_of(stage.stores, [&](const ir::Store& store) {
              return member.stage->store_to(store.target->name) != nullptr;
            }))
          return {describe(member) + ", in the loop of " + member.stage->name,
                  decision->second.reason, &group};
      }
    }
    return {"inlined", decision->second.reason};
  }

  /// A nest that has been merged into another is found by that one's place in the program.
  Fate fate_of_nest(const Stage& nest) const {
    const Stage* host = nullptr;
    const Group* home = nullptr;
    for (const Stage& earlier : std::span(function_.staged.stages.data(), &nest + 1)) {
      if (const auto found = nests_.find(earlier.name); earlier.is_nest() && found != nests_.end())
        std::tie(host, home) = found->second;
    }
    if (host == nullptr) return {"removed", ""};
    if (host->name != nest.name)
      return {"fused into " + host->name, "the same points, and no dependence between them", home};
    if (const auto side = std::ranges::find(home->sides, host, &Side::nest);
        side != home->sides.end())
      return {fmt::format("a boundary of {} plane{} in group {}", side->count,
                          side->count == 1 ? "" : "s", home - schedule_.groups.data() + 1),
              "", home};
    const Stage* first =
        std::ranges::find(home->members, Storage::kFields, &Member::storage)->stage;
    const std::string fate = fmt::format("{} in group {}",
                                         !home->column_rank       ? "a loop nest"
                                         : *home->column_rank > 0 ? "part of the columns"
                                                                  : "sequential code",
                                         home - schedule_.groups.data() + 1);
    if (home->column_rank) {
      const Member& member = *std::ranges::find(home->members, host, &Member::stage);
      return {member.sweep > 0 ? fmt::format("{}, sweep {}", fate, member.sweep) : fate, "", home};
    }
    return {fate,
            first == host ? home->reason
                          : "it has other points than the nest before it, or a dependence on it",
            home};
  }

  const LoweredFunction& function_;
  const Schedule& schedule_;
  Footprints footprints_;
  std::vector<ir::Bounds> domain_;
  std::map<std::string, std::pair<const Stage*, const Group*>> nests_;  ///< As scheduled.
};

void add_halo(Row& row, const Json& halo) {
  for (const char* axis : {"i", "j", "k"}) {
    if (!halo.contains(axis)) {
      row.emplace_back("-");
    } else if (halo[axis].is_string()) {
      row.push_back(halo[axis]);
    } else {
      row.push_back(fmt::format("{}, {}", halo[axis][0].get<int>(), halo[axis][1].get<int>()));
    }
  }
}

std::string format_work(const Json& work) {
  return fmt::format("{} flops, {} divisions, {} library calls", work["flops"].get<long>(),
                     work["divisions"].get<long>(), work["library_calls"].get<long>());
}

}  // namespace

Json explain(const Generation& generation) {
  Json result = {{"format", "halogen-explanation"},
                 {"version", 1},
                 {"target", generation.target->name},
                 {"functions", Json::array()},
                 {"not_lifted", generation.unit.not_lifted}};
  for (std::size_t n = 0; n < generation.lowered.size(); ++n) {
    result["functions"].push_back(
        Explainer(generation.lowered[n]).run(generation.unit.functions[n].name));
    result["functions"].back()["split_reason"] = generation.unit.functions[n].split_reason;
  }
  return result;
}

std::string format_explanation(const Json& explanation) {
  std::string text;
  for (const Json& function : explanation["functions"]) {
    std::vector<Row> fields = {{"field", "role", "halo i", "halo j", "halo k"}};
    for (const Json& field : function["fields"]) {
      add_halo(fields.emplace_back(Row{field["name"], field["role"]}), field["halo"]);
      if (field["guarded"])
        fields.back().emplace_back("(less where a condition keeps a read inside)");
    }
    std::vector<Row> stages = {
        {"stage", "line", "halo i", "halo j", "halo k", "becomes", "because"}};
    for (const Json& stage : function["stages"]) {
      Row& row = stages.emplace_back(Row{stage["name"], stage["line"].dump()});
      add_halo(row, stage["halo"]);
      row.insert(row.end(), {stage["fate"], stage["reason"]});
    }
    text += fmt::format("{}: {}, {}\n\n{}\n{}\n", function["name"].get<std::string>(),
                        explanation["target"].get<std::string>(), function["fp"].get<std::string>(),
                        format_table(fields), format_table(stages));
    if (const std::string reason = function["split_reason"]; !reason.empty())
      text += fmt::format("  a part of its function, because {}\n", reason);
    for (int number = 0; const Json& group : function["groups"]) {
      text += fmt::format("  group {}: {}\n", ++number, fmt::join(group.get<Row>(), ", "));
    }
    for (const Json& loop : function["sequential_loops"]) {
      text += fmt::format("  the loop on line {} runs {}, because {}\n", loop["line"].dump(),
                          loop["order"].get<std::string>(), loop["reason"].get<std::string>());
    }
    for (const Json& line : function["time_loops"])
      text +=
          fmt::format("  the loop on line {} may run several steps on each tile\n", line.dump());
    for (const Json& rewrite : function["rewrites"])
      text += fmt::format("  on line {}, the rule {} {}\n", rewrite["line"].dump(),
                          rewrite["rule"].get<std::string>(),
                          rewrite["fired"] ? "fired" : "would fire under --fp fast");
    text += format_skips(function["skips"], "  ");
    for (const Json& buffer : function["buffers"])
      text += fmt::format("  share one buffer: {}\n", fmt::join(buffer.get<Row>(), ", "));
    for (const Json& exchange : function["exchanges"]) {
      Row halos;
      for (const Json& halo : exchange["halos"])
        halos.push_back(fmt::format("{} (i {}, j {})", halo["field"].get<std::string>(),
                                    halo["i"].dump(), halo["j"].dump()));
      text += fmt::format("  before group {}, ranks exchange what is stale of: {}\n",
                          exchange["group"].dump(), fmt::join(halos, ", "));
    }
    // A large function has thousands, which only the JSON lists.
    constexpr std::size_t kMostTwins = 12;
    Row twins;
    for (const Json& pair : function["twins"]) {
      if (twins.size() <= kMostTwins)
        twins.push_back(twins.size() < kMostTwins
                            ? fmt::format("{}", fmt::join(pair.get<Row>(), " = "))
                            : "and more");
    }
    if (!twins.empty()) text += fmt::format("  may be one array: {}\n", fmt::join(twins, ", "));
    for (const Json& kernel : function.value("kernels", Json::array())) {
      text += fmt::format(
          "  kernel of {}: {}; about {} registers, cost {}\n",
          fmt::join(kernel["stages"].get<Row>(), ", "), kernel["schedule"].get<std::string>(),
          kernel["estimated_registers"].get<int>(), kernel["estimated_cost"].get<int>());
    }
    text += fmt::format("  per point: {} bytes\n    as written: {}\n    generated:  {}\n\n",
                        function["bytes_per_point"].get<int>(),
                        format_work(function["work_as_written"]),
                        format_work(function["work_generated"]));
    text += format_profile(function["profile"]);
  }
  for (const Json& name : explanation["not_lifted"])
    text += fmt::format("{}: runs as written\n\n", name.get<std::string>());
  text.pop_back();
  return text;
}

}  // namespace halogen
