// Dry compressible flow on a staggered grid, periodic along x and y, between two rigid lids.
#pragma once

#include <halogen/domain.hpp>
#include <halogen/halogen.hpp>

#include "../real.hpp"

namespace bubble {

constexpr int kHalo = 3;
constexpr Real kGravity = 9.81;
constexpr Real kGamma = 1.4;  ///< The ratio of the heat capacities.
constexpr Real kTheta = 300;  ///< The potential temperature at rest.

/// Momentum lies on the lower face of its cell, so `w` has one more level.
struct State {
  halogen::Field<Real> rho;   ///< Density, less that at rest.
  halogen::Field<Real> heat;  ///< Density times potential temperature, less that at rest.
  halogen::Field<Real> u;
  halogen::Field<Real> v;
  halogen::Field<Real> w;
};

/// The atmosphere at rest, mirrored into the halo.
struct Rest {
  halogen::Field<const Real, halogen::K> rho;
  halogen::Field<const Real, halogen::K> stiffness;  ///< The derivative of pressure by heat.
};

struct Settings {
  Real dt;
  Real dx;  ///< And dy.
  Real dz;
  Real viscosity;  ///< Dynamic.
};

}  // namespace bubble

/// The fields need a halo of kHalo along each axis.
void advance(halogen::Domain domain, bubble::State state, bubble::Rest rest,
             bubble::Settings settings, int steps);
