// The last part of FV3's two-dimensional transport: a sweep of q_j along j, then the mean fluxes.
#include <halogen/halogen.hpp>

#include "ppm.hpp"

using namespace halogen;

#pragma halogen stencil
void fvtp2d_flux(Box domain, Field<Real> fx, Field<Real> fy, Field<const Real> cry,
                 Field<const Real> xfx, Field<const Real> yfx, Field<const Real> q_j,
                 Field<const Real> fx1, Field<const Real> fx2, Field<const Real> fy2) {
  auto edge = stage([&](int i, int j, int k) {
    return ppm::edge_value(q_j(i, j - 2, k), q_j(i, j - 1, k), q_j(i, j, k), q_j(i, j + 1, k));
  });
  auto parabola = stage([&](int i, int j, int k) {
    return ppm::fit(edge(i, j, k), q_j(i, j, k), edge(i, j + 1, k));
  });
  auto fy1 = stage([&](int i, int j, int k) {
    return ppm::carried(cry(i, j, k), q_j(i, j - 1, k), parabola(i, j - 1, k), q_j(i, j, k),
                        parabola(i, j, k));
  });
  for_each(domain, [&](int i, int j, int k) {
    fx(i, j, k) = xfx(i, j, k) * ((fx1(i, j, k) + fx2(i, j, k)) * 0.5F);
  });
  for_each(domain, [&](int i, int j, int k) {
    fy(i, j, k) = yfx(i, j, k) * ((fy1(i, j, k) + fy2(i, j, k)) * 0.5F);
  });
}
