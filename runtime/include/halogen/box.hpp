#pragma once

#if __cplusplus < 201703L
#error \
    "Halogen's headers need C++17 or later: compile this file with -std=c++17 or a newer standard"
#endif

#ifdef __CUDACC__
#define HALOGEN_HOST_DEVICE __host__ __device__
#else
#define HALOGEN_HOST_DEVICE
#endif

namespace halogen {

/// The indices lo <= n < hi along one axis.
struct Range {
  struct Iterator {
    int index;
    constexpr int operator*() const { return index; }
    constexpr Iterator& operator++() {
      ++index;
      return *this;
    }
    constexpr bool operator!=(Iterator other) const { return index != other.index; }
  };

  int lo = 0;
  int hi = 0;

  constexpr Range() = default;
  /// Implicit, so that `Box{ni, nj, nk}` works.
  HALOGEN_HOST_DEVICE constexpr Range(int count) : hi(count) {}
  HALOGEN_HOST_DEVICE constexpr Range(int first, int past_last) : lo(first), hi(past_last) {}

  HALOGEN_HOST_DEVICE constexpr bool empty() const { return hi <= lo; }
  HALOGEN_HOST_DEVICE constexpr int size() const { return empty() ? 0 : hi - lo; }
  HALOGEN_HOST_DEVICE constexpr bool contains(int index) const { return lo <= index && index < hi; }
  HALOGEN_HOST_DEVICE constexpr Range grow(int below, int above) const {
    return {lo - below, hi + above};
  }
  constexpr Range grow(int halo) const { return grow(halo, halo); }

  constexpr Iterator begin() const { return {lo}; }
  constexpr Iterator end() const { return {empty() ? lo : hi}; }
};

/// A block of grid points. An axis that is left out has the single index 0.
struct Box {
  Range i;
  Range j = 1;
  Range k = 1;

  HALOGEN_HOST_DEVICE constexpr bool empty() const { return i.empty() || j.empty() || k.empty(); }
  constexpr long size() const { return long{i.size()} * j.size() * k.size(); }
  constexpr Box grow(int halo_i, int halo_j, int halo_k) const {
    return {i.grow(halo_i), j.grow(halo_j), k.grow(halo_k)};
  }
  constexpr Box grow(int halo) const { return grow(halo, halo, halo); }

  /// Axis 0 is i, 1 is j and 2 is k.
  HALOGEN_HOST_DEVICE constexpr const Range& operator[](int axis) const {
    return axis == 0 ? i : (axis == 1 ? j : k);
  }
  constexpr Range& operator[](int axis) { return axis == 0 ? i : (axis == 1 ? j : k); }
};

/// Calls `body(i, j, k)` at each point, with k outermost and i innermost.
template <class Body>
void for_each(Box box, Body&& body) {
  for (const int k : box.k) {
    for (const int j : box.j) {
      for (const int i : box.i) body(i, j, k);
    }
  }
}

}  // namespace halogen
