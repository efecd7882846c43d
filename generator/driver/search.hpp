// The order in which `tune` tries choices for one function.
#pragma once

#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "generator/driver/generation.hpp"

namespace halogen {

using Change = std::function<void(Choices&)>;

/// Single changes to a function's choices that could matter, the most promising first.
std::vector<Change> changes_for(const LoweredFunction& function, const Target& target);

struct Time {
  double ms;
  double spread;  ///< As a share of that.
};

/// Whether `challenger` wins by more than chance would give it.
bool beats(Time challenger, Time holder);

/// A greedy search: it keeps the best choices so far, and tries each change on top of them.
class Search {
 public:
  explicit Search(const std::vector<Change>& changes) : waiting_(changes.begin(), changes.end()) {}

  const Choices& best() const { return best_; }
  std::size_t waiting() const { return waiting_.size(); }

  /// The best so far, and then up to `most` challengers.
  std::vector<Choices> next(std::size_t most);
  /// Takes the times of what `next` returned.
  void record(std::span<const Time> times);

 private:
  Choices best_;
  std::deque<Change> waiting_;
  std::vector<Change> running_;
  std::vector<Choices> tried_;
};

}  // namespace halogen
