#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace halogen {

namespace detail {

/// A vector that grows at either end to hold whichever index is asked for.
template <class T>
class Line {
 public:
  T& operator[](std::ptrdiff_t index) {
    const auto size = static_cast<std::ptrdiff_t>(cells_.size());
    if (size == 0) first_ = index;
    if (index < first_) {
      const std::ptrdiff_t extra = std::max(first_ - index, size / 2);
      std::vector<T> grown(static_cast<std::size_t>(size + extra));
      std::move(cells_.begin(), cells_.end(), grown.begin() + extra);
      cells_ = std::move(grown);
      first_ -= extra;
    } else if (index >= first_ + size) {
      cells_.resize(static_cast<std::size_t>(index - first_ + 1));
    }
    return cells_[static_cast<std::size_t>(index - first_)];
  }

 private:
  std::vector<T> cells_;
  std::ptrdiff_t first_ = 0;
};

}  // namespace detail

/// A pure function of one to three indices. In a plain build it remembers each value, in a cache
/// that its copies share, so one stage must not be called from several threads at once.
template <class Function, class... Indices>
class Stage {
 public:
  using Result = std::decay_t<std::invoke_result_t<const Function&, Indices...>>;

  explicit Stage(Function function) : state_(new State{std::move(function), {}}) {}

  Result operator()(Indices... indices) const {
    const int point[3] = {indices...};
    std::optional<Result>& value = state_->cache[point[2]][point[1]][point[0]];
    if (!value) value.emplace(state_->function(indices...));
    return *value;
  }

 private:
  struct State {
    const Function function;
    detail::Line<detail::Line<detail::Line<std::optional<Result>>>> cache;
  };
  std::shared_ptr<State> state_;
};

/// Names a producer, which is computed wherever it is read. The fields and scalars that it reads
/// must not change between here and its last use.
template <class Function>
auto stage(Function function) {
  if constexpr (std::is_invocable_v<const Function&, int, int, int>) {
    return Stage<Function, int, int, int>(std::move(function));
  } else if constexpr (std::is_invocable_v<const Function&, int, int>) {
    return Stage<Function, int, int>(std::move(function));
  } else {
    static_assert(std::is_invocable_v<const Function&, int>,
                  "a stage takes one, two or three int indices, and is not mutable");
    return Stage<Function, int>(std::move(function));
  }
}

}  // namespace halogen
