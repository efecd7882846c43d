// The generated step, as a numerical scheme.
#include <gtest/gtest.h>

#include <halogen/totals.hpp>

#include "kernels/bubble/atmosphere.hpp"

namespace bubble {
namespace {

using halogen::Box;

TEST(Physics, TheBubbleRisesAndKeepsItsMass) {
  const Box box{24, 24, 24};
  const Settings settings{0.3, 250, 250, 20};
  const Atmosphere air(box, box, settings);
  const auto moment = [&](int power) {
    return totals(box, [&](int i, int j,
                           int k) { return air.state().rho(i, j, k) * std::pow(k + 0.5, power); })
        .sum();
  };
  const auto warm_height = [&] {
    const auto warmth = [&](int i, int j, int k) { return air.theta(i, j, k) - kTheta; };
    return totals(box, [&](int i, int j, int k) { return warmth(i, j, k) * k; }).sum() /
           totals(box, warmth).sum() * settings.dz;
  };
  const double lacking_mass = moment(0);
  const double height = warm_height();
  advance(box, air.state(), air.rest(), settings, 700);
  // Of the anomaly, which is a 100,000th of the whole.
  EXPECT_NEAR(moment(0) / lacking_mass, 1, 1e-13);
  EXPECT_GT(warm_height(), height + 150);
}

/// A slice of 6.4 by 6.4 km, with steps that shrink with the cells.
Atmosphere slice_after_a_minute(int cells) {
  const Box box{cells, 1, cells};
  const int steps = 8 * cells;
  const Settings settings{60.0 / steps, 6400.0 / cells, 6400.0 / cells, 20};
  Atmosphere air(box, box, settings, {.height = 3200, .radius = 3000});
  advance(box, air.state(), air.rest(), settings, steps);
  return air;
}

TEST(Physics, ASmoothFlowConvergesAtSecondOrder) {
  const Atmosphere runs[] = {slice_after_a_minute(32), slice_after_a_minute(64),
                             slice_after_a_minute(128)};
  for (const auto field : {&State::rho, &State::heat, &State::u, &State::w}) {
    const int across = field == &State::u ? 0 : 1;
    const int along = field == &State::w ? 0 : 1;
    const auto difference = [&](int run) {
      const auto coarse = runs[run].state().*field;
      const auto fine = runs[run + 1].state().*field;
      const Box box{32 << run, 1, 32 << run};
      return totals(box,
                    [&](int i, int j, int k) {
                      const double mean = fine(2 * i, j, 2 * k) + fine(2 * i + across, j, 2 * k) +
                                          fine(2 * i, j, 2 * k + along) +
                                          fine(2 * i + across, j, 2 * k + along);
                      return std::abs(coarse(i, j, k) - mean / 4);
                    })
                 .sum() /
             static_cast<double>(box.size());
    };
    const double order = std::log2(difference(0) / difference(1));
    std::printf("order %.2f\n", order);
    EXPECT_NEAR(order, 2, 0.25);
  }
}

}  // namespace
}  // namespace bubble
