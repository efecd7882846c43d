// How Halogen lays out and allocates the memory that it owns.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

#include "halogen/field.hpp"

namespace halogen::detail {

constexpr std::ptrdiff_t kCacheLine = 64;
constexpr std::ptrdiff_t kPage = 4096;

constexpr std::ptrdiff_t round_up(std::ptrdiff_t value, std::ptrdiff_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

struct Padding {
  std::ptrdiff_t line;  ///< In bytes.
  bool avoids_whole_pages;
};

/// Neighbours a whole number of pages apart would compete for the same sets of a CPU's cache.
constexpr Padding kHostPadding{kCacheLine, true};
constexpr Padding kDevicePadding{128, false};

/// Rows padded so that the index i = 0 starts a cache line, whatever the halo.
struct Padded {
  Strides strides;
  std::ptrdiff_t lead = 0;  ///< Elements before the first point.
  std::ptrdiff_t bytes = 0;

  Padded(const Box& box, std::ptrdiff_t element_size, Padding padding = kHostPadding) {
    // Without an i axis there are no rows to align, and the next axis is the contiguous one.
    const bool has_rows = box.i.size() > 1 && element_size < padding.line;
    const std::ptrdiff_t line = has_rows ? padding.line / element_size : 1;
    const auto off_page = [&](std::ptrdiff_t count) {
      return padding.avoids_whole_pages && count * element_size % kPage == 0 ? count + line : count;
    };
    lead = (box.i.lo % line + line) % line;
    strides.i = 1;
    strides.j = off_page(round_up(box.i.size(), line));
    strides.k = off_page(strides.j * box.j.size());
    if (__builtin_mul_overflow(strides.k, (box.k.size() * element_size), &bytes)) {
      throw std::bad_array_new_length();
    }
    bytes += lead * element_size;
  }
};

struct Free {
  void operator()(std::byte* memory) const { std::free(memory); }
};
using Memory = std::unique_ptr<std::byte, Free>;

/// Uninitialised and aligned to a cache line. Large blocks ask for huge pages.
inline Memory allocate(std::ptrdiff_t bytes) {
  constexpr std::ptrdiff_t kHugePage = std::ptrdiff_t{2} << 20;
  const std::ptrdiff_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
  const auto size = static_cast<std::size_t>(round_up(bytes, alignment));
  Memory memory(
      static_cast<std::byte*>(std::aligned_alloc(static_cast<std::size_t>(alignment), size)));
  if (!memory) throw std::bad_alloc();
  if (alignment == kHugePage) madvise(memory.get(), size, MADV_HUGEPAGE);
  return memory;
}

}  // namespace halogen::detail
