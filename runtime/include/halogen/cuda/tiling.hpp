// How a kernel's threads cover its box. The generator and the runtime both go by this.
#pragma once

#include "halogen/kernel/boxes.hpp"

namespace halogen::rt {

constexpr int kWarpSize = 32;
/// The largest offset that a Column takes.
constexpr int kFarthestColumn = 1024;

/// The threads that exchange values. Each team computes one tile, and needs no other team.
enum class Team {
  kThread,
  kWarp,   ///< A row along i, which exchanges by shuffles.
  kBlock,  ///< Rows of one warp each, which exchange through shared memory.
};

struct Tiling {
  int march = 0;  ///< The axis that threads step along: 1 for j, 2 for k, or 0 if they do not.
  Team team = Team::kThread;
  int threads = 0;  ///< In a block.
  int rows = 0;     ///< In a block, along `across()`.
  /// How far a team's threads and steps reach beyond its tile.
  Reach overlap[3] = {};

  HALOGEN_HOST_DEVICE constexpr int across() const { return march == 1 ? 2 : 1; }
  HALOGEN_HOST_DEVICE constexpr int along() const { return 3 - across(); }
  HALOGEN_HOST_DEVICE constexpr int extra(int axis) const {
    return overlap[axis].highest - overlap[axis].lowest;
  }
  /// How many points a warp stores. A multiple of 4, so that it writes whole sectors of doubles.
  HALOGEN_HOST_DEVICE constexpr int useful_lanes() const { return (kWarpSize - extra(0)) / 4 * 4; }
  HALOGEN_HOST_DEVICE constexpr int useful_rows() const { return rows - extra(across()); }
};

/// A strip this long repeats an eighth of its work in warming up, and leaves plenty of blocks.
constexpr int preferred_strip(const Tiling& tiling) {
  return tiling.march == 0 ? 1 : std::max(16, 8 * tiling.extra(tiling.march));
}

}  // namespace halogen::rt
