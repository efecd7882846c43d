// Boundary conditions. They are ordinary loops, which the generator lifts like any others.
#pragma once

#include "halogen/errors.hpp"
#include "halogen/field.hpp"
#include "halogen/loops.hpp"

namespace halogen {

/// What lies beyond one end of an axis. The default leaves the halo as it is.
struct Boundary {
  enum Kind { kUntouched, kPeriodic, kMirror, kFixed, kZeroGradient };

  Kind kind = kUntouched;
  double value = 0;
  bool negates = false;
  bool is_on_points = false;

  /// With the other sign, as for the wind across a wall.
  constexpr Boundary negated() const { return {kind, value, !negates, is_on_points}; }
  /// For a staggered field: the mirror stands on the last point, and not half a cell beyond it.
  constexpr Boundary on_points() const { return {kind, value, negates, true}; }
};

constexpr Boundary periodic() { return {Boundary::kPeriodic}; }
constexpr Boundary mirror() { return {Boundary::kMirror}; }
constexpr Boundary fixed(double value) { return {Boundary::kFixed, value}; }
constexpr Boundary zero_gradient() { return {Boundary::kZeroGradient}; }

/// The conditions at the two ends of an axis.
struct Ends {
  Boundary low;
  Boundary high;

  constexpr Ends() = default;
  constexpr Ends(Boundary both) : low(both), high(both) {}
  constexpr Ends(Boundary below, Boundary above) : low(below), high(above) {}
};

namespace detail {

[[noreturn]] inline void refuse_narrow_mirror() {
  fail("fill_halo: the domain is narrower than the halo that mirrors it");
}

/// Fills the layers up to `Layer` beyond `last`, the end of the axis, in the direction `Outward`.
/// Inner layers come first, so a periodic halo may be wider than its domain.
template <int Axis, int Layer, int Outward, class View>
void fill_end(const View& field, const Box& box, int last, const Boundary& boundary) {
  using T = typename View::value_type;
  if constexpr (Layer > 1) fill_end<Axis, Layer - 1, Outward>(field, box, last, boundary);
  const auto element = [&](int i, int j, int k) -> T& {
    return element_of(field, typename View::axes(), i, j, k);
  };
  const auto at = [&](int position, int i, int j, int k) -> T& {
    return placed_at<Axis>(element, position, i, j, k);
  };
  const auto fill = [&](const auto& value) {
    const auto each = [&](const auto& signed_value) {
      for_each_in<kWithoutAxis<View::axes::mask, Axis>>(box, [&](int i, int j, int k) {
        at(last + Outward * Layer, i, j, k) = signed_value(i, j, k);
      });
    };
    // Outside the loops, so that each is a plain copy even if the choice is made at run time.
    if (!boundary.negates) return each(value);
    each([&](int i, int j, int k) { return static_cast<T>(-value(i, j, k)); });
  };
  const auto copy = [&](int from) { fill([&](int i, int j, int k) { return at(from, i, j, k); }); };
  const Range& all = box[Axis];
  if (boundary.kind == Boundary::kPeriodic) {
    copy((Outward > 0 ? all.lo - 1 : all.hi) + Outward * Layer);
  } else if (boundary.kind == Boundary::kMirror) {
    const int depth = boundary.is_on_points ? Layer : Layer - 1;
    if (all.lo + depth >= all.hi) refuse_narrow_mirror();
    copy(last - Outward * depth);
  } else if (boundary.kind == Boundary::kZeroGradient) {
    copy(last);
  } else if (boundary.kind == Boundary::kFixed) {
    fill([&](int, int, int) { return static_cast<T>(boundary.value); });
  }
}

/// Grows `box` by what it has filled.
template <int Axis, int Width, class View>
void fill_ends(const View& field, Box& box, const Ends& ends) {
  if constexpr (kHasAxis<View::axes::mask, Axis>) {
    fill_end<Axis, Width, -1>(field, box, box[Axis].lo, ends.low);
    fill_end<Axis, Width, 1>(field, box, box[Axis].hi - 1, ends.high);
    box[Axis] = box[Axis].grow(ends.low.kind == Boundary::kUntouched ? 0 : Width,
                               ends.high.kind == Boundary::kUntouched ? 0 : Width);
  }
}

}  // namespace detail

/// Fills `Width` layers around `domain`: along i, then j, then k. Each axis covers the layers of
/// those before it, so edges and corners are filled too.
template <int Width, class T, class... Axes>
void fill_halo(Field<T, Axes...> field, Box domain, Ends along_i, Ends along_j = {},
               Ends along_k = {}) {
  static_assert(Width > 0, "a halo has at least one layer");
  if (domain.empty()) return;
  detail::fill_ends<0, Width>(field, domain, along_i);
  detail::fill_ends<1, Width>(field, domain, along_j);
  detail::fill_ends<2, Width>(field, domain, along_k);
}

}  // namespace halogen
