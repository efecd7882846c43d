// FV3's two-dimensional transport: four piecewise-parabolic sweeps, then the mean fluxes.
#include <halogen/halogen.hpp>

#include "ppm.hpp"

using namespace halogen;

#pragma halogen stencil
void fvtp2d(Box domain, Field<Real> q_i, Field<Real> q_j, Field<Real> fx, Field<Real> fx2,
            Field<Real> fy, Field<Real> fy2, Field<const Real> q, Field<const Real> crx,
            Field<const Real> cry, Field<const Real> ra_x, Field<const Real> ra_y,
            Field<const Real> xfx, Field<const Real> yfx, Field<const Real> area) {
  auto edge_a = stage([&](int i, int j, int k) {
    return ppm::edge_value(q(i, j - 2, k), q(i, j - 1, k), q(i, j, k), q(i, j + 1, k));
  });
  auto parabola_a = stage([&](int i, int j, int k) {
    return ppm::fit(edge_a(i, j, k), q(i, j, k), edge_a(i, j + 1, k));
  });
  // An output that later stages need beyond the domain is a stage first.
  auto fy2_value = stage([&](int i, int j, int k) {
    return ppm::carried(cry(i, j, k), q(i, j - 1, k), parabola_a(i, j - 1, k), q(i, j, k),
                        parabola_a(i, j, k));
  });
  auto fyy = stage([&](int i, int j, int k) { return yfx(i, j, k) * fy2_value(i, j, k); });
  auto q_i_value = stage([&](int i, int j, int k) {
    return (q(i, j, k) * area(i, j, k) + (fyy(i, j, k) - fyy(i, j + 1, k))) / ra_y(i, j, k);
  });

  auto edge_b = stage([&](int i, int j, int k) {
    return ppm::edge_value(q_i_value(i - 2, j, k), q_i_value(i - 1, j, k), q_i_value(i, j, k),
                           q_i_value(i + 1, j, k));
  });
  auto parabola_b = stage([&](int i, int j, int k) {
    return ppm::fit(edge_b(i, j, k), q_i_value(i, j, k), edge_b(i + 1, j, k));
  });
  auto fx1 = stage([&](int i, int j, int k) {
    return ppm::carried(crx(i, j, k), q_i_value(i - 1, j, k), parabola_b(i - 1, j, k),
                        q_i_value(i, j, k), parabola_b(i, j, k));
  });

  auto edge_c = stage([&](int i, int j, int k) {
    return ppm::edge_value(q(i - 2, j, k), q(i - 1, j, k), q(i, j, k), q(i + 1, j, k));
  });
  auto parabola_c = stage([&](int i, int j, int k) {
    return ppm::fit(edge_c(i, j, k), q(i, j, k), edge_c(i + 1, j, k));
  });
  auto fx2_value = stage([&](int i, int j, int k) {
    return ppm::carried(crx(i, j, k), q(i - 1, j, k), parabola_c(i - 1, j, k), q(i, j, k),
                        parabola_c(i, j, k));
  });
  auto fxx = stage([&](int i, int j, int k) { return xfx(i, j, k) * fx2_value(i, j, k); });
  auto q_j_value = stage([&](int i, int j, int k) {
    return (q(i, j, k) * area(i, j, k) + (fxx(i, j, k) - fxx(i + 1, j, k))) / ra_x(i, j, k);
  });

  auto edge_d = stage([&](int i, int j, int k) {
    return ppm::edge_value(q_j_value(i, j - 2, k), q_j_value(i, j - 1, k), q_j_value(i, j, k),
                           q_j_value(i, j + 1, k));
  });
  auto parabola_d = stage([&](int i, int j, int k) {
    return ppm::fit(edge_d(i, j, k), q_j_value(i, j, k), edge_d(i, j + 1, k));
  });
  auto fy1 = stage([&](int i, int j, int k) {
    return ppm::carried(cry(i, j, k), q_j_value(i, j - 1, k), parabola_d(i, j - 1, k),
                        q_j_value(i, j, k), parabola_d(i, j, k));
  });

  for_each(domain, [&](int i, int j, int k) {
    q_i(i, j, k) = q_i_value(i, j, k);
    fx2(i, j, k) = fx2_value(i, j, k);
    fx(i, j, k) = xfx(i, j, k) * ((fx1(i, j, k) + fx2_value(i, j, k)) * 0.5F);
  });
  for_each(domain, [&](int i, int j, int k) {
    q_j(i, j, k) = q_j_value(i, j, k);
    fy2(i, j, k) = fy2_value(i, j, k);
    fy(i, j, k) = yfx(i, j, k) * ((fy1(i, j, k) + fy2_value(i, j, k)) * 0.5F);
  });
}
