// A call of an operator computes nothing. It stays a node until `assign`, `evaluate` or a reduction
// has tried the rewrites on it, and then expands it.
#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>

#include "halogen/halogen.hpp"
#include "halogen/loops.hpp"

namespace halogen {

/// Where an expression has values. A stage or a number has them everywhere.
struct Shape {
  Box box{1};
  bool is_bounded[3] = {};

  /// Where one that reads from `below` points down to `above` points up has values.
  template <class Axis>
  Shape shrunk(int below, int above) const {
    Shape inner = *this;
    inner.box[Axis::axis] = box[Axis::axis].grow(-below, -above);
    return inner;
  }

  template <class Axis>
  Shape with(Range range, bool has_ends = true) const {
    Shape other = *this;
    other.box[Axis::axis] = range;
    other.is_bounded[Axis::axis] = has_ends;
    return other;
  }
};

/// Where both have values.
inline Shape operator&(Shape a, const Shape& b) {
  const auto meet = [&](int axis) {
    if (!b.is_bounded[axis]) return;
    const Range own = a.is_bounded[axis] ? a.box[axis] : b.box[axis];
    a.box[axis] = {std::max(own.lo, b.box[axis].lo), std::min(own.hi, b.box[axis].hi)};
    a.is_bounded[axis] = true;
  };
  meet(0);
  meet(1);
  meet(2);
  return a;
}

/// Bit n of `Mask` is set if its values vary along axis n.
template <unsigned Mask, class Node>
struct Expression {
  static constexpr unsigned kMask = Mask;

  Shape shape;
  Node node;

  /// One element, with an index for each of its axes. Use `evaluate` first to read many.
  template <class... Indices>
  auto operator()(Indices... indices) const;
};

/// An array that copies of an expression share. To the generator it is a local Array.
template <class T, class... Axes>
class Temporary : public Field<T, Axes...> {
 public:
  explicit Temporary(Box bounds) : array_(std::make_shared<Array<T, Axes...>>(bounds)) {
    Field<T, Axes...>::operator=(*array_);
  }

 private:
  std::shared_ptr<Array<T, Axes...>> array_;
};

namespace detail {

template <class... Axes>
constexpr unsigned kMaskOf = (0U | ... | (1U << Axes::axis));

/// A node that is fully expanded. One that is `Kept` costs no more to read twice than once.
template <class Read, bool Kept>
struct Known {
  static constexpr bool kIsKept = Kept;
  Read read;
};

/// A node that no rewrite looks into.
template <class Definition>
struct Call {
  Definition expand;
};

template <class X, template <class...> class Node>
constexpr bool kIsA = false;
template <unsigned Mask, template <class...> class Node, class... Parts>
inline constexpr bool kIsA<Expression<Mask, Node<Parts...>>, Node> = true;

template <class X>
constexpr bool kIsKnown = false;
template <unsigned Mask, class Read, bool Kept>
inline constexpr bool kIsKnown<Expression<Mask, Known<Read, Kept>>> = true;

template <unsigned Mask, class Node>
Expression<Mask, Node> expression(const Shape& shape, const Node& node) {
  return {shape, node};
}

template <unsigned Mask, bool Kept = false, class Read>
auto known(const Shape& shape, const Read& read) {
  return expression<Mask>(shape, Known<Read, Kept>{read});
}

template <class View>
auto of_field(const View& field, const Shape& shape) {
  return known<View::axes::mask, true>(shape, [field](int i, int j, int k) -> auto& {
    return element_of(field, typename View::axes(), i, j, k);
  });
}

template <unsigned Mask>
Shape shape_of(const Box& box) {
  return {box, {kHasAxis<Mask, 0>, kHasAxis<Mask, 1>, kHasAxis<Mask, 2>}};
}

}  // namespace detail

/// Anything that an operator takes, as an expression.
template <unsigned Mask, class Node>
Expression<Mask, Node> operand(const Expression<Mask, Node>& x) {
  return x;
}
template <class T, class... Axes>
auto operand(const Field<T, Axes...>& field) {
  using View = Field<T, Axes...>;
  return detail::of_field(View(field), detail::shape_of<View::axes::mask>(field.box()));
}
template <class Function, class... Indices>
auto operand(const Stage<Function, Indices...>& values) {
  constexpr int kRank = sizeof...(Indices);
  return detail::known<(1U << kRank) - 1, true>(
      {}, [values](int i, [[maybe_unused]] int j, [[maybe_unused]] int k) {
        if constexpr (kRank == 1) return values(i);
        if constexpr (kRank == 2) return values(i, j);
        if constexpr (kRank == 3) return values(i, j, k);
      });
}
template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
auto operand(T number) {
  return detail::known<0, true>({}, [number](int, int, int) { return number; });
}

template <class X>
using Operand = decltype(operand(std::declval<X>()));

/// Expands an expression, and each call that this produces. The result is cheap to index.
template <class X>
auto evaluate(const X& x) {
  if constexpr (!std::is_same_v<X, Operand<X>>) {
    return operand(x);
  } else if constexpr (detail::kIsKnown<X>) {
    return x;
  } else {
    return detail::expression<X::kMask>(x.shape, evaluate(x.node.expand()).node);
  }
}

/// The type of an operand's elements.
template <class X>
using ValueOf = std::decay_t<decltype(evaluate(std::declval<X>()).node.read(0, 0, 0))>;

namespace detail {

/// As `evaluate`, with a stage that the generator may keep.
template <class X>
auto keep(const X& x) {
  auto values = evaluate(x);
  const auto read = values.node.read;
  constexpr unsigned kMask = Operand<X>::kMask;
  if constexpr (decltype(values.node)::kIsKept || !kHasAxis<kMask, 0>) {
    return values;
  } else if constexpr (kMask == 1) {
    const auto kept = stage([read](int i) { return read(i, 0, 0); });
    return expression<kMask>(values.shape, operand(kept).node);
  } else if constexpr (kMask == 3) {
    const auto kept = stage([read](int i, int j) { return read(i, j, 0); });
    return expression<kMask>(values.shape, operand(kept).node);
  } else {
    const auto kept = stage([read](int i, int j, int k) { return read(i, j, k); });
    return expression<kMask>(values.shape, operand(kept).node);
  }
}

template <unsigned Mask, class Definition>
auto call(const Shape& shape, const Definition& definition) {
  return expression<Mask>(shape, Call<Definition>{definition});
}

template <unsigned Mask, class Function, class... Reads>
auto with_reads(const Function& f, const Reads&... reads) {
  return known<Mask>({}, [f, reads...](int i, int j, int k) { return f(i, j, k, reads...); });
}

template <class Function, class... Xs>
auto point_by_point(const Function& f, const Xs&... xs) {
  return [f, xs...] { return with_reads<(0U | ... | Xs::kMask)>(f, keep(xs).node.read...); };
}

/// It has the type and the shape of `x` once that is expanded, and costs nothing.
template <class X>
auto stand_in(const X& x) {
  return known<X::kMask>(x.shape, [](int, int, int) { return ValueOf<X>(); });
}

template <class Function, class... Xs>
auto composed(const Function& f, const Xs&... xs) {
  const auto sketch = f(stand_in(xs)...);
  return call<decltype(sketch)::kMask>(sketch.shape, [f, xs...] { return f(keep(xs)...); });
}

[[noreturn]] inline void refuse_unbounded() {
  fail("an operator needs the bounds of a stage or a number; give it a slice");
}

/// The box over which an operator has to loop.
template <unsigned Mask>
Box bounds_of(const Shape& shape) {
  if ((kHasAxis<Mask, 0> && !shape.is_bounded[0]) || (kHasAxis<Mask, 1> && !shape.is_bounded[1]) ||
      (kHasAxis<Mask, 2> && !shape.is_bounded[2]))
    refuse_unbounded();
  return {kHasAxis<Mask, 0> ? shape.box.i : Range(1), kHasAxis<Mask, 1> ? shape.box.j : Range(1),
          kHasAxis<Mask, 2> ? shape.box.k : Range(1)};
}

template <class T, unsigned Mask, int Next = 0, class... Axes>
auto temporary_type() {
  if constexpr (Next == 3) {
    return static_cast<Temporary<T, Axes...>*>(nullptr);
  } else if constexpr (kHasAxis<Mask, Next>) {
    using Axis = std::conditional_t<Next == 0, I, std::conditional_t<Next == 1, J, K>>;
    return temporary_type<T, Mask, Next + 1, Axes..., Axis>();
  } else {
    return temporary_type<T, Mask, Next + 1, Axes...>();
  }
}

template <class T, unsigned Mask>
using TemporaryIn = std::remove_pointer_t<decltype(temporary_type<T, Mask>())>;

/// Its elements can be written.
template <class View>
auto of_temporary(const View& array) {
  return of_field(array, shape_of<View::axes::mask>(array.box()));
}

}  // namespace detail

/// Defines an operator point by point: `f(i, j, k, reads...)`, where each read takes (i, j, k).
/// `shape` says where it has values.
template <class Function, class... Xs>
auto pointwise(const Shape& shape, const Function& f, const Xs&... xs) {
  return detail::call<(0U | ... | Operand<Xs>::kMask)>(shape,
                                                       detail::point_by_point(f, operand(xs)...));
}

/// Defines an operator by others: `f(operands...)`. However often that uses an operand, it is
/// expanded once.
template <class Function, class... Xs>
auto composite(const Function& f, const Xs&... xs) {
  return detail::composed(f, operand(xs)...);
}

template <class X>
Shape shape(const X& x) {
  return operand(x).shape;
}

namespace detail {

/// The rewrites of this call specialise it.
template <class X, class = void>
struct Element {
  static auto at(const X& x, int i, int j, int k) { return evaluate(x).node.read(i, j, k); }
};

}  // namespace detail

template <unsigned Mask, class Node>
template <class... Indices>
auto Expression<Mask, Node>::operator()(Indices... indices) const {
  constexpr int kAlongI = detail::kHasAxis<Mask, 0>;
  constexpr int kBeforeK = kAlongI + detail::kHasAxis<Mask, 1>;
  static_assert(sizeof...(Indices) == kBeforeK + detail::kHasAxis<Mask, 2>,
                "an expression takes one index for each axis");
  const int all[] = {indices..., 0};
  return detail::Element<Expression>::at(*this, all[0], all[kAlongI], all[kBeforeK]);
}

}  // namespace halogen
