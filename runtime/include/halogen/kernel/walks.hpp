// The loops along a row.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "halogen/kernel/lanes.hpp"

namespace halogen::rt {

/// The first and the last vector overlap their neighbours, so that the others are aligned. That is
/// faster than masks, but it needs a whole vector, and a body that does not read what it writes.
template <Run Kind>
struct Overlapping {};
/// The ends are masked, and nothing overlaps.
template <Run Kind>
struct Masked {};
/// For fields that are not contiguous along the row.
struct OneByOne {};

template <class Walk>
constexpr Walk without_overlap(Walk walk) {
  return walk;
}
template <Run Kind>
constexpr Masked<Kind> without_overlap(Overlapping<Kind> /*walk*/) {
  return {};
}

template <class Widest>
constexpr int kLanesOf = kVectorBytes / sizeof(Widest);

/// The last lane of `before`, and then all but the last of `value`.
template <class V, std::size_t... Lane>
inline HALOGEN_ALWAYS_INLINE V shift_in(V before, V value, std::index_sequence<Lane...>) {
#ifdef __clang__
  return __builtin_shufflevector(before, value, (sizeof...(Lane) - 1 + Lane)...);
#else
  return __builtin_shuffle(before, value,
                           Mask<ElementOf<V>, kLanes<V>>{(sizeof...(Lane) - 1 + Lane)...});
#endif
}

/// A value of the vector before, in a loop whose widest type is `Widest`.
template <class T, class Widest>
using Carry = Vector<T, kLanesOf<Widest>>;

/// Returns what `afresh` would, which is `value` one index earlier.
template <class V, class Before, class Index, class Afresh>
inline HALOGEN_ALWAYS_INLINE V carried([[maybe_unused]] V value, [[maybe_unused]] Before& before,
                                       [[maybe_unused]] Index i, const Afresh& afresh) {
  if constexpr (kIsVector<V>) {
    const V last = std::exchange(before, value);
    if (__builtin_expect(i.follows, 1))
      return shift_in(last, value, std::make_index_sequence<kLanes<V>>());
  }
  return afresh();
}

/// Returns the values of an arm. If no lane takes it, they are zeros, which nothing will use.
template <class Arm>
inline HALOGEN_ALWAYS_INLINE auto only_if(bool is_taken, const Arm& arm) {
  return is_taken ? arm() : decltype(arm()){};
}

/// How many elements come before the first that starts a vector of N.
template <int N, class T>
inline HALOGEN_ALWAYS_INLINE int until_aligned(const T* address) {
  return static_cast<int>(-(reinterpret_cast<std::uintptr_t>(address) / sizeof(T)) % N);
}

/// Runs `body` at each index of `row`, a vector of `Widest` at a time. Vectors are aligned with
/// `first_store`, the address that is written at `row.lo`.
template <class Widest, Run Kind, class T, class Body>
inline HALOGEN_ALWAYS_INLINE void for_lanes(Range row, Overlapping<Kind> /*walk*/,
                                            const T* first_store, const Body& body) {
  constexpr int kCount = kLanesOf<Widest>;
  const std::ptrdiff_t last = std::ptrdiff_t{row.hi} - kCount;
  std::ptrdiff_t i = row.lo;
  const int first_step = i < last ? until_aligned<kCount>(first_store + 1) + 1 : kCount;
  bool follows = false;
  for (std::ptrdiff_t next = i + first_step;; next += kCount) {
    body(Lanes<kCount, Kind>{i, kCount, next - i, row, follows});
    if (i == last) return;
    follows = std::min(next, last) == i + kCount;
    i = std::min(next, last);
  }
}

template <class Widest, Run Kind, class T, class Body>
inline HALOGEN_ALWAYS_INLINE void for_lanes(Range row, Masked<Kind> /*walk*/, const T* first_store,
                                            const Body& body) {
  constexpr int kCount = kLanesOf<Widest>;
  const std::ptrdiff_t end = row.hi;
  std::ptrdiff_t i = row.lo;
  // One copy of the masked body serves the head and then the tail.
  int rest = std::min(until_aligned<kCount>(first_store), row.hi - row.lo);
  do {
    if (rest > 0) body(Lanes<kCount, Run::kPartial>{i, rest});
    i += rest;
    for (const std::ptrdiff_t first = i; i <= end - kCount; i += kCount)
      body(Lanes<kCount, Kind>{i, kCount, kCount, row, i != first});
    rest = static_cast<int>(end - i);
  } while (rest > 0);
}

template <class Widest, class T, class Body>
inline HALOGEN_ALWAYS_INLINE void for_lanes(Range row, OneByOne /*walk*/, const T* /*first_store*/,
                                            const Body& body) {
  for (int i = row.lo; i < row.hi; ++i) body(i);
}

/// The same for a body so light that the loop's own instructions count. Aligned rows of whole
/// vectors take a second, simpler copy of the loop.
template <class Widest, class Walk, class T, class Body>
inline HALOGEN_ALWAYS_INLINE void for_lanes_light(Range row, Walk walk, const T* first_store,
                                                  const Body& body) {
  if constexpr (std::is_same_v<Walk, Overlapping<Run::kNear>>) {
    constexpr int kCount = kLanesOf<Widest>;
    if (until_aligned<kCount>(first_store) == 0 && (row.hi - row.lo) % kCount == 0) {
      for (std::ptrdiff_t i = row.lo; i < row.hi; i += kCount)
        body(Lanes<kCount, Run::kNear>{i, kCount});
      return;
    }
  }
  for_lanes<Widest>(row, walk, first_store, body);
}

}  // namespace halogen::rt
