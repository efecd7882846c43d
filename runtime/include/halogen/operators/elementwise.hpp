// Operators that pair elements by their indices, and those that only move or bound them.
#pragma once

#include <cmath>
#include <cstdlib>

#include "halogen/operators/expression.hpp"

namespace halogen {
namespace detail {

/// Numbers alone are left to C++.
template <class... Xs>
using IfOperands =
    std::enable_if_t<(!std::is_arithmetic_v<Xs> || ...), std::void_t<Operand<Xs>...>>;

template <class Function, class... Xs>
auto apply(const Function& f, const Xs&... xs) {
  return with_reads<(0U | ... | Xs::kMask)>(
      [f](int i, int j, int k, const auto&... reads) { return f(reads(i, j, k)...); },
      evaluate(xs).node.read...);
}

template <class Function, class... Xs>
auto call_on_elements(const Function& f, const Xs&... xs) {
  return call<(0U | ... | Xs::kMask)>((Shape() & ... & xs.shape),
                                      [f, xs...] { return detail::apply(f, xs...); });
}

template <class X, class Y>
struct Plus {
  X x;
  Y y;
  auto expand() const {
    return detail::apply([](auto a, auto b) { return a + b; }, x, y);
  }
};

template <class X, class Y>
struct Times {
  X x;
  Y y;
  auto expand() const {
    return detail::apply([](auto a, auto b) { return a * b; }, x, y);
  }
};

template <template <class, class> class Node, class X, class Y>
auto combine(const X& x, const Y& y) {
  return expression<X::kMask | Y::kMask>(x.shape & y.shape, Node<X, Y>{x, y});
}

template <unsigned Mask>
constexpr unsigned kTransposed = (Mask & 4U) | (Mask & 1U) << 1 | (Mask >> 1 & 1U);

template <class X>
struct Transpose {
  X x;
  auto expand() const {
    const auto read = evaluate(x).node.read;
    return known<kTransposed<X::kMask>>({}, [read](int i, int j, int k) { return read(j, i, k); });
  }
};

[[noreturn]] inline void refuse_uncovered() {
  fail(
      "a slice or an assignment reaches past the values of its operand; operands keep their "
      "indices, so use `shift` to move one");
}

inline void require_within(const Shape& inner, const Shape& outer) {
  const auto passes = [&](int axis) {
    const Range own = inner.box[axis];
    return inner.is_bounded[axis] && outer.is_bounded[axis] &&
           (own.lo < outer.box[axis].lo || outer.box[axis].hi < own.hi);
  };
  const auto is_empty = [&](int axis) { return inner.is_bounded[axis] && inner.box[axis].empty(); };
  if (!is_empty(0) && !is_empty(1) && !is_empty(2) && (passes(0) || passes(1) || passes(2)))
    refuse_uncovered();
}

}  // namespace detail

/// `f` of the operands' elements.
template <class Function, class... Xs, class = detail::IfOperands<Xs...>>
auto elementwise(const Function& f, const Xs&... xs) {
  return detail::call_on_elements(f, operand(xs)...);
}

template <class X, class Y, class = detail::IfOperands<X, Y>>
auto operator+(const X& x, const Y& y) {
  return detail::combine<detail::Plus>(operand(x), operand(y));
}
template <class X, class Y, class = detail::IfOperands<X, Y>>
auto operator*(const X& x, const Y& y) {
  return detail::combine<detail::Times>(operand(x), operand(y));
}
template <class X, class Y, class = detail::IfOperands<X, Y>>
auto operator-(const X& x, const Y& y) {
  return elementwise([](auto a, auto b) { return a - b; }, x, y);
}
template <class X, class Y, class = detail::IfOperands<X, Y>>
auto operator/(const X& x, const Y& y) {
  return elementwise([](auto a, auto b) { return a / b; }, x, y);
}
template <class X, class = detail::IfOperands<X>>
auto operator-(const X& x) {
  return elementwise([](auto a) { return -a; }, x);
}
template <class X, class = detail::IfOperands<X>>
auto abs(const X& x) {
  return elementwise([](auto a) { return std::abs(a); }, x);
}
template <class X, class = detail::IfOperands<X>>
auto sqrt(const X& x) {
  return elementwise([](auto a) { return std::sqrt(a); }, x);
}
template <class T, class X>
auto cast(const X& x) {
  return elementwise([](auto a) { return static_cast<T>(a); }, operand(x));
}

/// The part in `box`, with the same indices. A slice of a Field can be assigned to.
template <class X>
auto slice(const X& x, const Box& box) {
  Operand<X> part = operand(x);
  const Shape bounds = detail::shape_of<Operand<X>::kMask>(box);
  detail::require_within(bounds, part.shape);
  part.shape = bounds;
  return part;
}

/// Its element at n is that of `x` at n + `offset`.
template <class Axis, class X>
auto shift(const X& x, int offset) {
  return pointwise(
      shape(x).template shrunk<Axis>(-offset, offset),
      [offset](int i, int j, int k, const auto& read) {
        constexpr int kAxis = Axis::axis;
        return read(i + (kAxis == 0 ? offset : 0), j + (kAxis == 1 ? offset : 0),
                    k + (kAxis == 2 ? offset : 0));
      },
      x);
}

/// Swaps i and j.
template <class X>
auto transpose(const X& x) {
  const Shape own = shape(x);
  return detail::expression<detail::kTransposed<Operand<X>::kMask>>(
      own.with<I>(own.box.j, own.is_bounded[1]).template with<J>(own.box.i, own.is_bounded[0]),
      detail::Transpose<Operand<X>>{operand(x)});
}

}  // namespace halogen
