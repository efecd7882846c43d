#pragma once

#include <map>
#include <optional>
#include <string>

namespace halogen {

/// What overrides the cost models for one function. No choice can change an exact result.
struct Choices {
  std::map<std::string, bool> inlined;  ///< By stage. A pragma outranks it.
  std::optional<int> march;             ///< The axis that GPU threads march along; 0 is none.
  std::optional<int> merge;             ///< Whether kept stages may share a loop.
  std::optional<int> carry;             ///< Whether values may be reused along i.
  std::optional<int> prefetch_bytes;    ///< How far ahead; 0 is no prefetching.
  std::optional<int> stream;            ///< Whether stores may bypass the cache.
  std::optional<int> cache_percent;     ///< The share of the second level that planes may take.
  std::optional<int> column_width;
  std::optional<int> time_steps;  ///< That a tile runs together; 1 is no tiling.
  std::optional<int> skip_cost;  ///< Arms that cost this much are skipped where no lane takes them.

  bool operator==(const Choices&) const = default;
};

}  // namespace halogen
