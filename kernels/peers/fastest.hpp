#pragma once

#include <algorithm>
#include <chrono>
#include <halogen/halogen.hpp>
#include <map>

namespace peer {

/// Which of `count` versions is the quickest on this domain. The first call, which the benchmark
/// does not time, finds out with `run(number)`.
template <class Run>
int fastest(halogen::Box domain, int count, const Run& run) {
  using Clock = std::chrono::steady_clock;
  constexpr int kRounds = 5;
  static std::map<long, int> choices;
  const auto [choice, is_new] = choices.try_emplace(domain.size(), 0);
  Clock::duration least = Clock::duration::max();
  for (int trial = 0; is_new && trial < kRounds * count; ++trial) {
    run(trial % count);
    const Clock::time_point start = Clock::now();
    run(trial % count);
    const Clock::duration time = Clock::now() - start;
    if (time < least) choice->second = trial % count;
    least = std::min(least, time);
  }
  return choice->second;
}

}  // namespace peer
