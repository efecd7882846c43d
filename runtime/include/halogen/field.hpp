#pragma once

#include <cstddef>
#include <type_traits>

#include "halogen/box.hpp"

namespace halogen {

struct I {
  static constexpr int axis = 0;
};
struct J {
  static constexpr int axis = 1;
};
struct K {
  static constexpr int axis = 2;
};

/// The distance between neighbours along each axis, in elements. It may be negative or zero.
struct Strides {
  std::ptrdiff_t i = 0;
  std::ptrdiff_t j = 0;
  std::ptrdiff_t k = 0;

  HALOGEN_HOST_DEVICE constexpr std::ptrdiff_t operator[](int axis) const {
    return axis == 0 ? i : (axis == 1 ? j : k);
  }
};

/// Where a field's points lie, counted from the point at the lower corner of `box`.
struct Layout {
  Box box;
  Strides strides;

  constexpr std::ptrdiff_t offset(int i, int j, int k) const {
    return (std::ptrdiff_t{i} - box.i.lo) * strides.i + (std::ptrdiff_t{j} - box.j.lo) * strides.j +
           (std::ptrdiff_t{k} - box.k.lo) * strides.k;
  }
};

namespace detail {

template <class... Axes>
struct AxisList {
  static constexpr unsigned mask = ((1U << Axes::axis) | ...);
  static_assert(mask == ((1U << Axes::axis) + ...), "a field names each of its axes once");

  /// Gives the axes that the field lacks the single index 0.
  static constexpr Box project(Box box) {
    for (int axis = 0; axis < 3; ++axis) {
      if ((mask >> axis & 1U) == 0) box[axis] = 1;
    }
    return box;
  }

  template <class... Indices>
  static constexpr std::ptrdiff_t offset(const Layout& layout, Indices... indices) {
    static_assert(sizeof...(Indices) == sizeof...(Axes), "a field takes one index for each axis");
    static_assert((std::is_integral_v<Indices> && ...), "indices are integers");
    return (((static_cast<int>(indices) - layout.box[Axes::axis].lo) * layout.strides[Axes::axis]) +
            ...);
  }
};

template <class... Axes>
using AxesOrDefault =
    std::conditional_t<sizeof...(Axes) == 0, AxisList<I, J, K>, AxisList<Axes...>>;

}  // namespace detail

/// A view of values on a box. It owns nothing and is cheap to copy.
template <class T, class... Axes>
class Field {
 public:
  using value_type = T;
  using axes = detail::AxesOrDefault<Axes...>;

  constexpr Field() = default;

  /// `first` points to the value at the lower corner of `box`.
  constexpr Field(T* first, Box box, Strides strides)
      : first_(first), layout_{axes::project(box), strides} {}

  /// Wraps dense storage with i fastest, as in Fortran.
  constexpr Field(T* first, Box box) : Field(first, box, dense(axes::project(box))) {}

  template <class U, class... Others,
            class = std::enable_if_t<(std::is_same_v<U, T> || std::is_same_v<const U, T>) &&
                                     std::is_same_v<axes, detail::AxesOrDefault<Others...>>>>
  constexpr Field(const Field<U, Others...>& other)
      : first_(other.data()), layout_(other.layout()) {}

  template <class... Indices>
  constexpr T& operator()(Indices... indices) const {
    return first_[axes::offset(layout_, indices...)];
  }

  constexpr T* data() const { return first_; }
  constexpr Box box() const { return layout_.box; }
  constexpr const Layout& layout() const { return layout_; }

 private:
  static constexpr Strides dense(Box box) {
    return {1, box.i.size(), std::ptrdiff_t{box.i.size()} * box.j.size()};
  }

  T* first_ = nullptr;
  Layout layout_{axes::project({0, 0, 0}), {}};
};

}  // namespace halogen
