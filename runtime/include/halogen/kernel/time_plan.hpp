// Whether to run several steps of a time loop on each tile, and on which tiles.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "halogen/kernel/caches.hpp"
#include "halogen/kernel/skew.hpp"

namespace halogen::rt {

/// What the generator knows about the cost of a step.
struct StepCosts {
  int bytes;          ///< Of all fields, at one point.
  int recomputed[3];  ///< How many extra indices of kept stages a tile computes, along each axis.
  int steps = 0;      ///< To run together, if that is not the runtime's choice. 1 is no tiling.
};

/// Each axis is cut into blocks for the threads. A block shrinks by its margins as the steps go by,
/// and the seams between blocks are filled in afterwards. Both are walked in slanted tiles.
struct TimePlan {
  struct Axis {
    Ruler ruler;
    std::vector<Margin> margins;
    int blocks = 1;
    int width = 0;  ///< Of a tile. Zero leaves a block whole.
  };

  Axis axes[3];
  int steps = 1;
};

namespace detail {

/// Compares tilings by their time for one point and step, where 1 is that of data in the cache.
class TimePlanner {
 public:
  TimePlanner(const std::vector<const Phase*>& phases, int steps, const StepCosts& costs,
              int threads)
      : phase_count_(phases.size()), costs_(costs), threads_(threads) {
    for (int axis = 0; axis < 3; ++axis) {
      Range hull{0, 0};
      for (const Phase* phase : phases) hull = hull_of_ranges({hull, phase->extent(axis)});
      TimePlan::Axis& plain = plan_.axes[axis];
      plain = {{hull}, margins(phases, steps, axis, {hull})};
      TimePlan::Axis folded{{hull, true}, margins(phases, steps, axis, {hull, true})};
      if (2 * slant(folded, steps) < slant(plain, steps)) plain = std::move(folded);
    }
  }

  TimePlan choose(int most_steps, const Caches& sizes) {
    const long bytes = costs_.bytes * length(0) * length(1) * length(2);
    const double from_beyond = bytes > sizes.last - sizes.last / 4 ? kFromMemory : kFromLastLevel;
    // Untiled, each step fetches everything.
    double least = costs_.steps > 1 ? 1e30 : 1 + from_beyond + kRowStart / double(length(0));
    Shape best{};
    for (int steps = costs_.steps > 1 ? most_steps : 2; steps <= most_steps;
         steps += 1 + steps / 4) {
      Shape shape{steps};
      const double waiting = cut_blocks(shape);
      for (const long cache : {sizes.second, sizes.last / threads_}) {
        const double inside = cache == sizes.second ? 0 : kFromLastLevel;
        for (int pieces = 1; pieces <= std::max(1L, length(0) / kShortestRow); pieces *= 2) {
          const auto [work, traffic] = cut_tiles(shape, pieces, cache / 10 * 9);
          const double cost = waiting * (work + inside + from_beyond * traffic);
          if (work == 0 || cost >= least) continue;
          least = cost;
          best = shape;
        }
      }
    }
    plan_.steps = best.steps;
    for (int axis = 0; axis < 3; ++axis) {
      plan_.axes[axis].blocks = best.blocks[axis];
      plan_.axes[axis].width = best.widths[axis];
      if (best.blocks[axis] == 1 && best.widths[axis] == 0) plan_.axes[axis].ruler.folded = false;
    }
    return std::move(plan_);
  }

 private:
  static constexpr double kFromMemory = 1.5;
  static constexpr double kFromLastLevel = 0.5;
  static constexpr double kRowStart = 32;      // In points.
  static constexpr double kCutRowStart = 128;  // Of a row whose ends move off their cache lines.
  static constexpr double kTileStart = 256;    // Of each phase.
  static constexpr int kShortestRow = 128;

  struct Shape {
    int steps = 1;
    int blocks[3] = {1, 1, 1};
    int widths[3] = {};
  };

  struct Estimate {
    double work = 0;     ///< Zero if no tile fits.
    double traffic = 0;  ///< As a share of the untiled loop's.
  };

  /// The width that the margins take up after these steps.
  long slant(const TimePlan::Axis& axis, int steps) const {
    const auto end = axis.margins.begin() + static_cast<long>(phase_count_) * steps;
    Margin widest;
    for (auto margin = end - static_cast<long>(phase_count_); margin != end; ++margin)
      widest = {std::max(widest.before, margin->before), std::max(widest.after, margin->after)};
    return long{widest.before} + widest.after;
  }

  long length(int axis) const { return plan_.axes[axis].ruler.hull.size(); }
  int sides(int axis) const { return plan_.axes[axis].ruler.folded ? 2 : 1; }

  /// Returns the busiest thread's time, as a multiple of an even share.
  double cut_blocks(Shape& shape) const {
    double least = 1e30;
    const int inner = length(2) > 1 ? 1 : 0;
    for (int outer_blocks = 1; outer_blocks <= threads_; ++outer_blocks) {
      for (const int inner_blocks : {threads_ / outer_blocks, 1}) {
        int blocks[3] = {1, 1, 1};
        blocks[inner] = inner_blocks;
        blocks[inner + 1] = outer_blocks;
        double time = threads_;
        for (int axis = 0; axis < 3; ++axis) {
          if (blocks[axis] == 1) continue;
          const double whole = plan_.axes[axis].ruler.length();
          const auto seam = static_cast<double>(slant(plan_.axes[axis], shape.steps));
          time *= whole / blocks[axis] < seam + 1 ? 1e9 : 1.0 / blocks[axis] + seam / 2 / whole;
        }
        if (time >= least) continue;
        least = time;
        std::copy_n(blocks, 3, shape.blocks);
      }
    }
    return least;
  }

  /// Tiles follow each other along the last axis, and those before it share out the cache.
  Estimate cut_tiles(Shape& shape, int row_pieces, long cache) const {
    const int last = length(2) > 1 ? 2 : (length(1) > 1 ? 1 : 0);
    double lean[3];
    double size[3];
    for (int axis = 0; axis < 3; ++axis) {
      lean[axis] =
          sides(axis) * (static_cast<double>(slant(plan_.axes[axis], shape.steps)) / 2 + 1);
      size[axis] = static_cast<double>(length(axis)) / shape.blocks[axis];
    }
    double width[3] = {size[0] / row_pieces, size[1], size[2]};
    const auto held = [&](int axis) {
      return std::min(width[axis] + lean[axis], static_cast<double>(length(axis)));
    };
    const auto fit = [&](int axis) {
      const double room = static_cast<double>(cache) / costs_.bytes / (held(0) * held(1) * held(2));
      if (room < 1) width[axis] = std::floor(held(axis) * room - lean[axis]);
      return width[axis] >= sides(axis);
    };
    if (last > 0 && lean[last] < size[last])
      width[last] = sides(last) * std::max(1, 4 * costs_.recomputed[last]);
    if (!fit(last == 2 ? 1 : 0)) return {};
    // Thin tiles cost more in calls than they save in cache.
    const double thickness = 8 * kTileStart / (width[0] * (last == 2 ? width[1] : 1));
    if (last > 0 && thickness > width[last]) {
      width[last] = std::ceil(thickness);
      if (!fit(last)) return {};
    }

    auto calls = static_cast<double>(phase_count_);
    Estimate estimate{1, 1.0 / shape.steps};
    for (int axis = 0; axis < 3; ++axis) {
      const bool is_cut = width[axis] < size[axis];
      shape.widths[axis] = is_cut ? static_cast<int>(std::ceil(width[axis] / sides(axis))) : 0;
      if (is_cut) calls *= sides(axis);
      if (is_cut) estimate.work *= 1 + costs_.recomputed[axis] * sides(axis) / width[axis];
      if (is_cut && axis != last) estimate.traffic *= 1 + lean[axis] / width[axis];
    }
    estimate.work += (shape.widths[0] > 0 ? kCutRowStart * sides(0) : kRowStart) / width[0] +
                     kTileStart * std::sqrt(calls) / (width[0] * width[1] * width[2]);
    return estimate;
  }

  std::size_t phase_count_;
  StepCosts costs_;
  int threads_;
  TimePlan plan_;
};

}  // namespace detail

/// `phases` have points. The plan's `steps` is 1 if tiles would not pay.
inline TimePlan plan_steps(const std::vector<const Phase*>& phases, int steps,
                           const StepCosts& costs, int threads, const Caches& sizes) {
  constexpr int kMostSteps = 32;
  steps = std::min(steps, costs.steps > 0 ? costs.steps : kMostSteps);
  return detail::TimePlanner(phases, steps, costs, threads).choose(steps, sizes);
}

}  // namespace halogen::rt
