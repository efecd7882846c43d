#include "generator/driver/search.hpp"

#include <algorithm>

namespace halogen {
namespace {

/// The cost model is not off by more than this factor.
constexpr double kWidestMargin = 3;

std::vector<Change> inlining_changes(const InliningPlan& decisions) {
  std::multimap<double, Change> by_doubt;
  for (const auto& [stage, decision] : decisions) {
    if (decision.margin == 0 || decision.margin > kWidestMargin) continue;
    by_doubt.emplace(decision.margin, [name = stage, inlined = !decision.inlined](
                                          Choices& choices) { choices.inlined[name] = inlined; });
  }
  std::vector<Change> changes;
  for (auto& [margin, change] : by_doubt) changes.push_back(std::move(change));
  return changes;
}

}  // namespace

std::vector<Change> changes_for(const LoweredFunction& function, const Target& target) {
  const Schedule& schedule = function.schedule;
  std::vector<std::vector<Change>> kinds = {inlining_changes(function.decisions)};
  const auto vary = [&](bool matters, std::optional<int> Choices::* setting,
                        std::initializer_list<int> values) {
    if (!matters) return;
    std::vector<Change>& changes = kinds.emplace_back();
    for (const int value : values)
      changes.emplace_back([=](Choices& choices) { choices.*setting = value; });
  };
  const auto any_group = [&](auto member) {
    return std::ranges::any_of(schedule.groups,
                               [&](const Group& group) { return group.*member > 0; });
  };
  const auto any_member = [&](auto holds) {
    return std::ranges::any_of(schedule.groups, [&](const Group& group) {
      return std::ranges::any_of(group.members, holds);
    });
  };
  if (target.is_cuda()) {
    vary(true, &Choices::march, {0, 1, 2});
  } else {
    vary(!schedule.time_loops.empty(), &Choices::time_steps, {1, 2, 3, 4, 6, 8, 16});
    vary(any_group(&Group::column_width), &Choices::column_width, {256, 128, 64, 32, 1024});
    vary(any_group(&Group::prefetch_bytes), &Choices::prefetch_bytes, {0, 512, 1024, 2048, 4096});
    vary(any_member([](const Member& member) { return member.carries.has_value(); }),
         &Choices::carry, {0});
    vary(any_member([](const Member& member) { return !member.skips.arms.empty(); }),
         &Choices::skip_cost, {1 << 20});
    vary(!schedule.streamed.empty(), &Choices::stream, {0});
    vary(any_group(&Group::plane_bytes), &Choices::cache_percent, {45, 180, 800});
    vary(std::ranges::count_if(function.program->stages,
                               [](const ir::Stage& stage) {
                                 return stage.is_producer() && stage.stores.size() > 1;
                               }) > 0,
         &Choices::merge, {0});
  }
  // In turns, so that a short search sees every kind.
  std::vector<Change> changes;
  for (std::size_t n = 0; n < std::ranges::max(kinds, {}, &std::vector<Change>::size).size(); ++n) {
    for (const std::vector<Change>& kind : kinds) {
      if (n < kind.size()) changes.push_back(kind[n]);
    }
  }
  return changes;
}

bool beats(Time challenger, Time holder) {
  constexpr double kLeastGain = 0.02;
  return challenger.ms <
         holder.ms * (1 - std::max(kLeastGain, (challenger.spread + holder.spread) / 2));
}

std::vector<Choices> Search::next(std::size_t most) {
  std::vector<Choices> candidates = {best_};
  running_.clear();
  for (; !waiting_.empty() && running_.size() < most; waiting_.pop_front()) {
    Choices candidate = best_;
    waiting_.front()(candidate);
    if (candidate == best_ || std::ranges::contains(tried_, candidate)) continue;
    tried_.push_back(candidates.emplace_back(std::move(candidate)));
    running_.push_back(waiting_.front());
  }
  return candidates;
}

void Search::record(std::span<const Time> times) {
  std::multimap<double, Change> winners;
  for (std::size_t n = 0; n < running_.size(); ++n) {
    if (beats(times[n + 1], times[0])) winners.emplace(times[n + 1].ms, running_[n]);
  }
  if (winners.empty()) return;
  winners.extract(winners.begin()).mapped()(best_);
  // The others may add to its gain.
  for (auto& [ms, change] : winners) waiting_.push_front(std::move(change));
}

}  // namespace halogen
