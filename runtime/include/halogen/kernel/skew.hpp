// How far the edges of a tile must move from one step of a time loop to the next.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "halogen/kernel/boxes.hpp"

namespace halogen::rt {

/// How a group of stages uses one field that the time loop writes.
struct Touch {
  /// The subscripts along one of the field's axes: `range` added to the group's own `axis`, or
  /// `range` alone if that is negative.
  struct Along {
    int axis = -1;
    Range range = 1;
  };

  int field;
  bool writes;
  Along along[3];
};

/// One group of stages in the body of a time loop. The loop is tiled in one space for all groups.
struct Phase {
  /// Along an axis of that space, a group follows its own `axis`. If that is negative, as for a
  /// copy to a boundary, it stands at `position`.
  struct Place {
    int axis = -1;
    int position = 0;
  };

  Box points;
  Place places[3];
  std::initializer_list<Touch> touches;

  Range extent(int space_axis) const {
    const auto [axis, position] = places[space_axis];
    return axis < 0 ? Range{position, position + 1} : points[axis];
  }
};

/// An axis of the space, with positions counted from 0. A folded one counts from the nearer end,
/// so that the two sides of a periodic boundary are neighbours.
struct Ruler {
  Range hull;
  bool folded = false;

  int length() const { return folded ? (hull.size() + 1) / 2 : hull.size(); }

  Range positions_of(Range indices) const {
    const Range up{indices.lo - hull.lo, indices.hi - hull.lo};
    if (!folded) return up;
    const Range down{hull.hi - indices.hi, hull.hi - indices.lo};
    return {std::min(up.lo, down.lo), std::min({up.hi, down.hi, length()})};
  }

  /// Those on the lower side of a fold, or those on the upper.
  Range indices_of(Range positions, bool upper) const {
    const int lo = std::max(positions.lo, 0);
    const int hi = std::min(positions.hi, upper ? hull.size() - length() : length());
    return upper ? Range{hull.hi - hi, hull.hi - lo} : Range{hull.lo + lo, hull.lo + hi};
  }
};

/// How far a run of a phase stays back from a cut: on its lower side, and on its upper.
struct Margin {
  int before = 0;
  int after = 0;
};

namespace detail {

/// Wide, because a subscript that is not known spans every int.
struct Interval {
  long lo;
  long hi;  ///< Inclusive.

  Interval operator&(Interval other) const {
    return {std::max(lo, other.lo), std::min(hi, other.hi)};
  }
  Interval operator+(Interval other) const { return {lo + other.lo, hi + other.hi}; }
  Interval operator-(Interval other) const { return {lo - other.hi, hi - other.lo}; }
  bool empty() const { return hi < lo; }
};

inline Interval interval(Range range) { return {range.lo, range.hi - 1L}; }

inline Interval elements(const Phase& phase, const Touch::Along& along) {
  const Interval range = interval(along.range);
  return along.axis < 0 ? range : range + interval(phase.points[along.axis]);
}

/// The positions of `a` less those of `b`, over the pairs of points that touch one element.
inline Interval distances(const Phase& a, const Touch& first, const Phase& b, const Touch& second,
                          int space_axis, const Ruler& ruler) {
  constexpr Interval kNone{0, -1};
  if (first.field != second.field || !(first.writes || second.writes)) return kNone;
  Interval at_a = interval(a.extent(space_axis));
  Interval at_b = interval(b.extent(space_axis));
  Interval apart = at_a - at_b;
  for (int axis = 0; axis < 3; ++axis) {
    const Touch::Along& x = first.along[axis];
    const Touch::Along& y = second.along[axis];
    const Interval shared = elements(a, x) & elements(b, y);
    if (shared.empty()) return kNone;
    const bool a_follows = x.axis >= 0 && x.axis == a.places[space_axis].axis;
    const bool b_follows = y.axis >= 0 && y.axis == b.places[space_axis].axis;
    if (a_follows) at_a = at_a & (shared - interval(x.range));
    if (b_follows) at_b = at_b & (shared - interval(y.range));
    if (a_follows && b_follows) apart = apart & (interval(y.range) - interval(x.range));
  }
  if (at_a.empty() || at_b.empty() || apart.empty()) return kNone;
  const auto positions = [&](Interval at) {
    return interval(ruler.positions_of({static_cast<int>(at.lo), static_cast<int>(at.hi + 1)}));
  };
  const long farthest = std::max(-apart.lo, apart.hi);
  return (positions(at_a) - positions(at_b)) &
         (ruler.folded ? Interval{-farthest, farthest} : apart);
}

}  // namespace detail

/// The margins of each phase in each of `steps` steps, in order. Within its margins, a run needs
/// only what earlier runs on the same side of the cut have done, and spoils nothing for the other.
inline std::vector<Margin> margins(const std::vector<const Phase*>& phases, int steps,
                                   int space_axis, const Ruler& ruler) {
  const std::size_t count = phases.size();
  std::vector<Margin> all(count * static_cast<std::size_t>(steps));
  struct Dependence {
    std::size_t back;  ///< How many runs earlier.
    detail::Interval distances;
  };
  std::vector<std::vector<Dependence>> dependences(count);
  for (std::size_t later = 0; later < count; ++later) {
    // Margins never shrink from step to step, so one step back is enough.
    for (std::size_t back = 1; back <= count; ++back) {
      const Phase& earlier = *phases[(later + count - back) % count];
      for (const Touch& first : earlier.touches) {
        for (const Touch& second : phases[later]->touches) {
          const detail::Interval apart =
              detail::distances(earlier, first, *phases[later], second, space_axis, ruler);
          if (!apart.empty()) dependences[later].push_back({back, apart});
        }
      }
    }
  }
  for (std::size_t run = 0; run < all.size(); ++run) {
    long before = run < count ? 0 : all[run - count].before;
    long after = run < count ? 0 : all[run - count].after;
    for (const auto& [back, apart] : dependences[run % count]) {
      if (back > run) continue;
      before = std::max(before, all[run - back].before + apart.hi);
      after = std::max(after, all[run - back].after - apart.lo);
    }
    // A margin this wide rules tiles out, and must not overflow.
    constexpr long kWidest = 1 << 28;
    all[run] = {static_cast<int>(std::min(before, kWidest)),
                static_cast<int>(std::min(after, kWidest))};
  }
  return all;
}

}  // namespace halogen::rt
