// Condensation and precipitation in each column, from the top down. Most points have no cloud, and
// flags choose the processes.
#include <algorithm>
#include <cmath>
#include <halogen/halogen.hpp>

using namespace halogen;

struct Options {
  bool has_ice;
  bool evaporates;
  int conversion;  // 0 is a threshold, and 1 a rate that grows with the cloud.
  int rounds;      // Of the adjustment to saturation.
};

namespace {

/// A rational fit in the place of the exponential, for a temperature in units of 30 K from
/// freezing.
double saturation(double t, double pressure, double steepness) {
  const double x = steepness * t / (8 + t);
  return (12 + x * (6 + x)) / ((12 + x * (x - 6)) * (2 + pressure * pressure));
}

}  // namespace

#pragma halogen stencil
void clouds(Box domain, Field<double> temperature, Field<double> vapour, Field<double> condensed,
            Field<double, I, J> at_ground, Field<const double> cloud, Field<const double> pressure,
            Options options, double dt) {
  for (const int j : domain.j) {
    for (const int i : domain.i) {
      double flux = 0;
      for (const int k : domain.k) {
        double change = 0;
        if (cloud(i, j, k) > 0) {
          const double water = cloud(i, j, k);
          const double p = pressure(i, j, k);
          double t = temperature(i, j, k);
          double q = vapour(i, j, k);
          const double frozen = options.has_ice ? std::clamp(-t / 1.3, 0.0, 1.0) : 0;
          const double heating = 0.08 + 0.01 * frozen;
          double limit = 1;
          for (int round = 0; round < options.rounds; ++round) {
            limit = saturation(t, p, 17.3);
            if (options.has_ice) limit += frozen * (saturation(t, p, 21.9) - limit);
            const double amount = (q - limit) / (1 + heating * limit * 138 / ((8 + t) * (8 + t)));
            q -= amount;
            t += heating * amount;
            change += amount;
          }
          double rate = 0.1 * std::max(water - 0.01, 0.0);
          if (options.conversion == 1) rate = water * water * std::sqrt(water) / (0.2 + water);
          rate += 2.2 * water * std::sqrt(flux / (1 + flux));
          const double converted = water * rate * dt / (1 + rate * dt);
          flux += converted;
          if (options.evaporates) {
            const double dryness = std::max(1 - q / limit, 0.0);
            const double lost = flux * dryness / (1 + dryness + std::sqrt(1 + p * p));
            flux -= lost;
            q += lost;
            t -= heating * lost;
          }
          change -= converted;
          temperature(i, j, k) = t;
          vapour(i, j, k) = q;
        }
        condensed(i, j, k) = change;
      }
      at_ground(i, j) = flux;
    }
  }
}
