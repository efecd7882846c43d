// Warm rain after Kessler: condensation, conversion of cloud to rain, evaporation and fall-out.
// The columns come in blocks, as in most weather models, and level 0 is the top.
#include <algorithm>
#include <cmath>

struct Constants {
  double heating = 2490;  // Latent heat over heat capacity, in K.
  double cloud_threshold = 1e-3;
  double conversion_rate = 1e-3;
  double accretion_rate = 2.2;
  double evaporation_rate = 1e-3;
  double layer_depth = 250;
  bool evaporates = true;
};
Constants constants;

namespace {

double saturation(double t, double p) { return 380 / p * std::exp(17.27 * (t - 273) / (t - 36)); }

// Newton's method. A negative result is cloud that evaporates.
double condensate(double t, double p, double vapour, double cloud) {
  double amount = 0;
  double correction = 1;
  for (int round = 0; round < 10 && std::abs(correction) > 1e-9; ++round) {
    const double warmed = t + constants.heating * amount;
    const double limit = saturation(warmed, p);
    const double slope = limit * 4093 / ((warmed - 36) * (warmed - 36));
    correction = (vapour - amount - limit) / (1 + constants.heating * slope);
    amount += correction;
  }
  return std::max(amount, -cloud);
}

void rain_on_block(int columns, int levels, double dt, const double* p, double* t, double* vapour,
                   double* cloud, double* rain, double* at_ground) {
  for (int c = 0; c < columns; ++c) at_ground[c] = 0;
  for (int k = 0; k < levels; ++k) {
    for (int c = 0; c < columns; ++c) {
      const int n = c + k * columns;
      const double amount = condensate(t[n], p[n], vapour[n], cloud[n]);
      vapour[n] -= amount;
      cloud[n] += amount;
      t[n] += constants.heating * amount;
    }
    for (int c = 0; c < columns; ++c) {
      const int n = c + k * columns;
      const double density = p[n] / (287 * t[n]);
      rain[n] += at_ground[c] / density;
      if (cloud[n] > 0) {
        double rate =
            constants.conversion_rate * std::max(cloud[n] - constants.cloud_threshold, 0.0);
        if (rain[n] > 0) rate += constants.accretion_rate * cloud[n] * std::pow(rain[n], 0.875);
        const double converted = std::min(rate * dt, cloud[n]);
        cloud[n] -= converted;
        rain[n] += converted;
      } else if (constants.evaporates && rain[n] > 0) {
        const double deficit = std::max(saturation(t[n], p[n]) - vapour[n], 0.0);
        const double evaporated = std::min(constants.evaporation_rate * deficit * dt, rain[n]);
        rain[n] -= evaporated;
        vapour[n] += evaporated;
        t[n] -= constants.heating * evaporated;
      }
      const double speed = rain[n] > 0 ? 14 * std::pow(density * rain[n], 0.1346) : 0;
      const double falling = rain[n] * std::min(speed * dt / constants.layer_depth, 1.0);
      rain[n] -= falling;
      at_ground[c] = falling * density;
    }
  }
}

}  // namespace

#pragma halogen stencil
void microphysics(int blocks, int columns, int levels, double dt, const double* p, double* t,
                  double* vapour, double* cloud, double* rain, double* at_ground) {
#pragma omp parallel for
  for (int b = 0; b < blocks; ++b) {
    const long start = long{b} * levels * columns;
    rain_on_block(columns, levels, dt, p + start, t + start, vapour + start, cloud + start,
                  rain + start, at_ground + long{b} * columns);
  }
}
