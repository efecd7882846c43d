// One block of an isentropic atmosphere, with a warm bubble in it.
#pragma once

#include <cmath>
#include <numbers>

#include "dynamics.hpp"

namespace bubble {

/// In metres and kelvin.
struct Bubble {
  double height = 2000;  ///< Of its centre.
  double radius = 1500;
  double warmth = 2;
};

class Atmosphere {
 public:
  Atmosphere(halogen::Box whole, halogen::Box block, Settings settings, Bubble warm = {})
      : rest_rho_(block.grow(kHalo + 1)), stiffness_(block.grow(kHalo + 1)) {
    const halogen::Box all = halogen::Box{block.i, block.j, block.k.grow(0, 1)}.grow(kHalo);
    for (halogen::Array<Real>& field : fields_) {
      field = halogen::Array<Real>(all);
      for_each(all, [&](int i, int j, int k) { field(i, j, k) = 0; });
    }
    for (const int k : all.k) {
      const int mirrored = std::min(std::max(k, -1 - k), 2 * whole.k.hi - 1 - k);
      const double exner = 1 - kGravity * (mirrored + 0.5) * settings.dz / (kCapacity * kTheta);
      const double pressure = kSurfacePressure * std::pow(exner, kCapacity / kGasConstant);
      rest_rho_(k) = static_cast<Real>(pressure / (kGasConstant * kTheta * exner));
      stiffness_(k) = static_cast<Real>(kGamma * pressure / (kTheta * rest_rho_(k)));
    }
    // The air is warmed at constant pressure, so only its density changes.
    for_each(block, [&](int i, int j, int k) {
      const double distance = std::hypot((i + 0.5 - whole.i.hi / 2.0) * settings.dx,
                                         (j + 0.5 - whole.j.hi / 2.0) * settings.dx,
                                         (k + 0.5) * settings.dz - warm.height);
      const double shape = std::cos(std::numbers::pi / 2 * distance / warm.radius);
      const double excess = distance < warm.radius ? warm.warmth * std::pow(shape, 4) : 0;
      state().rho(i, j, k) = static_cast<Real>(-rest_rho_(k) * excess / (kTheta + excess));
    });
  }

  State state() const { return {fields_[0], fields_[1], fields_[2], fields_[3], fields_[4]}; }
  Rest rest() const { return {rest_rho_, stiffness_}; }

  Real density(int i, int j, int k) const { return rest_rho_(k) + fields_[0](i, j, k); }
  Real theta(int i, int j, int k) const {
    return (kTheta * rest_rho_(k) + fields_[1](i, j, k)) / density(i, j, k);
  }

  /// The height at which the pressure at rest reaches zero.
  static constexpr double top() { return kCapacity * kTheta / kGravity; }
  static double speed_of_sound() { return std::sqrt(kGamma * kGasConstant * kTheta); }

 private:
  static constexpr double kGasConstant = 287;
  static constexpr double kCapacity = kGasConstant * kGamma / (kGamma - 1);
  static constexpr double kSurfacePressure = 1e5;

  halogen::Array<Real, halogen::K> rest_rho_;
  halogen::Array<Real, halogen::K> stiffness_;
  halogen::Array<Real> fields_[5];
};

}  // namespace bubble
