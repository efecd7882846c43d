// Implicit vertical advection of the wind: a tridiagonal system in each column (COSMO).
// It needs two levels.
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

#pragma halogen stencil
void vadv(Box domain, Field<Real> u_tens_out, Field<const Real> u_tens_stage,
          Field<const Real> u_stage, Field<const Real> wcon, Field<const Real> u_pos,
          Field<const Real> u_tens) {
  constexpr Real dtr = 3.0 / 20;
  constexpr Real beta_m = 0.5;
  constexpr Real beta_p = 0.5;
  if (domain.k.size() < 2) return;
  const int top = domain.k.lo;
  const int bottom = domain.k.hi - 1;
  Array<Real> c(domain);
  Array<Real> d(domain);

  const auto above = [&](int i, int j, int k) {
    return -0.25F * (wcon(i + 1, j, k) + wcon(i, j, k));
  };
  const auto below = [&](int i, int j, int k) {
    return 0.25F * (wcon(i + 1, j, k + 1) + wcon(i, j, k + 1));
  };
  const auto forcing = [&](int i, int j, int k) {
    return (dtr * u_pos(i, j, k) + u_tens(i, j, k)) + u_tens_stage(i, j, k);
  };

  for_each({domain.i, domain.j, {top, top + 1}}, [&](int i, int j, int k) {
    const Real gc = below(i, j, k);
    const Real c0 = gc * beta_p;
    const Real e = -(gc * beta_m) * (u_stage(i, j, k + 1) - u_stage(i, j, k));
    const Real r = 1 / (dtr - c0);
    c(i, j, k) = c0 * r;
    d(i, j, k) = (forcing(i, j, k) + e) * r;
  });
  for_each({domain.i, domain.j, {top + 1, bottom}}, [&](int i, int j, int k) {
    const Real ga = above(i, j, k);
    const Real gc = below(i, j, k);
    const Real a = ga * beta_p;
    const Real c0 = gc * beta_p;
    const Real e = -(ga * beta_m) * (u_stage(i, j, k - 1) - u_stage(i, j, k)) -
                   (gc * beta_m) * (u_stage(i, j, k + 1) - u_stage(i, j, k));
    const Real r = 1 / (((dtr - a) - c0) - c(i, j, k - 1) * a);
    c(i, j, k) = c0 * r;
    d(i, j, k) = ((forcing(i, j, k) + e) - d(i, j, k - 1) * a) * r;
  });
  for_each({domain.i, domain.j, {bottom, bottom + 1}}, [&](int i, int j, int k) {
    const Real ga = above(i, j, k);
    const Real a = ga * beta_p;
    const Real e = -(ga * beta_m) * (u_stage(i, j, k - 1) - u_stage(i, j, k));
    const Real r = 1 / ((dtr - a) - c(i, j, k - 1) * a);
    d(i, j, k) = ((forcing(i, j, k) + e) - d(i, j, k - 1) * a) * r;
  });

  for (const int j : domain.j) {
    for (const int i : domain.i) {
      Real x = d(i, j, bottom);
      u_tens_out(i, j, bottom) = dtr * (x - u_pos(i, j, bottom));
      for (int k = bottom - 1; k >= top; --k) {
        x = d(i, j, k) - c(i, j, k) * x;
        u_tens_out(i, j, k) = dtr * (x - u_pos(i, j, k));
      }
    }
  }
}
