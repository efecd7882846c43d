// Operators that run along an axis in order.
#pragma once

#include "halogen/operators/elementwise.hpp"

namespace halogen {
namespace detail {

/// Sums of integers are long.
template <class T>
using TotalOf = std::conditional_t<std::is_floating_point_v<T>, T, long>;

/// Calls `body(at)` for each point at `position` along the axis. `at(read, n)` is what `read` has n
/// points further on.
template <int Axis, unsigned Mask, class Body>
void for_each_at(const Box& box, int position, const Body& body) {
  for_each_in<kWithoutAxis<Mask, Axis>>(box, [&](int i, int j, int k) {
    body([&](const auto& read, int offset = 0) -> decltype(auto) {
      return placed_at<Axis>(read, position + offset, i, j, k);
    });
  });
}

}  // namespace detail

/// The sums from the lower end of the axis up to and including each point.
template <class Axis = K, class X>
auto cumulative_sum(const X& x) {
  constexpr unsigned kMask = Operand<X>::kMask;
  constexpr int kAxis = Axis::axis;
  static_assert(detail::kHasAxis<kMask, kAxis>, "the operand lacks that axis");
  return detail::call<kMask>(shape(x), [terms = operand(x)] {
    const Box box = detail::bounds_of<kMask>(terms.shape);
    const auto term = evaluate(terms).node.read;
    const detail::TemporaryIn<detail::TotalOf<ValueOf<X>>, kMask> running(box);
    auto sums = detail::of_temporary(running);
    const auto& sum = sums.node.read;
    if (box[kAxis].empty()) return sums;
    detail::for_each_at<kAxis, kMask>(box, box[kAxis].lo,
                                      [&](const auto& at) { at(sum) = at(term); });
    for (const int level : box[kAxis].grow(-1, 0))
      detail::for_each_at<kAxis, kMask>(box, level,
                                        [&](const auto& at) { at(sum) = at(sum, -1) + at(term); });
    return sums;
  });
}

/// Solves `lower x(n - 1) + diagonal x(n) + upper x(n + 1) = right` along the axis, without
/// pivoting. The first `lower` and the last `upper` have no effect.
template <class Axis = K, class A, class B, class C, class D>
auto tridiagonal(const A& lower, const B& diagonal, const C& upper, const D& right) {
  constexpr unsigned kMask =
      Operand<A>::kMask | Operand<B>::kMask | Operand<C>::kMask | Operand<D>::kMask;
  constexpr int kAxis = Axis::axis;
  static_assert(detail::kHasAxis<kMask, kAxis>, "the operands lack that axis");
  using Common = std::common_type_t<ValueOf<A>, ValueOf<B>, ValueOf<C>, ValueOf<D>>;
  using T = std::conditional_t<std::is_floating_point_v<Common>, Common, double>;
  const Shape common = shape(lower) & shape(diagonal) & shape(upper) & shape(right);
  return detail::call<kMask>(common, [common, as = operand(lower), bs = operand(diagonal),
                                      cs = operand(upper), ds = operand(right)] {
    const Box box = detail::bounds_of<kMask>(common);
    const Range levels = box[kAxis];
    const auto a = evaluate(as).node.read;
    const auto b = evaluate(bs).node.read;
    const auto c = evaluate(cs).node.read;
    const auto d = evaluate(ds).node.read;
    const detail::TemporaryIn<T, kMask> ratios(box);
    const detail::TemporaryIn<T, kMask> solution(box);
    auto result = detail::of_temporary(solution);
    const auto ratio = detail::of_temporary(ratios).node.read;
    const auto& x = result.node.read;
    if (levels.empty()) return result;
    detail::for_each_at<kAxis, kMask>(box, levels.lo, [&](const auto& at) {
      const T inverse = T(1) / at(b);
      at(ratio) = at(c) * inverse;
      at(x) = at(d) * inverse;
    });
    for (const int level : levels.grow(-1, 0)) {
      detail::for_each_at<kAxis, kMask>(box, level, [&](const auto& at) {
        const T inverse = 1 / (at(b) - at(a) * at(ratio, -1));
        at(ratio) = at(c) * inverse;
        at(x) = (at(d) - at(a) * at(x, -1)) * inverse;
      });
    }
    for (int level = levels.hi - 2; level >= levels.lo; --level)
      detail::for_each_at<kAxis, kMask>(box, level,
                                        [&](const auto& at) { at(x) -= at(ratio) * at(x, 1); });
    return result;
  });
}

}  // namespace halogen
