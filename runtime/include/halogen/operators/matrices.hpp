// Small dense transforms. A matrix is an operand along i and j, with i for its rows.
#pragma once

#include "halogen/operators/reductions.hpp"

namespace halogen {
namespace detail {

[[noreturn]] inline void refuse_mismatch() {
  fail(
      "a matrix's columns must have the indices of the axis that it multiplies; for a trace, of "
      "its rows");
}

inline void require_same(Range a, Range b) {
  if (a.lo != b.lo || a.hi != b.hi) refuse_mismatch();
}

template <class M, class X, class Axis>
struct Product {
  static constexpr int kAxis = Axis::axis;
  using T = TotalOf<std::common_type_t<ValueOf<M>, ValueOf<X>>>;

  M matrix;
  X x;
  Shape shape;

  auto expand() const {
    const Box box = bounds_of<X::kMask>(shape);
    const auto weight = evaluate(matrix).node.read;
    const auto term = evaluate(x).node.read;
    const TemporaryIn<T, X::kMask> product(box);
    auto result = of_temporary(product);
    const auto& total = result.node.read;
    for_each_in<X::kMask>(box, [&](int i, int j, int k) { total(i, j, k) = 0; });
    for (const int n : matrix.shape.box.j) {
      for_each_in<X::kMask>(box, [&](int i, int j, int k) {
        total(i, j, k) += static_cast<T>(weight(kAxis == 0 ? i : (kAxis == 1 ? j : k), n, 0)) *
                          static_cast<T>(placed_at<kAxis>(term, n, i, j, k));
      });
    }
    return result;
  }
};

template <class X>
struct Element<X, std::enable_if_t<kIsA<X, Product>>> {
  static auto at(const X& x, int i, int j, int k) {
    using Node = decltype(x.node);
    using T = typename Node::T;
    if (!fires<rules::ElementOfProduct>(true)) return T(evaluate(x).node.read(i, j, k));
    const auto weight = evaluate(x.node.matrix).node.read;
    const auto term = evaluate(x.node.x).node.read;
    const int row = Node::kAxis == 0 ? i : (Node::kAxis == 1 ? j : k);
    T total = 0;
    for (const int n : x.node.matrix.shape.box.j)
      total += static_cast<T>(weight(row, n, 0)) *
               static_cast<T>(placed_at<Node::kAxis>(term, n, i, j, k));
    return total;
  }
};

}  // namespace detail

/// Applies a matrix along one axis of `x`, such as K for vertical modes. Along I, that is the usual
/// product with a matrix or a vector. Each sum runs in order.
template <class Axis = I, class M, class X>
auto matmul(const M& matrix, const X& x) {
  static_assert(Operand<M>::kMask == 3, "a matrix has the axes I and J");
  static_assert(detail::kHasAxis<Operand<X>::kMask, Axis::axis>, "the operand lacks that axis");
  const Box entries = detail::bounds_of<3>(shape(matrix));
  if (shape(x).is_bounded[Axis::axis]) detail::require_same(entries.j, shape(x).box[Axis::axis]);
  const Shape result = shape(x).template with<Axis>(entries.i);
  return detail::expression<Operand<X>::kMask>(
      result, detail::Product<Operand<M>, Operand<X>, Axis>{operand(matrix), operand(x), result});
}

template <class X>
auto trace(const X& x) {
  static_assert(Operand<X>::kMask == 3, "a matrix has the axes I and J");
  using T = detail::TotalOf<ValueOf<X>>;
  const Box box = detail::bounds_of<3>(shape(x));
  detail::require_same(box.i, box.j);
  if constexpr (detail::kIsA<X, detail::Product>) {
    // A sum folds along j and then along i, which is the order of the products on the diagonal.
    if constexpr (decltype(x.node)::kAxis == 0) {
      if (detail::fires<rules::TraceOfProduct>(true)) {
        auto terms = cast<T>(x.node.matrix) * transpose(cast<T>(x.node.x));
        terms.shape = detail::shape_of<3>({box.i, x.node.matrix.shape.box.j});
        return sum(terms);
      }
    }
  }
  const auto read = evaluate(x).node.read;
  T total = 0;
  for (const int n : box.i) total += read(n, n, 0);
  return total;
}

}  // namespace halogen
