// How a group of stages is cut into tiles, and which loop walks their rows.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "halogen/kernel/caches.hpp"
#include "halogen/kernel/checks.hpp"
#include "halogen/kernel/walks.hpp"
#include "halogen/shares.hpp"
#include "halogen/threads.hpp"

namespace halogen::rt {

using halogen::detail::divide_up;
using halogen::detail::get_team_size;
using halogen::detail::Halo;
using halogen::detail::kWorthATeam;
using halogen::detail::part;
using halogen::detail::run_in_team;
using halogen::detail::share;

/// What the generator knows about the cost of cutting a group of stages into tiles.
struct TileCosts {
  Halo overlap;
  /// Bytes for each (i, j) that must stay in cache from one k to the next.
  int plane_bytes;
};

/// What a call's arguments mean for its loops.
struct Pace {
  bool far;
  bool has_twins;
};

/// What decides how a group's rows are walked. Only the walks that can occur are compiled:
/// `Contiguous` may be a std::true_type or a std::false_type. `Lanes` is the most that overlapping
/// vectors have, 0 if there are none, or one of the constants below.
template <int Lanes, class Contiguous>
struct Walks {
  Contiguous contiguous;
  std::initializer_list<Box> nests;
};

// One masked walk serves every call on contiguous fields, which compiles quickly.
constexpr int kOnlyNear = -1;
constexpr int kOnlyFar = -2;

template <int Lanes, class Contiguous>
Walks<Lanes, Contiguous> walks(Contiguous contiguous, std::initializer_list<Box> nests) {
  return {contiguous, nests};
}

namespace detail {

/// The copy of the body is private, so the compiler knows that no store changes the views in it.
/// g++ keeps no constant struct in registers, which is why these, and generated ones, are not.
template <class Walk, class Body>
HALOGEN_NEVER_INLINE void walk_tile(const void* shared_body, const Box& shared_tile) {
  Body body = *static_cast<const Body*>(shared_body);
  Box tile = shared_tile;
  body(tile, Walk());
}

/// A group's body without its type, so that the code that shares out tiles is compiled once.
class TileBody {
 public:
  template <int Lanes, class Contiguous, class Body>
  TileBody(const Body& body, const Walks<Lanes, Contiguous>& walks, Pace pace)
      : body_(&body), nests_(walks.nests) {
    if constexpr (!std::is_same_v<Contiguous, std::true_type>) {
      walk_ = walk_tile<OneByOne, Body>;
      if (!walks.contiguous) return;
    }
    if constexpr (std::is_same_v<Contiguous, std::false_type>) {
      return;
    } else if constexpr (Lanes < 0) {
      walk_ = walk_tile<Masked<Lanes == kOnlyFar ? Run::kFar : Run::kNear>, Body>;
    } else {
      walk_ = pace.far ? walk_tile<Overlapping<Run::kFar>, Body>
                       : walk_tile<Overlapping<Run::kNear>, Body>;
      if constexpr (Lanes > 0) {
        masked_walk_ = walk_tile<Masked<Run::kNear>, Body>;
        if (pace.has_twins) walk_ = masked_walk_;
        lane_count_ = Lanes;
      }
    }
  }

  void operator()(const Box& tile) const {
    for (const Box& nest : nests_) {
      const int length = overlap_of(nest.i, tile.i).size();
      if (length > 0 && length < lane_count_) return masked_walk_(body_, tile);
    }
    walk_(body_, tile);
  }

 private:
  using Walker = void (*)(const void* body, const Box& tile);

  const void* body_;
  std::initializer_list<Box> nests_;
  Walker walk_ = nullptr;
  Walker masked_walk_ = nullptr;  ///< For rows that are shorter than `lane_count_`.
  int lane_count_ = 0;
};

}  // namespace detail

/// How many slabs along j keep the planes that are reused in this core's cache.
inline long slab_count(const Box& block, const TileCosts& costs) {
  if (costs.plane_bytes == 0 || block.k.size() == 1) return 1;
  const long budget = caches().second / 10 * 9;
  const long fitting = budget / (costs.plane_bytes * (long{block.i.size()} + costs.overlap[0]));
  return divide_up(block.j.size(), std::max({fitting, 4L * costs.overlap[1], 8L}));
}

/// A call is far if its data nearly fills the last-level cache, or passes it. Its inputs then come
/// from memory, and its outputs will have left the cache before their next use.
HALOGEN_NEVER_INLINE inline Pace pace_of(Uses uses, Verdict verdict) {
  if (verdict == Verdict::kRunWithTwins) return {false, true};
  long bytes = 0;
  for (const Use* use : uses) bytes += use->touched().size() * use->element_size;
  return {bytes > caches().last - caches().last / 4, false};
}

namespace detail {

HALOGEN_NEVER_INLINE inline void run_tiles(const Box& box, Pace pace, const TileCosts& costs,
                                           const TileBody& body) {
  const auto run = [&](const Box& block) {
    if (block.empty()) return;
    const long slabs = slab_count(block, costs);
    for (long slab = 0; slab < slabs; ++slab)
      body({block.i, slabs == 1 ? block.j : part(block.j, slab, slabs), block.k});
    if (pace.far) finish_streaming();
  };
  if (box.size() < kWorthATeam || get_team_size() == 1) return run(box);
  run_in_team([&](int thread_number, int thread_count) {
    run(share(box, costs.overlap, thread_number, thread_count));
  });
}

}  // namespace detail

/// Calls `body(tile, walk)` on disjoint tiles that cover `box`, in parallel.
template <int Lanes, class Contiguous, class Body>
void for_tiles(const Box& box, const Walks<Lanes, Contiguous>& walks, Pace pace,
               const TileCosts& costs, const Body& body) {
  detail::run_tiles(box, pace, costs, {body, walks, pace});
}

}  // namespace halogen::rt
