// Differences, averages and reconstructions on a uniform staggered grid. Index n of a face is that
// of the cell above it, so `backward` goes from cells to faces, and `forward` back.
#pragma once

#include "halogen/operators/elementwise.hpp"

namespace halogen {
namespace detail {

/// A component that is zero, and costs nothing.
struct Zero {};

/// `f(at)`, where `at(n)` is the value n points along the axis, from -`below` to `above`.
template <class Axis, class X, class Function>
auto along(const X& x, int below, int above, const Function& f) {
  return pointwise(
      shape(x).template shrunk<Axis>(below, above),
      [f](int i, int j, int k, const auto& read) {
        const int own = Axis::axis == 0 ? i : (Axis::axis == 1 ? j : k);
        return f([&](int n) { return placed_at<Axis::axis>(read, own + n, i, j, k); });
      },
      x);
}

/// `f(at)` on the lower face, where `at(0)` is the cell that the flow comes from, and `at(1)` the
/// one that it goes to. It reads `reach` cells on each side.
template <class Axis, class X, class Flow, class Function>
auto upstream(const X& x, const Flow& flow, int reach, const Function& f) {
  return pointwise(
      shape(x).template shrunk<Axis>(reach, reach - 1) & shape(flow),
      [f](int i, int j, int k, const auto& read, const auto& speed) {
        const int own = Axis::axis == 0 ? i : (Axis::axis == 1 ? j : k);
        const bool rises = speed(i, j, k) > 0;
        return f([&](int n) {
          return rises ? placed_at<Axis::axis>(read, own - 1 + n, i, j, k)
                       : placed_at<Axis::axis>(read, own - n, i, j, k);
        });
      },
      x, flow);
}

/// The type in which an operator weighs values of this one.
template <class T>
using RealOf = std::conditional_t<std::is_floating_point_v<T>, T, double>;

template <class X, class Y>
auto add(const X& x, const Y& y) {
  if constexpr (std::is_same_v<X, Zero>) {
    return y;
  } else if constexpr (std::is_same_v<Y, Zero>) {
    return x;
  } else {
    return x + y;
  }
}

template <class X, class Y>
auto subtract(const X& x, const Y& y) {
  if constexpr (std::is_same_v<Y, Zero>) {
    return x;
  } else if constexpr (std::is_same_v<X, Zero>) {
    return -y;
  } else {
    return x - y;
  }
}

template <class X>
constexpr unsigned kAxesOf = Operand<X>::kMask;
template <>
inline constexpr unsigned kAxesOf<Zero> = 0;

}  // namespace detail

template <class Axis, class X>
auto backward_difference(const X& x) {
  return detail::along<Axis>(x, 1, 0, [](const auto& at) { return at(0) - at(-1); });
}
template <class Axis, class X>
auto forward_difference(const X& x) {
  return detail::along<Axis>(x, 0, 1, [](const auto& at) { return at(1) - at(0); });
}
template <class Axis, class X>
auto centred_difference(const X& x) {
  using Real = detail::RealOf<ValueOf<X>>;
  return detail::along<Axis>(x, 1, 1, [](const auto& at) { return Real(0.5) * (at(1) - at(-1)); });
}
template <class Axis, class X>
auto backward_average(const X& x) {
  using Real = detail::RealOf<ValueOf<X>>;
  return detail::along<Axis>(x, 1, 0, [](const auto& at) { return Real(0.5) * (at(-1) + at(0)); });
}
template <class Axis, class X>
auto forward_average(const X& x) {
  using Real = detail::RealOf<ValueOf<X>>;
  return detail::along<Axis>(x, 0, 1, [](const auto& at) { return Real(0.5) * (at(0) + at(1)); });
}

/// From the means of cells to their lower faces, at order 1, 3 or 5. `flow` lies on those faces.
template <class Axis, int Order = 1, class X, class Flow>
auto upwind(const X& x, const Flow& flow) {
  static_assert(Order == 1 || Order == 3 || Order == 5, "the order is 1, 3 or 5");
  using Real = detail::RealOf<ValueOf<X>>;
  return detail::upstream<Axis>(x, flow, (Order + 1) / 2, [](const auto& at) {
    if constexpr (Order == 1) return at(0);
    if constexpr (Order == 3) return (5 * at(0) + 2 * at(1) - at(-1)) * (Real(1) / 6);
    if constexpr (Order == 5)
      return (2 * at(-2) - 13 * at(-1) + 47 * at(0) + 27 * at(1) - 3 * at(2)) * (Real(1) / 60);
  });
}

/// The same at order 5, without oscillations at jumps, after Jiang and Shu. Differences far below
/// the square root of `epsilon` count as smooth.
template <class Axis, class X, class Flow>
auto weno5(const X& x, const Flow& flow, double epsilon = 1e-6) {
  using Real = detail::RealOf<ValueOf<X>>;
  return detail::upstream<Axis>(x, flow, 3, [floor = static_cast<Real>(epsilon)](const auto& at) {
    const Real a = at(-2);
    const Real b = at(-1);
    const Real c = at(0);
    const Real d = at(1);
    const Real e = at(2);
    const auto weight = [&](Real ideal, Real curvature, Real slope) {
      const Real roughness =
          floor + Real(13) / 12 * (curvature * curvature) + Real(0.25) * (slope * slope);
      return ideal / (roughness * roughness);
    };
    const Real behind = weight(1, a - 2 * b + c, a - 4 * b + 3 * c);
    const Real middle = weight(6, b - 2 * c + d, b - d);
    const Real ahead = weight(3, c - 2 * d + e, 3 * c - 4 * d + e);
    return (behind * (2 * a - 7 * b + 11 * c) + middle * (5 * c + 2 * d - b) +
            ahead * (2 * c + 5 * d - e)) /
           (6 * (behind + middle + ahead));
  });
}

/// The size of a cell.
template <class T>
struct Spacing {
  T x = 1;
  T y = 1;
  T z = 1;
};
template <class T, class... Rest>
Spacing(T, Rest...) -> Spacing<T>;

/// Three operands, each on the lower face across its own axis. The last may be left out.
template <class X, class Y, class Z = detail::Zero>
struct Components {
  X x;
  Y y;
  Z z{};
};

template <class... Xs>
auto components(const Xs&... xs) {
  return Components<Operand<Xs>...>{operand(xs)...};
}

namespace detail {

template <class X, class Y, class Z>
Components<X, Y, Z> bundle(const X& x, const Y& y, const Z& z) {
  return {x, y, z};
}

/// It multiplies by the inverse of the spacing.
template <class Axis, bool Forward, unsigned Among = 7, class X, class T>
auto derivative([[maybe_unused]] const X& x, [[maybe_unused]] T spacing) {
  if constexpr (!kHasAxis<kAxesOf<X> & Among, Axis::axis>) {
    return Zero();
  } else if constexpr (Forward) {
    return forward_difference<Axis>(x) * (1 / static_cast<RealOf<T>>(spacing));
  } else {
    return backward_difference<Axis>(x) * (1 / static_cast<RealOf<T>>(spacing));
  }
}

}  // namespace detail

/// From cells to faces, along `Axes`, or else along all that `x` has.
template <class... Axes, class X, class T>
auto gradient(const X& x, const Spacing<T>& h) {
  constexpr unsigned kAmong = sizeof...(Axes) > 0 ? detail::kMaskOf<Axes...> : 7;
  return detail::bundle(detail::derivative<I, false, kAmong>(x, h.x),
                        detail::derivative<J, false, kAmong>(x, h.y),
                        detail::derivative<K, false, kAmong>(x, h.z));
}

/// From faces to cells.
template <class X, class Y, class Z, class T>
auto divergence(const Components<X, Y, Z>& v, const Spacing<T>& h) {
  using detail::add;
  using detail::derivative;
  return add(add(derivative<I, true>(v.x, h.x), derivative<J, true>(v.y, h.y)),
             derivative<K, true>(v.z, h.z));
}

/// From faces to the lower edges.
template <class X, class Y, class Z, class T>
auto curl(const Components<X, Y, Z>& v, const Spacing<T>& h) {
  using detail::derivative;
  using detail::subtract;
  return detail::bundle(subtract(derivative<J, false>(v.z, h.y), derivative<K, false>(v.y, h.z)),
                        subtract(derivative<K, false>(v.x, h.z), derivative<I, false>(v.z, h.x)),
                        subtract(derivative<I, false>(v.y, h.x), derivative<J, false>(v.x, h.y)));
}

template <class... Axes, class X, class T>
auto laplacian(const X& x, const Spacing<T>& h) {
  return composite([h](const auto& q) { return divergence(gradient<Axes...>(q, h), h); }, x);
}

template <class... Axes, class X, class T>
auto biharmonic(const X& x, const Spacing<T>& h) {
  return composite([h](const auto& q) { return laplacian<Axes...>(laplacian<Axes...>(q, h), h); },
                   x);
}

}  // namespace halogen
