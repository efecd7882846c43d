// How generated code addresses fields. Subscripts come in the order i, j, k.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "halogen/field.hpp"
#include "halogen/kernel/checks.hpp"
#include "halogen/kernel/lanes.hpp"

namespace halogen::rt {

/// One row of a field or window, for the loop along it.
template <class T>
class Row {
 public:
  /// `zero` is the address of the index 0.
  HALOGEN_INLINE Row(T* zero, std::ptrdiff_t stride, Stores stores)
      : zero_(zero), stride_(stride), stores_(stores) {
    // Or g++ takes the address apart again, and adds it up at each use.
    asm("" : "+r"(zero_));
  }

  HALOGEN_INLINE T* address(int i) const { return zero_ + i * stride_; }
  template <int N, Run Kind>
  HALOGEN_INLINE T* address(Lanes<N, Kind> i) const {
    return zero_ + i.first;
  }

  template <class Index>
  HALOGEN_INLINE auto operator()(Index i) const {
    return load(address(i), i);
  }

  template <class Condition, class Index>
  HALOGEN_INLINE auto load_if(Condition mask, Index i) const {
    return rt::load_if(mask, address(i), i);
  }

  template <class Index>
  HALOGEN_INLINE auto at(Index i) const {
    return Place<T, Index>::at(address(i), i, stores_);
  }

  /// Asks for the memory that a loop passing this point will need a little later.
  template <int NearBytes, int FarBytes, class Index>
  HALOGEN_INLINE void prefetch(Index i) const {
    constexpr int kDistance = kIsFar<Index> ? FarBytes : NearBytes;
    if constexpr (kDistance > 0 && !std::is_same_v<Index, int>)
      __builtin_prefetch(reinterpret_cast<const char*>(address(i)) + kDistance);
  }

  /// Asks for this very point, which a later step of a sweep will need.
  template <class Index>
  HALOGEN_INLINE void prefetch_level(Index i) const {
    if (std::is_const_v<T> || !stores_.streamed) __builtin_prefetch(address(i));
  }

 private:
  T* zero_;
  std::ptrdiff_t stride_;
  Stores stores_;
};

/// Reading with `()` and writing with `at()`, for any class that can give an `address`.
template <class Storage, class T>
class Subscripted {
 public:
  template <class... Indices>
  HALOGEN_INLINE auto operator()(Indices... indices) const {
    return load(self().address(indices...), lanes_among(indices...));
  }

  template <class Condition, class... Indices>
  HALOGEN_INLINE auto load_if(Condition mask, Indices... indices) const {
    return rt::load_if(mask, self().address(indices...), lanes_among(indices...));
  }

  template <class... Indices>
  HALOGEN_INLINE auto at(Indices... indices) const {
    const auto lanes = lanes_among(indices...);
    return Place<T, std::decay_t<decltype(lanes)>>::at(self().address(indices...), lanes,
                                                       self().stores());
  }

  /// Along the first subscript, where the others are these.
  template <class... Indices>
  HALOGEN_INLINE Row<T> row(Indices... indices) const {
    return {self().address(0, indices...), self().row_stride(), self().stores()};
  }

  HALOGEN_INLINE static constexpr Stores stores() { return {}; }
  HALOGEN_INLINE static constexpr std::ptrdiff_t row_stride() { return 1; }

 private:
  Subscripted() = default;
  friend Storage;
  HALOGEN_INLINE const Storage& self() const { return static_cast<const Storage&>(*this); }
};

/// A field in memory.
template <class T, class... Axes>
class View : public Subscripted<View<T, Axes...>, T> {
 public:
  /// `stream` says that what is stored will leave the cache before it is read.
  explicit View(const Use& use, bool stream = false)
      : data_(static_cast<T*>(const_cast<void*>(use.data))),
        origin_(-((use.layout.box[Axes::axis].lo * use.layout.strides[Axes::axis]) + ...)),
        strides_(use.layout.strides),
        streams_(stream) {}

  template <class... Indices>
  HALOGEN_INLINE T* address(Indices... indices) const {
    T* const row = data_ + (origin_ + ... + (row_part(indices) * strides_[Axes::axis]));
    return along(row, lanes_among(indices...));
  }

  HALOGEN_INLINE Stores stores() const { return {streams_, strides_.j}; }
  HALOGEN_INLINE std::ptrdiff_t row_stride() const { return strides_[kFirstAxis]; }

 private:
  static constexpr int kFirstAxis = std::min({Axes::axis...});

  T* data_;
  std::ptrdiff_t origin_;
  Strides strides_;
  bool streams_;
};

/// A field that the source reads under conditions on indices or scalars. Both arms of a condition
/// are computed here, so a read that the source would not make must not reach memory.
template <class T, class... Axes>
class GuardedView : public View<T, Axes...> {
 public:
  explicit GuardedView(const Use& use, bool stream = false)
      : View<T, Axes...>(use, stream), readable_(use.read.empty() ? Box{0, 0, 0} : use.read) {}

  template <class... Indices>
  HALOGEN_INLINE auto operator()(Indices... indices) const {
    const View<T, Axes...>& unchecked = *this;
    if (__builtin_expect((inside(readable_[Axes::axis], indices) && ...), 1))
      return unchecked(indices...);
    const auto lanes = lanes_among(indices...);
    if constexpr (std::is_same_v<decltype(lanes), const int>) {
      return std::remove_const_t<T>{};
    } else {
      if (!(touches(readable_[Axes::axis], indices) && ...))
        return decltype(unchecked(indices...)){};
      return at_edge(*this, indices...);
    }
  }

  template <class Condition, class... Indices>
  HALOGEN_INLINE auto load_if(Condition mask, Indices... indices) const {
    // A subscript that breaks an `assume` may lie anywhere, and is never a vector.
    if constexpr ((std::is_same_v<Indices, int> && ...)) {
      return any_lane(mask) ? (*this)(indices...) : std::remove_const_t<T>{};
    } else {
      return View<T, Axes...>::load_if(mask, indices...);
    }
  }

 private:
  /// Rare, so it stays out of the loop's code.
  template <class... Indices>
  HALOGEN_NEVER_INLINE static auto at_edge(const GuardedView view, Indices... indices) {
    const auto lanes = lanes_among(indices...);
    std::remove_const_t<T> values[kLanes<decltype(value_of(lanes))>] = {};
    for (int n = 0; n < lanes.count; ++n) values[n] = view(nth(indices, n)...);
    return load(values, lanes);
  }

  HALOGEN_INLINE static bool inside(Range range, int index) { return range.contains(index); }
  HALOGEN_INLINE static bool touches(Range range, int index) { return range.contains(index); }
  HALOGEN_INLINE static int nth(int index, int /*lane*/) { return index; }

  template <int N, Run Kind>
  HALOGEN_INLINE static bool inside(Range range, Lanes<N, Kind> lanes) {
    return range.lo <= lanes.first && lanes.first + lanes.count <= range.hi;
  }
  template <int N, Run Kind>
  HALOGEN_INLINE static bool touches(Range range, Lanes<N, Kind> lanes) {
    return range.lo < lanes.first + lanes.count && lanes.first < range.hi;
  }
  template <int N, Run Kind>
  HALOGEN_INLINE static int nth(Lanes<N, Kind> lanes, int lane) {
    return static_cast<int>(lanes.first) + lane;
  }

  Box readable_;
};

}  // namespace halogen::rt
