// The grid of a launch.
#pragma once

#include <algorithm>

#include "halogen/cuda/tiling.hpp"

namespace halogen::rt {

constexpr long divide_up(long count, long size) { return (count + size - 1) / size; }

/// What one block covers, along i, across and along the march.
struct Geometry {
  int warps = 1;  ///< Side by side along i.
  int rows = 1;
  int points[3] = {};

  /// `resident` is about how many threads the device runs at once.
  constexpr Geometry(const Tiling& tiling, const Box& box, long resident) : rows(tiling.rows) {
    const int height = box[tiling.across()].size();
    const int length = box[tiling.along()].size();
    if (tiling.team != Team::kBlock) {
      // A flat box gets long blocks, and a narrow one gets tall blocks.
      const int all = tiling.threads / kWarpSize;
      warps = static_cast<int>(std::min<long>(all / std::min(rows, height),
                                              divide_up(box.i.size(), tiling.useful_lanes())));
      rows = std::min(all / warps, height);
    }
    points[0] = warps * tiling.useful_lanes();
    points[1] = tiling.team == Team::kBlock ? tiling.useful_rows() : rows;
    // On a small box, short strips keep the whole device busy.
    const long columns = divide_up(box.i.size(), points[0]) * divide_up(height, points[1]) * warps *
                         rows * kWarpSize;
    const long strips =
        std::max(divide_up(length, preferred_strip(tiling)), divide_up(resident, columns));
    points[2] = static_cast<int>(divide_up(length, strips));
  }
};

}  // namespace halogen::rt
