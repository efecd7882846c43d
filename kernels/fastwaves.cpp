// The sound-wave step with its three vertical regions: flat levels at the top, terrain-following
// ones below them, and a boundary condition on the lowest (COSMO). It needs five levels.
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

using In = Field<const Real>;
using Surface = Field<const Real, I, J>;

#pragma halogen stencil
void fastwaves(Box domain, Field<Real> u_out, Field<Real> v_out, In u, In u_tens, In v, In v_tens,
               In u_pos, In v_pos, In wgtfac, In pp, In hhl, In rho, In rho0, In p0,
               Field<const Real, J> fx, Surface xlhsx, Surface xlhsy, Surface dzdx, Surface dzdy,
               Surface cwp, Surface w_tens) {
  constexpr Real dt = 10;
  constexpr Real fy = 1.0 / 2048;
  constexpr Real g = 9.80665;
  constexpr int k_flat = 3;
  if (domain.k.size() < k_flat + 2) return;
  const int first_sloped = domain.k.lo + k_flat;
  const int lowest = domain.k.hi - 1;

  auto pp_half = stage([&](int i, int j, int k) {
    return wgtfac(i, j, k) * pp(i, j, k) + (1 - wgtfac(i, j, k)) * pp(i, j, k - 1);
  });
  auto dpp = stage([&](int i, int j, int k) { return pp_half(i, j, k + 1) - pp_half(i, j, k); });
  // Towards the neighbour (i2, j2).
  const auto gradient = [&](int i, int j, int k, int i2, int j2) {
    const Real slope = ((hhl(i, j, k + 1) + hhl(i, j, k)) - (hhl(i2, j2, k + 1) + hhl(i2, j2, k))) /
                       ((hhl(i, j, k + 1) - hhl(i, j, k)) + (hhl(i2, j2, k + 1) - hhl(i2, j2, k)));
    return (pp(i2, j2, k) - pp(i, j, k)) + (0.5F * (dpp(i2, j2, k) + dpp(i, j, k))) * slope;
  };
  auto grad_i = stage([&](int i, int j, int k) { return gradient(i, j, k, i + 1, j); });
  auto grad_j = stage([&](int i, int j, int k) { return gradient(i, j, k, i, j + 1); });
  auto flat_i = stage([&](int i, int j, int k) { return pp(i + 1, j, k) - pp(i, j, k); });
  auto flat_j = stage([&](int i, int j, int k) { return pp(i, j + 1, k) - pp(i, j, k); });
  auto rhs_i = stage([&](int i, int j, int k) {
    return u_tens(i, j, k) +
           (-fx(j) / (0.5F * (rho(i + 1, j, k) + rho(i, j, k)))) * flat_i(i, j, k);
  });
  auto rhs_j = stage([&](int i, int j, int k) {
    return v_tens(i, j, k) + (-fy / (0.5F * (rho(i, j + 1, k) + rho(i, j, k)))) * flat_j(i, j, k);
  });
  auto rhs_k = stage([&](int i, int j, int k) {
    return w_tens(i, j) +
           ((rho0(i, j, k) / rho(i, j, k)) * g) * (1 - cwp(i, j) * (p0(i, j, k) + pp(i, j, k)));
  });

  const auto step = [&](Range levels, const auto& along_i, const auto& along_j) {
    for_each({domain.i, domain.j, levels}, [&](int i, int j, int k) {
      u_out(i, j, k) =
          u(i, j, k) + dt * (u_tens(i, j, k) -
                             along_i(i, j, k) * ((2 * fx(j)) / (rho(i + 1, j, k) + rho(i, j, k))));
      v_out(i, j, k) =
          v(i, j, k) + dt * (v_tens(i, j, k) -
                             along_j(i, j, k) * ((2 * fy) / (rho(i, j + 1, k) + rho(i, j, k))));
    });
  };
  step({domain.k.lo, first_sloped}, flat_i, flat_j);
  step({first_sloped, lowest}, grad_i, grad_j);

  const auto mean = [](Real a, Real b, Real c, Real d) {
    return 0.5F * (0.5F * (a + b) + 0.5F * (c + d));
  };
  for_each({domain.i, domain.j, {lowest, lowest + 1}}, [&](int i, int j, int k) {
    const Real s = mean(dzdy(i + 1, j - 1), dzdy(i + 1, j), dzdy(i, j - 1), dzdy(i, j));
    const Real r =
        mean(rhs_j(i + 1, j - 1, k), rhs_j(i + 1, j, k), rhs_j(i, j - 1, k), rhs_j(i, j, k));
    const Real b =
        (0.5F * (rhs_k(i + 1, j, k) + rhs_k(i, j, k)) - dzdx(i, j) * rhs_i(i, j, k)) - s * r;
    u_out(i, j, k) = u_pos(i, j, k) + dt * (b * (xlhsx(i, j) * dzdx(i, j)) + rhs_i(i, j, k));
  });
  for_each({domain.i, domain.j, {lowest, lowest + 1}}, [&](int i, int j, int k) {
    const Real s = mean(dzdx(i - 1, j + 1), dzdx(i, j + 1), dzdx(i - 1, j), dzdx(i, j));
    const Real r =
        mean(rhs_i(i - 1, j + 1, k), rhs_i(i, j + 1, k), rhs_i(i - 1, j, k), rhs_i(i, j, k));
    const Real b =
        (0.5F * (rhs_k(i, j + 1, k) + rhs_k(i, j, k)) - dzdy(i, j) * rhs_j(i, j, k)) - s * r;
    v_out(i, j, k) = v_pos(i, j, k) + dt * (b * (xlhsy(i, j) * dzdy(i, j)) + rhs_j(i, j, k));
  });
}
