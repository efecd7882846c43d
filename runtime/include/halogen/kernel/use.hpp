// What a call does with each field, as the entry point describes it.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <limits>

#include "halogen/field.hpp"
#include "halogen/kernel/boxes.hpp"

namespace halogen::rt {

/// What one call does with one field.
struct Use {
  const char* name = nullptr;
  const void* data = nullptr;  ///< Null for a local array, which cannot overlap anything.
  std::ptrdiff_t element_size = 0;
  Layout layout;
  Box read;
  Box written;
  const void* array = nullptr;  ///< The raw pointer that it is reached through, if it is.
  bool on_entry = false;  ///< It is one number, which the source reads before any store to it.

  bool is_null = false;  ///< That pointer is.
  /// Its loads have masks, since only the addresses from `first_existing` up to `end_existing` are
  /// known to belong to the array.
  bool is_masked = false;
  std::intptr_t first_existing = 0;
  std::intptr_t end_existing = 0;

  Box touched() const { return hull(read, written); }
  /// As an integer, because the point may lie outside the array.
  std::intptr_t address_of(int i, int j, int k) const {
    return reinterpret_cast<std::intptr_t>(data) + layout.offset(i, j, k) * element_size;
  }
  std::byte* pointer_to(int i, int j, int k) const {
    return reinterpret_cast<std::byte*>(address_of(i, j, k));  // NOLINT(performance-no-int-to-ptr)
  }
};

using Uses = std::initializer_list<const Use*>;

/// Of `read` and `written`, only the field's own axes count.
template <class... Axes, class T>
Use use(const char* name, const T* data, const Layout& layout, const Box& read,
        const Box& written) {
  const auto own = [](const Box& box) {
    return box_if(!box.empty(), halogen::detail::AxesOrDefault<Axes...>::project(box));
  };
  return {name, data, sizeof(T), layout, own(read), own(written)};
}

/// One local array that can stand for each of these in turn.
inline Use shared_by(Uses uses) {
  Use all = **uses.begin();
  for (const Use* use : uses) all.written = hull(all.written, use->touched());
  return all;
}

inline Use stored_in(const Use& buffer, Use use) {
  use.data = buffer.data;
  use.layout = buffer.layout;
  return use;
}

/// Copies the points of `box`, between any two layouts in host memory.
inline void copy_on_host(const Use& to, const Use& from, const Box& box) {
  const int run = from.layout.strides.i == 1 && to.layout.strides.i == 1 ? box.i.size() : 1;
  for (const int k : box.k) {
    for (const int j : box.j) {
      for (int i = box.i.lo; i < box.i.hi; i += run) {
        std::memcpy(to.pointer_to(i, j, k), from.pointer_to(i, j, k),
                    static_cast<std::size_t>(run * from.element_size));
      }
    }
  }
}

/// With i and the axis `last` swapped.
inline Layout reversed(const Layout& layout, int last) {
  const auto& [box, strides] = layout;
  if (last == 1) return {{box.j, box.i, box.k}, {strides.j, strides.i, strides.k}};
  return {{box.k, box.j, box.i}, {strides.k, strides.j, strides.i}};
}

constexpr Range kEveryIndex{std::numeric_limits<int>::min(), std::numeric_limits<int>::max()};
constexpr Box kUnbounded{kEveryIndex, kEveryIndex, kEveryIndex};

/// A local array, which has bounds but no storage yet.
template <class T, class... Axes>
Use local(const char* name, const Box& bounds, const Box& read, const Box& written) {
  return use<Axes...>(name, static_cast<T*>(nullptr), {bounds, {}}, read, written);
}

/// Part of a raw array, whose point (0, 0, 0) is `offset` elements on. It has no bounds of its own.
template <class... Axes, class T>
[[gnu::noinline]] Use raw(const char* name, const T* array, long offset, const Strides& strides,
                          const Box& read, const Box& written) {
  Use part = use<Axes...>(name, array, {}, read, written);
  const Box box = part.touched();
  const long first = offset + box.i.lo * strides.i + box.j.lo * strides.j + box.k.lo * strides.k;
  // As an integer, because the array may be null if nothing is touched.
  const std::intptr_t data =
      array == nullptr ? 0 : reinterpret_cast<std::intptr_t>(array) + first * long{sizeof(T)};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  part.data = reinterpret_cast<const void*>(data);
  part.layout = {box, strides};
  part.array = array;
  part.is_null = array == nullptr;
  return part;
}

/// A number that is passed by pointer. The pointer may be null if the source would not follow it.
template <class T>
T entry_value(const T* array, long element = 0) {
  return array != nullptr ? array[element] : T{};
}

template <class T>
Use entry_use(const char* name, const T* array, long element, bool is_read = true) {
  Use use = raw(name, array, element, {}, box_if(is_read, Box{1}), {});
  use.on_entry = true;
  return use;
}

/// A scalar that the source reads through a reference, so that a store could change it.
template <class T>
Use use(const char* name, const T* scalar) {
  return use(name, scalar, {Box{1}, {}}, Box{1}, {});
}

}  // namespace halogen::rt
