// Time loops, which run several steps on a tile while its data is in the cache.
#pragma once

#include <functional>

#include "halogen/kernel/tiles.hpp"
#include "halogen/kernel/time_plan.hpp"

namespace halogen::rt {

/// Runs the phase with this number on some of its points. Steps count from 0.
using PhaseBody = std::function<void(int step, std::size_t phase, const Box& points, Pace pace)>;

namespace detail {

/// Some consecutive steps of a time loop.
class Batch {
 public:
  Batch(const TimePlan& plan, const std::vector<const Phase*>& phases, const Phase* first_phase,
        Range steps, Pace pace, const PhaseBody& body)
      : plan_(plan),
        phases_(phases),
        first_(first_phase),
        steps_(steps),
        pace_(pace),
        body_(body) {}

  /// Each thread of a team calls it.
  void run() const {
    // Bit n of `seams` is set for the pieces that lie between two blocks along axis n.
    for (int seams = 0; seams < 8; ++seams) {
      int counts[3];
      for (int axis = 0; axis < 3; ++axis)
        counts[axis] = plan_.axes[axis].blocks - (seams >> axis & 1);
      const int count = counts[0] * counts[1] * counts[2];
      if (count == 0) continue;
#pragma omp for schedule(static)
      for (int piece = 0; piece < count; ++piece) {
        run_piece({{plan_.axes[0], piece % counts[0], (seams & 1) != 0},
                   {plan_.axes[1], piece / counts[0] % counts[1], (seams & 2) != 0},
                   {plan_.axes[2], piece / counts[0] / counts[1], (seams & 4) != 0}});
      }
    }
  }

 private:
  /// A block along one axis, or the seam after it.
  struct Stretch {
    const TimePlan::Axis& axis;
    int number;
    bool is_seam;

    Range block() const { return part({0, axis.ruler.length()}, number, axis.blocks); }

    Range positions(Margin margin) const {
      const auto [lo, hi] = block();
      if (is_seam) return {hi - margin.before, hi + margin.after};
      return {number > 0 ? lo + margin.after : lo,
              number + 1 < axis.blocks ? hi - margin.before : hi};
    }

    /// A tile moves back by the margins, so the later ones start beyond the stretch.
    Range tiles(std::size_t runs) const {
      if (axis.width == 0) return 1;
      int end = 0;
      for (std::size_t run = 0; run < runs; ++run)
        end = std::max(end, positions(axis.margins[run]).hi + axis.margins[run].before);
      return static_cast<int>(divide_up(end - start(), axis.width));
    }

    Range positions(int tile, std::size_t run) const {
      const Range all = positions(axis.margins[run]);
      if (axis.width == 0) return all;
      const int lo = start() + tile * axis.width - axis.margins[run].before;
      return overlap_of({lo, lo + axis.width}, all);
    }

    int start() const { return is_seam ? block().hi : block().lo; }
  };

  void run_piece(const Stretch (&stretches)[3]) const {
    const std::size_t count = phases_.size();
    const std::size_t runs = count * static_cast<std::size_t>(steps_.size());
    const Box tiles{stretches[0].tiles(runs), stretches[1].tiles(runs), stretches[2].tiles(runs)};
    for (const int i : tiles.i) {
      for (const int j : tiles.j) {
        for (const int k : tiles.k) {
          for (std::size_t run = 0; run < runs; ++run) {
            const Box positions{stretches[0].positions(i, run), stretches[1].positions(j, run),
                                stretches[2].positions(k, run)};
            if (!positions.empty())
              run_phase(*phases_[run % count], static_cast<int>(run / count), positions);
          }
        }
      }
    }
    finish_streaming();
  }

  void run_phase(const Phase& phase, int step, const Box& positions) const {
    const auto sides = [&](int axis) { return Range(plan_.axes[axis].ruler.folded ? 2 : 1); };
    for_each({sides(0), sides(1), sides(2)}, [&](int i, int j, int k) {
      Box points = phase.points;
      for (int axis = 0; axis < 3; ++axis) {
        const int side = axis == 0 ? i : (axis == 1 ? j : k);
        const Range indices = plan_.axes[axis].ruler.indices_of(positions[axis], side == 1);
        const auto [own, position] = phase.places[axis];
        if (own < 0 && !indices.contains(position)) return;
        if (own >= 0) points[own] = overlap_of(points[own], indices);
      }
      // Only the first step finds its data beyond the cache.
      if (!points.empty())
        body_(steps_.lo + step, static_cast<std::size_t>(&phase - first_), points,
              {pace_.far && step == 0, false});
    });
  }

  const TimePlan& plan_;
  const std::vector<const Phase*>& phases_;
  const Phase* first_;
  Range steps_;
  Pace pace_;
  const PhaseBody& body_;
};

}  // namespace detail

/// Has the effect of running each phase in turn, `steps` times.
inline void for_steps(int steps, std::initializer_list<Phase> all, const StepCosts& costs,
                      Pace pace, const PhaseBody& body, const Caches& sizes = caches()) {
  const int threads = get_team_size();
  long points = 0;
  for (const Phase& phase : all) points = std::max(points, phase.points.size());
  std::vector<const Phase*> phases;
  TimePlan plan;
  // Twins would hide dependences.
  if (steps > 1 && costs.steps != 1 && !pace.has_twins &&
      points * costs.bytes > (costs.steps > 1 ? 0 : sizes.second * threads)) {
    for (const Phase& phase : all) {
      if (!phase.points.empty()) phases.push_back(&phase);
    }
    plan = plan_steps(phases, steps, costs, threads, sizes);
  }
  if (plan.steps == 1) {
    for (int step = 0; step < steps; ++step) {
      for (std::size_t n = 0; n < all.size(); ++n) body(step, n, all.begin()[n].points, pace);
    }
    return;
  }
  const long batches = divide_up(steps, plan.steps);
  run_in_team([&](int /*thread_number*/, int /*thread_count*/) {
    for (long batch = 0; batch < batches; ++batch)
      detail::Batch(plan, phases, all.begin(), part(steps, batch, batches), pace, body).run();
  });
}

}  // namespace halogen::rt
