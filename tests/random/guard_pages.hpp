// Runs a random function of raw pointers on arrays that hold only what its source touches. Each
// array starts or ends at an inaccessible page, and is null if the source leaves it alone.
// Floating-point traps are enabled wherever the source raises no exception.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cfenv>
#include <climits>
#include <cstdio>
#include <cstring>
#include <random>
#include <tuple>
#include <type_traits>
#include <vector>

namespace halogen::test {

/// The lowest and the highest index that has been used.
struct Reach {
  long first = LONG_MAX;
  long last = LONG_MIN;
};

/// Stands in for a pointer in a second copy of the source.
template <class T>
struct Tracked {
  T* origin;
  Reach* reach;

  T& operator[](long index) const {
    *reach = {std::min(reach->first, index), std::max(reach->last, index)};
    return origin[index];
  }
};

/// The data of one array, and the place where the generated code gets it.
template <class Element>
class GuardedArray {
 public:
  using T = std::remove_const_t<Element>;

  explicit GuardedArray(std::mt19937& random) : initial_(kLength) {
    for (Slot& slot : initial_) {
      const int number = static_cast<int>(random() % 2001) - 1000;
      if constexpr (std::is_floating_point_v<T>) slot.value = static_cast<T>(number) / 1001;
      if constexpr (std::is_same_v<T, int>) slot.value = number % 3;
      if constexpr (std::is_same_v<T, bool>) slot.value = number > 0;
    }
    expected_ = initial_;
  }
  ~GuardedArray() { munmap(mapping_, 3 * kRegionBytes); }
  GuardedArray(const GuardedArray&) = delete;
  GuardedArray& operator=(const GuardedArray&) = delete;

  Tracked<Element> track() { return {&expected_[kLength / 2].value, &reach_}; }

  Element* place(bool ends_at_guard) {
    if (reach_.first > reach_.last) return nullptr;
    mprotect(mapping_ + kRegionBytes, kRegionBytes, PROT_READ | PROT_WRITE);
    first_ = reinterpret_cast<T*>(mapping_ +
                                  (ends_at_guard ? 2 * kRegionBytes - get_bytes() : kRegionBytes));
    std::memcpy(first_, &initial_[kLength / 2 + reach_.first], get_bytes());
    return first_ - reach_.first;
  }

  bool has_expected_values() const {
    for (long n = reach_.first; n <= reach_.last; ++n) {
      const T& expected = expected_[kLength / 2 + n].value;
      const T& actual = first_[n - reach_.first];
      // NOLINTNEXTLINE(misc-redundant-expression,bugprone-suspicious-memory-comparison)
      if (std::memcmp(&expected, &actual, sizeof(T)) != 0 &&
          (expected == expected || actual == actual))
        return false;
    }
    return true;
  }

 private:
  /// Keeps std::vector from packing bools.
  struct Slot {
    T value;
  };
  static constexpr long kLength = 1 << 13;
  static constexpr long kRegionBytes = 1 << 20;

  std::size_t get_bytes() const { return (reach_.last - reach_.first + 1) * sizeof(T); }

  std::vector<Slot> initial_;
  std::vector<Slot> expected_;
  Reach reach_;
  char* mapping_ = static_cast<char*>(
      mmap(nullptr, 3 * kRegionBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  T* first_ = nullptr;
};

/// Prints each difference, and returns whether there is none.
template <class Real, class Other, class Source>
bool check_with_guard_pages(const char* name,
                            void (*generated)(Real*, Real*, Other*, const Real*, const Other*,
                                              Real*, Real*, const int*, const bool*, int*, Real*,
                                              int, int, int, Real, int, bool),
                            Source source) {
  constexpr int kTraps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  constexpr int kSizes[][3] = {{1, 1, 1}, {0, 2, 2}, {3, 2, 2}, {9, 1, 3}, {21, 3, 2}, {8, 2, 1}};
  std::printf("%s\n", name);
  std::fflush(stdout);
  std::mt19937 random;
  bool has_passed = true;
  for (const auto& size : kSizes) {
    // As the parameters p, q, w, a, b, work, line, jump, mask, count and total.
    std::tuple<GuardedArray<Real>, GuardedArray<Real>, GuardedArray<Other>,
               GuardedArray<const Real>, GuardedArray<const Other>, GuardedArray<Real>,
               GuardedArray<Real>, GuardedArray<const int>, GuardedArray<const bool>,
               GuardedArray<int>, GuardedArray<Real>>
        arrays(random, random, random, random, random, random, random, random, random, random,
               random);
    const bool flag = random() % 2 == 0;
    const auto call = [&](auto function, auto get_pointer) {
      std::apply(
          [&](auto&... array) {
            function(get_pointer(array)..., size[0], size[1], size[2], Real(0.7), 2, flag);
          },
          arrays);
    };
    std::feclearexcept(FE_ALL_EXCEPT);
    call(source, [](auto& array) { return array.track(); });
    const int silent_traps = kTraps & ~std::fetestexcept(kTraps);
    for (int variant = 0; variant < 3; ++variant) {
      std::feclearexcept(FE_ALL_EXCEPT);
      feenableexcept(variant == 2 ? silent_traps : 0);
      call(generated, [&](auto& array) { return array.place(variant != 0); });
      fedisableexcept(FE_ALL_EXCEPT);
      const auto& [p, q, w, a, b, work, line, jump, mask, count, total] = arrays;
      if (p.has_expected_values() && q.has_expected_values() && w.has_expected_values() &&
          count.has_expected_values() && total.has_expected_values())
        continue;
      std::printf("%s differs on %dx%dx%d, in variant %d\n", name, size[0], size[1], size[2],
                  variant);
      has_passed = false;
    }
  }
  return has_passed;
}

}  // namespace halogen::test
