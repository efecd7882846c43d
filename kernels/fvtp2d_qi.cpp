// The first part of FV3's two-dimensional transport: a sweep of q along j.
#include <halogen/halogen.hpp>

#include "ppm.hpp"

using namespace halogen;

#pragma halogen stencil
void fvtp2d_qi(Box domain, Field<Real> q_i, Field<Real> fy2, Field<const Real> q,
               Field<const Real> cry, Field<const Real> ra_y, Field<const Real> yfx,
               Field<const Real> area) {
  auto edge = stage([&](int i, int j, int k) {
    return ppm::edge_value(q(i, j - 2, k), q(i, j - 1, k), q(i, j, k), q(i, j + 1, k));
  });
  auto parabola = stage(
      [&](int i, int j, int k) { return ppm::fit(edge(i, j, k), q(i, j, k), edge(i, j + 1, k)); });
  // An output that later stages need beyond the domain is a stage first.
  auto fy2_value = stage([&](int i, int j, int k) {
    return ppm::carried(cry(i, j, k), q(i, j - 1, k), parabola(i, j - 1, k), q(i, j, k),
                        parabola(i, j, k));
  });
  auto fyy = stage([&](int i, int j, int k) { return yfx(i, j, k) * fy2_value(i, j, k); });
  for_each(domain, [&](int i, int j, int k) {
    fy2(i, j, k) = fy2_value(i, j, k);
    q_i(i, j, k) = (q(i, j, k) * area(i, j, k) + (fyy(i, j, k) - fyy(i, j + 1, k))) / ra_y(i, j, k);
  });
}
