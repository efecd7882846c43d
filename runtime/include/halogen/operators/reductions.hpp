// Sums, extremes and norms. Each folds in a fixed order that leaves much to do in parallel: along
// j, then k, then i.
#pragma once

#include <limits>

#include "halogen/operators/columns.hpp"
#include "halogen/operators/rewrites.hpp"

namespace halogen {
namespace detail {

/// Folds expanded values along one axis, from its lower end.
template <int Axis, class X, class T, class Step>
auto fold_along(const X& values, T start, const Step& step) {
  constexpr unsigned kRest = kWithoutAxis<X::kMask, Axis>;
  const Box box = bounds_of<X::kMask>(values.shape);
  const auto& term = values.node.read;
  if constexpr (kRest == 0) {
    T total = start;
    for (const int n : box[Axis])
      total = step(total, static_cast<T>(placed_at<Axis>(term, n, 0, 0, 0)));
    return operand(total);
  } else {
    const TemporaryIn<T, kRest> partial(box);
    auto totals = of_temporary(partial);
    const auto& total = totals.node.read;
    for_each_in<kRest>(box, [&](int i, int j, int k) { total(i, j, k) = start; });
    for (const int n : box[Axis])
      for_each_at<Axis, X::kMask>(
          box, n, [&](const auto& at) { at(total) = step(at(total), static_cast<T>(at(term))); });
    return totals;
  }
}

/// A single axis is read as rows of this many lanes, which are folded first.
constexpr int kFoldedRow = 2048;

template <class X, class T, class Step>
auto fold_rows(const X& values, T start, const Step& step) {
  constexpr int kAxis = X::kMask / 2;
  const Range all = bounds_of<X::kMask>(values.shape)[kAxis];
  const int rows = all.size() / kFoldedRow;
  const Temporary<T, I> partial(Box{std::min(all.size(), int{kFoldedRow})});
  const auto add = [&](int row, int lane) {
    const int n = all.lo + row * kFoldedRow + lane;
    partial(lane) =
        step(partial(lane), static_cast<T>(placed_at<kAxis>(values.node.read, n, 0, 0, 0)));
  };
  for (const int lane : partial.box().i) partial(lane) = start;
  for (const int row : Range(rows)) {
    for (const int lane : Range(kFoldedRow)) add(row, lane);
  }
  for (const int lane : Range(all.size() - rows * kFoldedRow)) add(rows, lane);
  return of_temporary(partial);
}

template <unsigned Folded, class X, class T, class Step>
auto fold_axes(const X& values, T start, const Step& step) {
  constexpr unsigned kLeft = Folded & X::kMask;
  if constexpr (kLeft == 0) {
    return values;
  } else {
    constexpr int kNext = kHasAxis<kLeft, 1> ? 1 : (kHasAxis<kLeft, 2> ? 2 : 0);
    return fold_axes<Folded>(fold_along<kNext>(values, start, step), start, step);
  }
}

template <class X, class... Axes>
constexpr unsigned kFolded = sizeof...(Axes) > 0 ? kMaskOf<Axes...> : Operand<X>::kMask;

/// A number if no axis is left, and otherwise an expression.
template <class... Axes, class X, class T, class Step>
auto fold(const X& x, T start, const Step& step) {
  constexpr unsigned kMask = X::kMask;
  constexpr unsigned kAlong = kFolded<X, Axes...>;
  static_assert((kAlong & ~kMask) == 0, "the operand lacks that axis");
  if constexpr (kAlong != kMask) {
    const Shape rest{x.shape.box,
                     {x.shape.is_bounded[0] && !kHasAxis<kAlong, 0>,
                      x.shape.is_bounded[1] && !kHasAxis<kAlong, 1>,
                      x.shape.is_bounded[2] && !kHasAxis<kAlong, 2>}};
    return call<(kMask & ~kAlong)>(
        rest, [x, start, step] { return fold_axes<kAlong>(evaluate(x), start, step); });
  } else if constexpr (kMask == 1 || kMask == 2 || kMask == 4) {
    return fold_axes<1>(fold_rows(evaluate(x), start, step), start, step).node.read(0, 0, 0);
  } else {
    return static_cast<T>(fold_axes<kMask>(evaluate(x), start, step).node.read(0, 0, 0));
  }
}

struct Addition {
  template <class T>
  T operator()(T total, T term) const {
    return total + term;
  }
};

/// A NaN wins.
template <bool Greatest>
struct Extreme {
  template <class T>
  T operator()(T best, T term) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(term)) return term;
    }
    return (Greatest ? best < term : term < best) ? term : best;
  }
};

/// The sum of all elements, in the type `T`.
template <class T, class X>
T total(const X& x);

/// Sums of `int` in a `long` cannot overflow, and so come out the same in any order.
template <class T, class... Xs>
constexpr bool kIsExactSum = std::is_integral_v<T> && ((sizeof(ValueOf<Xs>) <= sizeof(int)) && ...);

/// The sum of a term that repeats along some axes of `whole`.
template <class T, unsigned Mask, class X>
T repeated_total(const X& x, const Box& whole) {
  const auto count = [&](int axis, bool repeats) {
    return static_cast<T>(repeats ? whole[axis].size() : 1);
  };
  constexpr unsigned kRepeated = Mask & ~X::kMask;
  X part = x;
  part.shape = shape_of<X::kMask>(whole);
  return count(0, kHasAxis<kRepeated, 0>) * count(1, kHasAxis<kRepeated, 1>) *
         count(2, kHasAxis<kRepeated, 2>) * total<T>(part);
}

template <class T, class X>
T total(const X& x) {
  [[maybe_unused]] const Box box = bounds_of<X::kMask>(x.shape);
  // Each part is summed in the type of the whole, so that none can overflow or round sooner.
  if constexpr (kIsA<X, Plus>) {
    using Left = decltype(x.node.x);
    using Right = decltype(x.node.y);
    constexpr bool kIsExact = kIsExactSum<T, Left, Right>;
    // It saves work only if a term repeats.
    if constexpr (Left::kMask != Right::kMask && (kIsExact || std::is_floating_point_v<T>)) {
      if (fires<rules::SumOfPlus>(kIsExact)) {
        const T both =
            repeated_total<T, X::kMask>(x.node.x, box) + repeated_total<T, X::kMask>(x.node.y, box);
        return box.empty() ? 0 : both;
      }
    }
  } else if constexpr (kIsA<X, Transpose>) {
    constexpr bool kIsExact = kIsExactSum<T, X>;
    if constexpr (kIsExact || std::is_floating_point_v<T>) {
      auto plain = x.node.x;
      plain.shape = shape_of<decltype(plain)::kMask>({box.j, box.i, box.k});
      if (fires<rules::SumOfTranspose>(kIsExact)) return total<T>(plain);
    }
  } else if constexpr (kIsA<X, Times>) {
    using Left = decltype(x.node.x);
    using Right = decltype(x.node.y);
    constexpr bool kIsExact = kIsExactSum<T, std::conditional_t<Left::kMask == 0, Right, Left>>;
    if constexpr ((Left::kMask == 0) != (Right::kMask == 0) &&
                  (kIsExact || std::is_floating_point_v<T>)) {
      if (fires<rules::SumOfMultiple>(kIsExact)) {
        const T both = repeated_total<T, Left::kMask>(x.node.x, box) *
                       repeated_total<T, Right::kMask>(x.node.y, box);
        return box.empty() ? 0 : both;
      }
    }
  }
  return fold(x, T(), Addition());
}

}  // namespace detail

/// Along `Axes`, or else along all that `x` has. A number if no axis is left.
template <class... Axes, class X, class = detail::IfOperands<X>>
auto sum(const X& x) {
  using T = detail::TotalOf<ValueOf<X>>;
  if constexpr (detail::kFolded<X, Axes...> == Operand<X>::kMask) {
    return detail::total<T>(operand(x));
  } else {
    return detail::fold<Axes...>(operand(x), T(), detail::Addition());
  }
}

template <class... Axes, class X, class = detail::IfOperands<X>>
auto min(const X& x) {
  using Limits = std::numeric_limits<ValueOf<X>>;
  return detail::fold<Axes...>(operand(x),
                               Limits::has_infinity ? Limits::infinity() : Limits::max(),
                               detail::Extreme<false>());
}

template <class... Axes, class X, class = detail::IfOperands<X>>
auto max(const X& x) {
  using Limits = std::numeric_limits<ValueOf<X>>;
  return detail::fold<Axes...>(
      operand(x),
      static_cast<ValueOf<X>>(Limits::has_infinity ? -Limits::infinity() : Limits::lowest()),
      detail::Extreme<true>());
}

template <class... Axes, class X, class Y>
auto dot(const X& x, const Y& y) {
  using T = detail::TotalOf<std::common_type_t<ValueOf<X>, ValueOf<Y>>>;
  return sum<Axes...>(cast<T>(x) * cast<T>(y));
}

template <class... Axes, class X>
auto norm1(const X& x) {
  return sum<Axes...>(halogen::abs(x));
}

template <class... Axes, class X>
auto norm2(const X& x) {
  using std::sqrt;
  using T = std::conditional_t<std::is_floating_point_v<ValueOf<X>>, ValueOf<X>, double>;
  return sqrt(sum<Axes...>(elementwise([](T value) { return value * value; }, x)));
}

template <class... Axes, class X>
auto norm_max(const X& x) {
  const auto sizes = halogen::abs(x);
  return detail::fold<Axes...>(sizes, ValueOf<decltype(sizes)>(), detail::Extreme<true>());
}

}  // namespace halogen
