// Loops over some axes of a box, with none at all for the others.
#pragma once

#include "halogen/box.hpp"

namespace halogen::detail {

/// A mask has bit n set for axis n.
template <unsigned Mask, int Axis>
constexpr bool kHasAxis = (Mask >> Axis & 1U) != 0;

template <unsigned Mask, int Axis>
constexpr unsigned kWithoutAxis = Mask & ~(1U << Axis);

/// As for_each. The indices of the other axes are 0.
template <unsigned Mask, class Body>
void for_each_in(const Box& box, const Body& body) {
  const auto row = [&](int j, int k) {
    if constexpr (kHasAxis<Mask, 0>) {
      for (const int i : box.i) body(i, j, k);
    } else {
      body(0, j, k);
    }
  };
  const auto plane = [&](int k) {
    if constexpr (kHasAxis<Mask, 1>) {
      for (const int j : box.j) row(j, k);
    } else {
      row(0, k);
    }
  };
  if constexpr (kHasAxis<Mask, 2>) {
    for (const int k : box.k) plane(k);
  } else {
    plane(0);
  }
}

/// The element at (i, j, k) of a field that may have fewer axes.
template <class View, template <class...> class List, class... Axes>
auto& element_of(const View& field, List<Axes...> /*axes*/, [[maybe_unused]] int i,
                 [[maybe_unused]] int j, [[maybe_unused]] int k) {
  return field((Axes::axis == 0 ? i : (Axes::axis == 1 ? j : k))...);
}

/// `values(i, j, k)`, with `position` for the index along `Axis`.
template <int Axis, class Values>
decltype(auto) placed_at(const Values& values, int position, int i, int j, int k) {
  return values(Axis == 0 ? position : i, Axis == 1 ? position : j, Axis == 2 ? position : k);
}

}  // namespace halogen::detail
