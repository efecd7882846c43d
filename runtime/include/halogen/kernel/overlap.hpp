// Whether the fields of a call share memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "halogen/kernel/thread_cache.hpp"
#include "halogen/kernel/use.hpp"

namespace halogen::rt::detail {

/// The lowest address that a call touches in one field, and one past the highest.
struct Span {
  std::intptr_t first;
  std::intptr_t end;

  explicit Span(const Use& use) : Span(use, use.touched()) {}
  Span(const Use& use, const Box& box)
      : first(use.address_of(box.i.lo, box.j.lo, box.k.lo)), end(first + use.element_size) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::intptr_t stride = use.layout.strides[axis] * use.element_size;
      (stride < 0 ? first : end) += stride * (box[axis].size() - 1);
    }
  }
};

/// The lengths in bytes of the steps that a use takes, shortest first, with how many it takes.
inline std::array<std::pair<std::intptr_t, int>, 3> steps(const Use& use) {
  const Box box = use.touched();
  std::array<std::pair<std::intptr_t, int>, 3> result;
  for (int axis = 0; axis < 3; ++axis) {
    result[static_cast<std::size_t>(axis)] = {std::abs(use.layout.strides[axis]) * use.element_size,
                                              box[axis].size() - 1};
  }
  std::sort(result.begin(), result.end());
  return result;
}

inline bool overlaps_itself(const Use& use) {
  std::intptr_t covered = use.element_size;
  for (const auto& [length, count] : steps(use)) {
    if (count > 0 && length < covered) return true;
    covered += length * count;
  }
  return false;
}

/// How many bytes a use covers within each `period`, counting only the steps that change the phase.
inline std::intptr_t width_within(const Use& use, std::intptr_t period) {
  std::intptr_t width = use.element_size;
  for (const auto& [length, count] : steps(use)) {
    if (length % period != 0) width += length * count;
  }
  return width;
}

inline bool may_overlap(const Use& a, const Use& b) {
  const Span first(a);
  const Span second(b);
  if (first.end <= second.first || second.end <= first.first) return false;
  // Components of one array interleave: by point, by row or by plane.
  for (const auto& step : steps(a)) {
    const std::intptr_t period = step.first;
    if (period == 0) continue;
    const std::intptr_t phase = ((second.first - first.first) % period + period) % period;
    if (width_within(a, period) <= phase && phase + width_within(b, period) <= period) return false;
  }
  return true;
}

/// For a part of a raw array, the numbers of the elements at these addresses.
inline std::pair<long, long> elements_of(const Use& use, std::intptr_t first, std::intptr_t end) {
  const auto start = reinterpret_cast<std::intptr_t>(use.array);
  return {(first - start) / use.element_size, (end - start) / use.element_size};
}

/// The first element that `box` reaches, and one past the last.
inline std::pair<long, long> elements_of(const Use& use, const Box& box) {
  const Span span(use, box);
  return elements_of(use, span.first, span.end);
}

inline Use joined(Use use, const Use& twin) {
  use.read = hull({use.read, twin.read});
  use.written = hull({use.written, twin.written});
  return use;
}

/// Whether the same subscripts, and no others, name the same element in both.
inline bool are_twins(const Use& a, const Use& b) {
  for (int axis = 0; axis < 3; ++axis) {
    if (a.layout.strides[axis] != b.layout.strides[axis]) return false;
  }
  return a.element_size == b.element_size && a.address_of(0, 0, 0) == b.address_of(0, 0, 0) &&
         !a.on_entry && !b.on_entry && !overlaps_itself(joined(a, b));
}

struct Overlap {
  std::string problem;
  bool has_twins = false;
};

/// `twins` lists the pairs of uses that may be one array, by position, as in " 0=2 1=2 ".
inline Overlap find_overlap(Uses uses, const char* twins) {
  // In order of address, so that a call with hundreds of fields need not compare every pair.
  const ThreadCache<std::vector<std::pair<Span, std::size_t>>> cache;
  auto& spans = *cache;
  spans.clear();
  for (std::size_t n = 0; n < uses.size(); ++n) {
    const Use& use = *uses.begin()[n];
    if (use.is_null && !use.on_entry && !use.touched().empty())
      return {std::string("'") + use.name + "' is null"};
    if (use.data == nullptr || use.touched().empty()) continue;
    if (!use.written.empty() && overlaps_itself(use))
      return {std::string("the strides of '") + use.name + "' may give two points one address"};
    spans.emplace_back(Span(use), n);
  }
  std::sort(spans.begin(), spans.end(),
            [](const auto& a, const auto& b) { return a.first.first < b.first.first; });
  Overlap found;
  for (auto low = spans.begin(); low != spans.end(); ++low) {
    for (auto high = low + 1; high != spans.end() && high->first.first < low->first.end; ++high) {
      const auto [first, second] = std::minmax(low->second, high->second);
      const Use* output = uses.begin()[first];
      const Use* other = uses.begin()[second];
      if (output->written.empty()) std::swap(output, other);
      if (output->written.empty() ||
          (other->on_entry && std::strcmp(other->name, output->name) == 0) ||
          !may_overlap(*output, *other))
        continue;
      const std::string pair = ' ' + std::to_string(first) + '=' + std::to_string(second) + ' ';
      if (std::strstr(twins, pair.c_str()) == nullptr || !are_twins(*output, *other))
        return {std::string("'") + output->name + "' overlaps '" + other->name + "' in memory"};
      found.has_twins = true;
    }
  }
  return found;
}

}  // namespace halogen::rt::detail
