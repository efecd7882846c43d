// The second part of FV3's two-dimensional transport: sweeps of q_i and of q along i.
#include <halogen/halogen.hpp>

#include "ppm.hpp"

using namespace halogen;

#pragma halogen stencil
void fvtp2d_qj(Box domain, Field<Real> q_j, Field<Real> fx1, Field<Real> fx2, Field<const Real> q,
               Field<const Real> crx, Field<const Real> ra_x, Field<const Real> xfx,
               Field<const Real> area, Field<const Real> q_i) {
  auto edge_a = stage([&](int i, int j, int k) {
    return ppm::edge_value(q_i(i - 2, j, k), q_i(i - 1, j, k), q_i(i, j, k), q_i(i + 1, j, k));
  });
  auto parabola_a = stage([&](int i, int j, int k) {
    return ppm::fit(edge_a(i, j, k), q_i(i, j, k), edge_a(i + 1, j, k));
  });
  for_each(domain, [&](int i, int j, int k) {
    fx1(i, j, k) = ppm::carried(crx(i, j, k), q_i(i - 1, j, k), parabola_a(i - 1, j, k),
                                q_i(i, j, k), parabola_a(i, j, k));
  });

  auto edge_b = stage([&](int i, int j, int k) {
    return ppm::edge_value(q(i - 2, j, k), q(i - 1, j, k), q(i, j, k), q(i + 1, j, k));
  });
  auto parabola_b = stage([&](int i, int j, int k) {
    return ppm::fit(edge_b(i, j, k), q(i, j, k), edge_b(i + 1, j, k));
  });
  // An output that later stages need beyond the domain is a stage first.
  auto fx2_value = stage([&](int i, int j, int k) {
    return ppm::carried(crx(i, j, k), q(i - 1, j, k), parabola_b(i - 1, j, k), q(i, j, k),
                        parabola_b(i, j, k));
  });
  auto fxx = stage([&](int i, int j, int k) { return xfx(i, j, k) * fx2_value(i, j, k); });
  for_each(domain, [&](int i, int j, int k) {
    fx2(i, j, k) = fx2_value(i, j, k);
    q_j(i, j, k) = (q(i, j, k) * area(i, j, k) + (fxx(i, j, k) - fxx(i + 1, j, k))) / ra_x(i, j, k);
  });
}
