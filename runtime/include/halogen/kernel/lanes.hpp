// The index of a row's body, which is an int or a vector's worth, and the loads and stores at it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "halogen/kernel/libm.hpp"

namespace halogen::rt {

enum class Run : std::uint8_t {
  kNear,     ///< A full vector of data that is in the cache.
  kFar,      ///< A full vector of data that is mostly not, so prefetches and streamed stores pay.
  kPartial,  ///< Fewer lanes than a vector has.
};

/// `count` consecutive indices.
template <int N, Run Kind>
struct Lanes {
  std::ptrdiff_t first;
  int count;
  /// Where a vector overlaps its neighbours, its own lanes are the N that end here.
  std::ptrdiff_t own_end = N;
  Range row = 0;
  bool follows = false;  ///< The last call of the body had the N indices before these.

  HALOGEN_INLINE Lanes operator+(int offset) const {
    return {first + offset, count, own_end, row.grow(-offset, offset)};
  }
  HALOGEN_INLINE Lanes operator-(int offset) const { return *this + -offset; }
};

template <class Index>
constexpr bool kIsFar = false;
template <int N>
constexpr bool kIsFar<Lanes<N, Run::kFar>> = true;

/// The index as a number to compute with.
HALOGEN_INLINE int value_of(int index) { return index; }

template <int N, Run Kind>
HALOGEN_INLINE Vector<int, N> value_of(Lanes<N, Kind> lanes) {
  return lane_numbers<int, N>() + static_cast<int>(lanes.first);
}

/// The subscript that spans several lanes, or any int if none does.
template <class First, class... Rest>
HALOGEN_INLINE auto lanes_among(First first, [[maybe_unused]] Rest... rest) {
  if constexpr (std::is_same_v<First, int> && sizeof...(Rest) > 0) {
    return lanes_among(rest...);
  } else {
    return first;
  }
}

/// An address is a row's start, from the ints, plus the position of the lanes, whose stride is 1.
HALOGEN_INLINE std::ptrdiff_t row_part(int index) { return index; }

template <int N, Run Kind>
HALOGEN_INLINE std::ptrdiff_t row_part(Lanes<N, Kind> /*lanes*/) {
  return 0;
}
template <class T>
HALOGEN_INLINE T* along(T* row, int /*index*/) {
  return row;
}

template <class T, int N, Run Kind>
HALOGEN_INLINE T* along(T* row, Lanes<N, Kind> lanes) {
  return row + lanes.first;
}

template <class T>
HALOGEN_INLINE T load(const T* address, int /*index*/) {
  return *address;
}

template <class T, int N, Run Kind>
HALOGEN_INLINE auto load(const T* address, Lanes<N, Kind> lanes) {
  if constexpr (std::is_same_v<T, bool>) {
    return -load(reinterpret_cast<const std::int8_t*>(address), lanes);
  } else if constexpr (Kind == Run::kPartial) {
    return Instructions<T, N>::load_first(address, lanes.count);
  } else {
    return load_vector<T, N>(address);
  }
}

/// `mask` without the lanes that lie past the end of the row.
template <class Index, class Condition>
HALOGEN_INLINE auto in_row(Index /*index*/, Condition mask) {
  return mask;
}

template <int N, class Condition>
HALOGEN_INLINE auto in_row(Lanes<N, Run::kPartial> lanes, Condition mask) {
  return both(mask, lane_numbers<int, N>() < lanes.count);
}

/// Touches only the elements for which `mask` holds. The others are zero.
template <class Condition, class T, class Index>
HALOGEN_INLINE auto load_if(Condition mask, const T* address, Index index) {
  using Value = decltype(load(address, index));
  if constexpr (!kIsVector<Condition> || !kIsVector<Value>) {
    return any_lane(mask) ? load(address, index) : Value{};
  } else if constexpr (std::is_same_v<T, bool>) {
    return -load_if(mask, reinterpret_cast<const std::int8_t*>(address), index);
  } else {
    return Instructions<T, kLanes<Value>>::load_where(address, mask_for<T, kLanes<Value>>(mask));
  }
}

struct Stores {
  bool streamed = false;        ///< They bypass the cache, wherever they fill a whole line.
  std::ptrdiff_t next_row = 0;  ///< In elements.
};

/// The target of a store: one element, or one for each lane.
template <class T, class Index>
struct Place {
  T* address;

  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it stores, and has no value.
  HALOGEN_INLINE void operator=(T value) const { *address = value; }
  HALOGEN_INLINE void store_if(bool condition, T value) const {
    if (condition) *address = value;
  }
  HALOGEN_INLINE static Place at(T* address, int /*index*/, Stores /*stores*/) { return {address}; }
};

template <class T, int N, Run Kind>
struct Place<T, Lanes<N, Kind>> {
  using Stored = std::conditional_t<std::is_same_v<T, bool>, std::int8_t, T>;

  Stored* address;
  Lanes<N, Kind> lanes;
  Stores stores;

  template <class V>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it stores, and has no value.
  HALOGEN_INLINE void operator=(V value) const {
    if constexpr (Kind == Run::kPartial) {
      Instructions<Stored, N>::store_first(address, lanes.count, stored(value));
    } else if (Kind == Run::kNear || !stores.streamed) {
      store_vector(address, stored(value));
    } else if (reinterpret_cast<std::uintptr_t>(address) % (N * sizeof(T)) == 0 && owns_line()) {
      stream_vector(address, stored(value));
    } else if (lanes.own_end != N) {
      // An end of a row. It is slow to store to one line both ways.
      __builtin_prefetch(address + (stores.next_row + (lanes.own_end < N ? 0 : N - 1)), 1);
      store_own_lanes(address, lanes.own_end, stored(value));
    } else {
      // Rows that are out of step with the first output's get no streamed stores.
      constexpr int kBytesAhead = 2048;
      if (reinterpret_cast<std::uintptr_t>(address) % (N * sizeof(T)) != 0)
        __builtin_prefetch(reinterpret_cast<const char*>(address) + kBytesAhead, 1);
      store_vector(address, stored(value));
    }
  }

  template <class Condition, class V>
  HALOGEN_INLINE void store_if(Condition condition, V value) const {
    Instructions<Stored, N>::store_where(address, mask_for<Stored, N>(in_row(lanes, condition)),
                                         stored(value));
  }

  HALOGEN_INLINE static Place at(T* address, Lanes<N, Kind> lanes, Stores stores) {
    return {reinterpret_cast<Stored*>(address), lanes, stores};
  }

 private:
  /// Whether the row fills all of the cache line that this vector lies in.
  HALOGEN_INLINE bool owns_line() const {
    constexpr std::size_t kLine = 64 / sizeof(T);
    if constexpr (N >= kLine) return true;
    const auto before =
        static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(address) / sizeof(T) % kLine);
    return lanes.first - before >= lanes.row.lo &&
           lanes.first - before + std::ptrdiff_t{kLine} <= lanes.row.hi;
  }

  /// One by one, because even a masked store would fetch the other line.
  HALOGEN_INLINE static void store_own_lanes(Stored* address, std::ptrdiff_t end,
                                             Vector<Stored, N> value) {
    for (auto n = std::max<std::ptrdiff_t>(end - N, 0); n < std::min<std::ptrdiff_t>(end, N); ++n)
      address[n] = value[n];
  }

  template <class V>
  HALOGEN_INLINE static Vector<Stored, N> stored(V value) {
    if constexpr (std::is_same_v<T, bool>) {
      return -mask_for<Stored, N>(value);
    } else {
      return broadcast<N>(value);
    }
  }
};

}  // namespace halogen::rt
