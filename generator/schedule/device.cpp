// The GPU's schedule: where to cut each group into kernels, and how each of them runs.
#include <algorithm>
#include <cmath>

#include "generator/schedule/groups.hpp"
#include "generator/schedule/planning.hpp"

namespace halogen {
namespace {

/// Keeps the search linear in the length of a chain.
constexpr std::size_t kMostMembers = 32;

/// Nothing if no kernel can hold all these members.
std::optional<Launch> cheapest_launch(std::span<const Outline> members, std::optional<int> wanted) {
  const int rank = members[0].stage->rank();
  if (wanted >= rank) wanted = 0;
  std::optional<Launch> best;
  // Not marching comes last, so that it can stand in for a march that was wanted and does not fit.
  for (const int march : {1, 2, 0}) {
    const bool stands_in = march == 0 && !best && members.size() == 1;
    if (march >= std::max(rank, 1) || (wanted.value_or(march) != march && !stands_in)) continue;
    std::optional<Launch> launch = plan_launch(members, march);
    if (launch && size_launch(*launch, members) && (!best || launch->cost <= best->cost))
      best = std::move(launch);
  }
  return best;
}

/// Dynamic programming over runs of consecutive members.
void cut_into_launches(const ir::Program& program, Group& group, std::size_t most_members,
                       std::optional<int> march) {
  if (group.column_rank || !group.sides.empty()) return;
  std::vector<Outline> outlines;
  for (const Member& member : group.members) outlines.emplace_back(member, program);
  struct Prefix {
    double cost = INFINITY;
    Launch last;
  };
  std::vector<Prefix> prefixes(outlines.size() + 1);
  prefixes[0].cost = 0;
  for (std::size_t end = 1; end <= outlines.size(); ++end) {
    for (std::size_t count = 1; count <= std::min(end, most_members); ++count) {
      std::optional<Launch> launch =
          cheapest_launch(std::span(outlines).subspan(end - count, count), march);
      if (!launch) break;
      const double cost = prefixes[end - count].cost + launch->cost;
      if (cost <= prefixes[end].cost) prefixes[end] = {cost, std::move(*launch)};
    }
  }
  for (std::size_t end = outlines.size(); end > 0; end -= group.launches.back().steps.size())
    group.launches.push_back(std::move(prefixes[end].last));
  std::ranges::reverse(group.launches);

  auto member = group.members.begin();
  for (const Launch& launch : group.launches) {
    for (const Step& step : launch.steps) {
      if (step.stage->is_producer())
        member->storage = step.exports.empty() ? Storage::kRegisters : Storage::kWhole;
      ++member;
    }
  }
}

}  // namespace

Schedule schedule_device(const ir::Program& program, const Choices& choices) {
  Schedule schedule = group_stages(program, /*fused=*/true, Storage::kWhole);
  for (Group& group : schedule.groups)
    cut_into_launches(program, group, kMostMembers, choices.march);
  return schedule;
}

Schedule schedule_device_staged(const ir::Program& program) {
  Schedule schedule = schedule_staged(program);
  for (Group& group : schedule.groups) cut_into_launches(program, group, 1, 0);
  return schedule;
}

double Schedule::cost() const {
  double total = 0;
  for (const Group& group : groups) {
    for (const Launch& launch : group.launches) total += launch.cost;
  }
  return total;
}

}  // namespace halogen
