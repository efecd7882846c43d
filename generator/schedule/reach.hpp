#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <utility>

namespace halogen {

/// The lowest and highest offset along each of i, j and k.
using Reach = std::array<std::pair<int, int>, 3>;

constexpr Reach kNoReach = {{{INT_MAX, INT_MIN}, {INT_MAX, INT_MIN}, {INT_MAX, INT_MIN}}};

constexpr void widen(Reach& reach, const Reach& other) {
  for (int axis = 0; axis < 3; ++axis) {
    reach[axis] = {std::min(reach[axis].first, other[axis].first),
                   std::max(reach[axis].second, other[axis].second)};
  }
}

constexpr Reach shifted(Reach reach, const Reach& by) {
  for (int axis = 0; axis < 3; ++axis) {
    reach[axis] = {reach[axis].first + by[axis].first, reach[axis].second + by[axis].second};
  }
  return reach;
}

constexpr int span(const Reach& reach, int axis) { return reach[axis].second - reach[axis].first; }

}  // namespace halogen
