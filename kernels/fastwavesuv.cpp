// One sound-wave step of the horizontal wind, in terrain-following coordinates (COSMO).
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

#pragma halogen stencil
void fastwavesuv(Box domain, Field<Real> u_out, Field<Real> v_out, Field<const Real> u,
                 Field<const Real> u_tens, Field<const Real> v, Field<const Real> v_tens,
                 Field<const Real> wgtfac, Field<const Real> pp, Field<const Real> hhl,
                 Field<const Real> rho, Field<const Real, J> fx) {
  constexpr Real dt = 10;
  constexpr Real fy = 1.0 / 2048;

  auto pp_half = stage([&](int i, int j, int k) {
    return wgtfac(i, j, k) * pp(i, j, k) + (1 - wgtfac(i, j, k)) * pp(i, j, k - 1);
  });
  auto dpp = stage([&](int i, int j, int k) { return pp_half(i, j, k + 1) - pp_half(i, j, k); });
  auto grad_i = stage([&](int i, int j, int k) {
    const Real slope =
        ((hhl(i, j, k + 1) + hhl(i, j, k)) - (hhl(i + 1, j, k + 1) + hhl(i + 1, j, k))) /
        ((hhl(i, j, k + 1) - hhl(i, j, k)) + (hhl(i + 1, j, k + 1) - hhl(i + 1, j, k)));
    return (pp(i + 1, j, k) - pp(i, j, k)) + (0.5F * (dpp(i + 1, j, k) + dpp(i, j, k))) * slope;
  });
  auto grad_j = stage([&](int i, int j, int k) {
    const Real slope =
        ((hhl(i, j, k + 1) + hhl(i, j, k)) - (hhl(i, j + 1, k + 1) + hhl(i, j + 1, k))) /
        ((hhl(i, j, k + 1) - hhl(i, j, k)) + (hhl(i, j + 1, k + 1) - hhl(i, j + 1, k)));
    return (pp(i, j + 1, k) - pp(i, j, k)) + (0.5F * (dpp(i, j + 1, k) + dpp(i, j, k))) * slope;
  });
  for_each(domain, [&](int i, int j, int k) {
    u_out(i, j, k) =
        u(i, j, k) + dt * (u_tens(i, j, k) -
                           grad_i(i, j, k) * ((2 * fx(j)) / (rho(i + 1, j, k) + rho(i, j, k))));
  });
  for_each(domain, [&](int i, int j, int k) {
    v_out(i, j, k) =
        v(i, j, k) +
        dt * (v_tens(i, j, k) - grad_j(i, j, k) * ((2 * fy) / (rho(i, j + 1, k) + rho(i, j, k))));
  });
}
