// Smagorinsky diffusion of the horizontal wind, which grows with its deformation (COSMO).
#include <cmath>
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

#pragma halogen stencil
void hdiffsmag(Box domain, Field<Real> u_out, Field<Real> v_out, Field<const Real> u,
               Field<const Real> v, Field<const Real> mask, Field<const Real, J> crlavo,
               Field<const Real, J> crlavu, Field<const Real, J> crlato,
               Field<const Real, J> crlatu, Field<const Real, J> acrlat0) {
  constexpr Real eddlon = 3.0 / 4096;
  constexpr Real rdy = (1.0 / 2048) * (1.0 / 6371229);
  constexpr Real tau = 0.01;
  constexpr Real weight = 0.025;

  auto tension2 = stage([&](int i, int j, int k) {
    const Real t =
        (v(i, j - 1, k) - v(i, j, k)) * rdy - (u(i - 1, j, k) - u(i, j, k)) * (acrlat0(j) * eddlon);
    return t * t;
  });
  auto shear2 = stage([&](int i, int j, int k) {
    const Real t =
        (u(i, j + 1, k) - u(i, j, k)) * rdy + (v(i + 1, j, k) - v(i, j, k)) * (acrlat0(j) * eddlon);
    return t * t;
  });
  auto lap_u = stage([&](int i, int j, int k) {
    return (((u(i - 1, j, k) + u(i + 1, j, k)) - 2 * u(i, j, k)) +
            crlato(j) * (u(i, j + 1, k) - u(i, j, k))) +
           crlatu(j) * (u(i, j - 1, k) - u(i, j, k));
  });
  auto lap_v = stage([&](int i, int j, int k) {
    return (((v(i - 1, j, k) + v(i + 1, j, k)) - 2 * v(i, j, k)) +
            crlavo(j) * (v(i, j + 1, k) - v(i, j, k))) +
           crlavu(j) * (v(i, j - 1, k) - v(i, j, k));
  });
  for_each(domain, [&](int i, int j, int k) {
    const Real s = tau * std::sqrt(0.5F * (tension2(i + 1, j, k) + tension2(i, j, k)) +
                                   0.5F * (shear2(i, j - 1, k) + shear2(i, j, k))) -
                   weight * mask(i, j, k);
    const Real s0 = s > 0 ? s : 0;
    const Real s1 = s0 < 0.5F ? s0 : 0.5F;
    u_out(i, j, k) = u(i, j, k) + s1 * lap_u(i, j, k);
  });
  for_each(domain, [&](int i, int j, int k) {
    const Real s = tau * std::sqrt(0.5F * (tension2(i, j + 1, k) + tension2(i, j, k)) +
                                   0.5F * (shear2(i - 1, j, k) + shear2(i, j, k))) -
                   weight * mask(i, j, k);
    const Real s0 = s > 0 ? s : 0;
    const Real s1 = s0 < 0.5F ? s0 : 0.5F;
    v_out(i, j, k) = v(i, j, k) + s1 * lap_v(i, j, k);
  });
}
