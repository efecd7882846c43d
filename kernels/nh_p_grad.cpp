// Adds the hydrostatic and the non-hydrostatic pressure-gradient force to the D-grid wind (FV3).
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

#pragma halogen stencil
void nh_p_grad(Box domain, Field<Real> u_out, Field<Real> v_out, Field<const Real> u,
               Field<const Real> v, Field<const Real> rdx, Field<const Real> rdy,
               Field<const Real> gz, Field<const Real> pp, Field<const Real> pk3,
               Field<const Real> delp) {
  constexpr Real dt = 0.1;

  auto wk = stage([&](int i, int j, int k) { return pk3(i, j, k + 1) - pk3(i, j, k); });
  auto du = stage([&](int i, int j, int k) {
    const Real cross = (gz(i, j, k + 1) - gz(i + 1, j, k)) * (pk3(i + 1, j, k + 1) - pk3(i, j, k)) +
                       (gz(i, j, k) - gz(i + 1, j, k + 1)) * (pk3(i, j, k + 1) - pk3(i + 1, j, k));
    return (dt / (wk(i, j, k) + wk(i + 1, j, k))) * cross;
  });
  auto dv = stage([&](int i, int j, int k) {
    const Real cross = (gz(i, j, k + 1) - gz(i, j + 1, k)) * (pk3(i, j + 1, k + 1) - pk3(i, j, k)) +
                       (gz(i, j, k) - gz(i, j + 1, k + 1)) * (pk3(i, j, k + 1) - pk3(i, j + 1, k));
    return (dt / (wk(i, j, k) + wk(i, j + 1, k))) * cross;
  });
  for_each(domain, [&](int i, int j, int k) {
    const Real cross = (gz(i, j, k + 1) - gz(i + 1, j, k)) * (pp(i + 1, j, k + 1) - pp(i, j, k)) +
                       (gz(i, j, k) - gz(i + 1, j, k + 1)) * (pp(i, j, k + 1) - pp(i + 1, j, k));
    u_out(i, j, k) =
        ((u(i, j, k) + du(i, j, k)) + (dt / (delp(i, j, k) + delp(i + 1, j, k))) * cross) *
        rdx(i, j, k);
  });
  for_each(domain, [&](int i, int j, int k) {
    const Real cross = (gz(i, j, k + 1) - gz(i, j + 1, k)) * (pp(i, j + 1, k + 1) - pp(i, j, k)) +
                       (gz(i, j, k) - gz(i, j + 1, k + 1)) * (pp(i, j, k + 1) - pp(i, j + 1, k));
    v_out(i, j, k) =
        ((v(i, j, k) + dv(i, j, k)) + (dt / (delp(i, j, k) + delp(i, j + 1, k))) * cross) *
        rdy(i, j, k);
  });
}
