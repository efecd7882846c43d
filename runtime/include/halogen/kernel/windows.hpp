// The part of a stage that a thread still needs, as it slides along j and then k.
#pragma once

#include <cstddef>
#include <tuple>

#include "halogen/kernel/view.hpp"
#include "halogen/kernel/workspace.hpp"

namespace halogen::rt {

/// Rings are a power of two long, so that finding a row takes no division.
constexpr int ring_length(int depth) { return depth <= 1 ? 1 : 2 * ring_length((depth + 1) / 2); }

/// The last `Depth` rows of `box`.
template <class T, int Depth>
class Rows : public Subscripted<Rows<T, Depth>, T> {
 public:
  Rows(Workspace& workspace, const Box& box) {
    const halogen::detail::Padded padded({box.i, kLength}, sizeof(T));
    data_ = reinterpret_cast<T*>(workspace.take(padded.bytes));
    origin_ = padded.lead - box.i.lo;
    pitch_ = padded.strides.j;
  }

  template <class Index>
  HALOGEN_INLINE T* address(Index i, int j = 0, int /*k*/ = 0) const {
    return along(data_ + (origin_ + (j & (kLength - 1)) * pitch_ + row_part(i)), i);
  }

 private:
  static constexpr int kLength = ring_length(Depth);

  T* data_;
  std::ptrdiff_t origin_;
  std::ptrdiff_t pitch_;
};

/// The last `Depth` levels of one row of columns. The subscript at `Position` is the level.
template <class T, int Depth, std::size_t Position>
class Levels : public Subscripted<Levels<T, Depth, Position>, T> {
 public:
  Levels(Workspace& workspace, Range row) : rows_(workspace, {row}) {}

  template <class Index, class... Rest>
  HALOGEN_INLINE T* address(Index i, Rest... rest) const {
    return rows_.address(i, std::get<Position - 1>(std::tuple(rest...)));
  }

 private:
  Rows<T, Depth> rows_;
};

/// A field of one element, which the compiler can keep in a register. It takes any subscripts.
template <class T>
class Variable : public Subscripted<Variable<T>, T> {
 public:
  explicit Variable(T* value) : value_(value) {}

  template <class... Indices>
  HALOGEN_INLINE T* address(Indices... /*indices*/) const {
    return value_;
  }

 private:
  T* value_;
};

/// The last `Depth` planes of `box`. Planes are large, so their ring is no longer than it must be.
template <class T, int Depth>
class Planes : public Subscripted<Planes<T, Depth>, T> {
 public:
  Planes(Workspace& workspace, const Box& box) : first_k_(box.k.lo) {
    const halogen::detail::Padded padded({box.i, box.j, Depth}, sizeof(T));
    data_ = reinterpret_cast<T*>(workspace.take(padded.bytes));
    strides_ = padded.strides;
    origin_ = padded.lead - (box.i.lo + box.j.lo * strides_.j);
  }

  template <class Index>
  HALOGEN_INLINE T* address(Index i, int j, int k) const {
    const std::ptrdiff_t plane = static_cast<unsigned>(k - first_k_) % Depth;
    return along(data_ + (origin_ + plane * strides_.k + j * strides_.j + row_part(i)), i);
  }

 private:
  T* data_;
  Strides strides_;
  std::ptrdiff_t origin_;
  int first_k_;
};

}  // namespace halogen::rt
