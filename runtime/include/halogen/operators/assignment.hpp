#pragma once

#include "halogen/operators/elementwise.hpp"

namespace halogen {

/// Stores `value` in a Field or a slice of one. As in Fortran, all of it is computed before any is
/// stored, so it may read the target anywhere.
template <class Target, class X>
void assign(const Target& target, const X& value) {
  const auto to = operand(target);
  static_assert(detail::kIsKnown<Operand<Target>>, "the target is a Field, or a slice of one");
  constexpr unsigned kMask = Operand<Target>::kMask;
  static_assert((Operand<X>::kMask & ~kMask) == 0, "the target lacks an axis of the value");
  using T = ValueOf<Target>;
  detail::require_within(to.shape, shape(value));
  const Box box = to.shape.box;
  const auto read = evaluate(value).node.read;
  const detail::TemporaryIn<T, kMask> assigned(box);
  const auto held = detail::of_temporary(assigned).node.read;
  detail::for_each_in<kMask>(
      box, [&](int i, int j, int k) { held(i, j, k) = static_cast<T>(read(i, j, k)); });
  detail::for_each_in<kMask>(box,
                             [&](int i, int j, int k) { to.node.read(i, j, k) = held(i, j, k); });
}

}  // namespace halogen
