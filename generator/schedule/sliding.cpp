// The CPU's schedule: windows of rows or planes, prefetches and vectors.
#include <algorithm>
#include <numeric>
#include <ranges>

#include "generator/analysis/cost.hpp"
#include "generator/analysis/subscripts.hpp"
#include "generator/ir/build.hpp"
#include "generator/passes/reverse_axes.hpp"
#include "generator/schedule/groups.hpp"
#include "generator/schedule/time_loops.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

/// Compile time grows faster than a function's length.
constexpr std::size_t kMostLoopsInFunction = 16;

/// About twice what the loop around it costs.
constexpr double kLightBody = 20;

double cost_of(const Stage& stage) {
  double cost = 0;
  for (const Expr node : ir::post_order(stage.roots())) cost += kCpuCosts.of(node);
  return cost;
}

/// Whether they can be in one row, as those of a sweep's neighbouring levels cannot.
bool may_share_a_row(Expr a, Expr b) {
  return a->name == b->name && std::ranges::equal(a->operands, b->operands, [](Expr x, Expr y) {
           return x->varies_along(0) || ir::difference(x, y).value_or(0) == 0;
         });
}

void choose_vectors(Member& member) {
  const Stage& stage = *member.stage;
  for (const Expr access : stage.accesses()) {
    // A diagonal, a mirror image or a gather is not contiguous under any layout.
    if (std::ranges::count_if(access->operands, [](Expr s) { return s->varies_along(0); }) > 1 ||
        std::ranges::any_of(access->operands,
                            [](Expr s) { return s->varies_along(0) && !analyse_within_nest(s); }))
      member.vectorised = false;
  }
  std::vector<Expr> nodes = ir::post_order(stage.roots());
  if (stage.is_nest() && cost_of(stage) <= kLightBody) member.loop = RowLoop::kLight;
  for (const Expr node : nodes) {
    if (node->op == ir::Op::kLoad && std::ranges::any_of(stage.stores, [&](const ir::Store& store) {
          return may_share_a_row(node, store.target);
        }))
      member.loop = RowLoop::kInPlace;
  }
  for (const ir::Store& store : stage.stores) nodes.push_back(store.target);
  for (const Expr node : nodes) {
    if (node->varies_along(0) && info(node->type).bytes == 8) member.widest = Type::kDouble;
  }
}

/// What passes through the cache between two uses of a plane; zero if no plane is used twice.
int plane_bytes(const ir::Program& program, const Group& group,
                const std::map<std::string, Reach>& inputs) {
  int bytes = 0;
  bool reused = false;
  for (const auto& [name, reach] : inputs) {
    bytes += (span(reach, 2) + 1) * info(program.field(name)->type).bytes;
    reused = reused || span(reach, 2) > 0;
  }
  for (const Member& member : group.members) {
    if (member.storage == Storage::kRows) continue;
    for (const ir::Store& store : member.stage->stores) {
      bytes += std::max(member.depth, 1) * info(store.value->type).bytes;
    }
    reused = reused || member.storage == Storage::kPlanes;
  }
  return reused ? bytes : 0;
}

void size_windows(const ir::Program& program, Group& group) {
  std::map<const Stage*, Reach> leads;
  std::map<std::string, Reach> inputs;
  Reach overall{};
  for (Member& member : std::views::reverse(group.members)) {
    Reach window = member.readers.empty() ? Reach{} : kNoReach;
    for (const Reader& reader : member.readers)
      widen(window, shifted(leads.at(reader.stage), reader.reach));
    member.lead_j = window[1].second;
    member.lead_k = window[2].second;
    const Reach lead = {{{0, 0}, {member.lead_j, member.lead_j}, {member.lead_k, member.lead_k}}};
    leads[member.stage] = lead;
    widen(overall, member.extent);
    for (const auto& [name, reach] : regular_reads(*member.stage)) {
      if (program.field(name) == nullptr) continue;
      widen(inputs.try_emplace(name, kNoReach).first->second, shifted(lead, reach));
      widen(overall, shifted(member.extent, reach));
    }
    if (member.stage->is_nest()) continue;
    if (span(window, 2) > 0) member.storage = Storage::kPlanes;
    member.depth = span(window, member.storage == Storage::kPlanes ? 2 : 1) + 1;
  }
  for (int axis = 0; axis < 3; ++axis) group.overlap[axis] = span(overall, axis);
  group.plane_bytes = plane_bytes(program, group, inputs);
}

/// The first-level cache must hold what is fetched early, and the hardware follows the streams of a
/// single loop well enough. Several loops read each field in bursts, a row at a time.
int prefetch_distance(std::size_t streams, std::size_t loops) {
  constexpr int kLinesInFlight = 128;
  const int lines = kLinesInFlight / std::max(static_cast<int>(streams), 1);
  return std::clamp(64 * lines, loops > 1 ? 2048 : 1024, 4096);
}

/// Each loop prefetches for a share of the fields that matches its share of the time, so that
/// memory is busy throughout.
void choose_prefetches(const Schedule& schedule, Group& group, const Choices& choices) {
  struct Leader {
    std::array<int, 2> position;  ///< Along k and j.
    Expr access;
  };
  std::map<std::string, Leader> leaders;
  std::vector<double> times;
  for (const Member& member : group.members) {
    times.push_back(member.vectorised ? cost_of(*member.stage) : 0);
    // A store that does not bypass the cache has to fetch its line too.
    for (const Expr access : member.stage->accesses()) {
      std::optional<std::vector<int>> offsets = regular_offsets(access, member.stage->rank());
      if (!offsets || offsets->empty() || schedule.program->field(access->name) == nullptr ||
          schedule.guarded.contains(access->name) || schedule.streamed.contains(access->name))
        continue;
      offsets->resize(3);
      const Leader candidate{{member.lead_k + (*offsets)[2], member.lead_j + (*offsets)[1]},
                             access};
      Leader& leader = leaders.try_emplace(access->name, candidate).first->second;
      if (candidate.position > leader.position) leader = candidate;
    }
  }
  group.prefetch_bytes =
      choices.prefetch_bytes.value_or(prefetch_distance(leaders.size(), group.members.size()));
  if (group.prefetch_bytes == 0) return;
  // The shared cache answers sooner than memory, and keeps up with bursts from many fields.
  if (group.members.size() == 1 || leaders.size() <= 2)
    group.near_prefetch_bytes = std::min(group.prefetch_bytes, 1024);

  const double share =
      std::reduce(times.begin(), times.end()) / static_cast<double>(leaders.size());
  for (const auto& [name, leader] : leaders) {
    const auto longest = std::ranges::max_element(times);
    *longest -= share;
    Member& member = group.members[longest - times.begin()];
    std::vector<Expr> subscripts = {ir::index(0),
                                    ir::plus(ir::index(1), leader.position[1] - member.lead_j),
                                    ir::plus(ir::index(2), leader.position[0] - member.lead_k)};
    subscripts.resize(leader.access->operands.size());
    member.prefetched.push_back(ir::load(name, leader.access->type, std::move(subscripts)));
  }
}

/// A sweep's rows lie a plane apart, so the hardware finds each one late.
void choose_next_levels(const Group& group, Member& member, std::set<std::string>& seen) {
  const Stage& stage = *member.stage;
  if (stage.host_loops.size() == group.outer_loops.size()) return;
  const ir::Loop& loop = stage.host_loops.back();
  if (ir::difference(loop.bounds.hi, loop.bounds.lo) == 1) return;
  const Expr counter = ir::counter(loop.name);
  ir::Rewriter next(
      [&](Expr node) { return node == counter ? ir::plus(node, loop.descending ? -1 : 1) : node; });
  const std::vector<Expr> accesses = stage.accesses();
  const std::set<std::string> earlier = seen;
  for (const Expr access : accesses) {
    const Expr ahead = next(access);
    if (group.local(access->name) == nullptr && access->varies_along(0) && member.vectorised &&
        !std::ranges::contains(accesses, ahead) && !earlier.contains(access->name) &&
        std::ranges::none_of(member.next_levels,
                             [&](Expr known) { return may_share_a_row(known, ahead); })) {
      member.next_levels.push_back(ahead);
      seen.insert(access->name);
    }
  }
}

/// Long rows stream best, as long as the temporaries of one level stay close at hand. The runtime
/// sees to it that those of all levels fit in the second-level cache.
void choose_width(Group& group, const Choices& choices) {
  constexpr int kWidest = 512;
  constexpr int kNarrowest = 32;
  constexpr int kUsualLevels = 64;
  constexpr int kCachedValues = 24 << 10;
  const bool waits_for_slowest = std::ranges::any_of(group.members, [](const Member& member) {
    return std::ranges::any_of(member.stage->host_loops,
                               [](const ir::Loop& loop) { return !loop.repeats_while.empty(); });
  });
  int rows = 1;
  for (const ColumnLocal& local : group.locals) {
    const int depth = local.window ? local.window->depth : 1;
    rows += depth;
    if (!choices.column_width)
      group.column_bytes += info(local.field->type).bytes *
                            (local.is_one_value || local.window ? depth : kUsualLevels);
  }
  group.column_width = choices.column_width.value_or(
      waits_for_slowest ? kNarrowest : std::clamp(kCachedValues / rows, kNarrowest, kWidest));
}

Schedule slide(const ir::Program& program, const Choices& choices) {
  Schedule schedule = group_stages(program, /*fused=*/true, Storage::kRows);
  for (Group& group : schedule.groups) {
    if (!group.sides.empty()) continue;
    for (Member& member : group.members) {
      choose_vectors(member);
      member.skips = find_skips(member.get_body(), choices.skip_cost);
      if (member.vectorised && choices.carry != 0 && member.skips.arms.empty() &&
          !member.masked_stage)
        member.carries = find_carries(*member.stage);
    }
    if (group.column_rank) {
      std::set<std::string> seen;
      for (Member& member : group.members) {
        if (choices.prefetch_bytes != 0) choose_next_levels(group, member, seen);
      }
      choose_width(group, choices);
    } else {
      size_windows(program, group);
      choose_prefetches(schedule, group, choices);
      // The runtime gives planes nine tenths of the cache.
      group.plane_bytes = group.plane_bytes * 90 / choices.cache_percent.value_or(90);
    }
    group.one_function = group.members.size() <= kMostLoopsInFunction;
  }
  schedule.time_loops = find_time_loops(schedule);
  for (TimeLoop& loop : schedule.time_loops) loop.steps = choices.time_steps.value_or(0);
  if (choices.stream == 0) schedule.streamed.clear();
  return schedule;
}

/// A raw array's nests have their contiguous axis first already, and a column's sweep would be
/// along it.
bool can_reverse(const Schedule& schedule) {
  const ir::Program& program = *schedule.program;
  return last_axis(program) > 0 && !program.keeps_order && program.partition.empty() &&
         !schedule.groups.empty() &&
         std::ranges::none_of(
             program.fields,
             [](const ir::Field& field) { return field.placement || !field.alarms.empty(); }) &&
         std::ranges::none_of(schedule.groups,
                              [](const Group& group) { return group.column_rank > 0; });
}

}  // namespace

Schedule schedule_sliding(const ir::Program& program, const Choices& choices) {
  Schedule schedule = slide(program, choices);
  if (can_reverse(schedule)) {
    schedule.reversed_program = std::make_shared<const ir::Program>(reverse_axes(program));
    schedule.reversed =
        std::make_shared<const Schedule>(slide(*schedule.reversed_program, choices));
  }
  return schedule;
}

}  // namespace halogen
