// The box arithmetic of generated code. An empty box has no position: it stays empty when it is
// widened, and adds nothing to a hull.
#pragma once

#include <algorithm>
#include <climits>
#include <initializer_list>
#include <string>

#include "halogen/box.hpp"

namespace halogen::rt {

/// The lowest and highest offset of a set of reads along one axis.
struct Reach {
  int lowest = 0;
  int highest = 0;
};

/// For a bound that was computed in 64 bits.
constexpr int saturate(long bound) {
  return static_cast<int>(std::clamp<long>(bound, INT_MIN, INT_MAX));
}

constexpr Box box_if(bool condition, const Box& box) { return condition ? box : Box{}; }

/// The points that are read from `box` at these offsets.
constexpr Box reach(const Box& box, Reach i, Reach j = {}, Reach k = {}) {
  return box_if(!box.empty(), {box.i.grow(-i.lowest, i.highest), box.j.grow(-j.lowest, j.highest),
                               box.k.grow(-k.lowest, k.highest)});
}

constexpr Box hull(const Box& a, const Box& b) {
  const auto around = [](Range x, Range y) {
    return Range{std::min(x.lo, y.lo), std::max(x.hi, y.hi)};
  };
  if (a.empty() || b.empty()) return b.empty() ? box_if(!a.empty(), a) : b;
  return {around(a.i, b.i), around(a.j, b.j), around(a.k, b.k)};
}

constexpr Box hull(std::initializer_list<Box> boxes) {
  Box all;
  for (const Box& box : boxes) all = hull(all, box);
  return all;
}

HALOGEN_HOST_DEVICE constexpr Range hull_of_ranges(std::initializer_list<Range> ranges) {
  Range all{0, 0};
  for (const Range& range : ranges) {
    if (!range.empty())
      all = all.empty() ? range : Range{std::min(all.lo, range.lo), std::max(all.hi, range.hi)};
  }
  return all;
}

/// Gives the axes from `count` on the single index 0.
constexpr Box first_axes(Box box, int count) {
  const bool has_points = !box.empty();
  for (int axis = count; axis < 3; ++axis) box[axis] = 1;
  return box_if(has_points, box);
}

constexpr Range overlap_of(Range a, Range b) {
  return {std::max(a.lo, b.lo), std::min(a.hi, b.hi)};
}

constexpr Box intersection(const Box& a, const Box& b) {
  return {overlap_of(a.i, b.i), overlap_of(a.j, b.j), overlap_of(a.k, b.k)};
}

constexpr bool covers(Range outer, Range inner) {
  return outer.lo <= inner.lo && inner.hi <= outer.hi;
}

constexpr bool covers(const Box& outer, const Box& inner) {
  return inner.empty() ||
         (covers(outer.i, inner.i) && covers(outer.j, inner.j) && covers(outer.k, inner.k));
}

constexpr Range rows_at(const Box& box, int k) {
  return box.k.contains(k) && !box.i.empty() ? box.j : Range{0, 0};
}

constexpr bool contains(const Box& box, int i, int j, int k) {
  return box.i.contains(i) && box.j.contains(j) && box.k.contains(k);
}

template <class Flag>
bool any_of(const Box& points, const Flag& flag) {
  bool any = false;
  for_each(points, [&](int i, int j, int k) { any |= flag(i, j, k); });
  return any;
}

inline std::string describe(Range range, int axis) {
  return std::to_string(range.lo) + " <= " + "ijk"[axis] + " < " + std::to_string(range.hi);
}

}  // namespace halogen::rt
