// Horizontal advection in flux form, with Jiang and Shu's fifth-order WENO reconstruction.
#include <halogen/halogen.hpp>

#include "../real.hpp"

using namespace halogen;

namespace {

Real square(Real x) { return x * x; }

/// The value on the face after `c`, for a flow from `a` towards `e`.
Real reconstruct(Real a, Real b, Real c, Real d, Real e) {
  constexpr Real curvature = 13.0 / 12;
  constexpr Real epsilon = 1e-6;
  const Real rough0 = curvature * square(a - 2 * b + c) + 0.25F * square(a - 4 * b + 3 * c);
  const Real rough1 = curvature * square(b - 2 * c + d) + 0.25F * square(b - d);
  const Real rough2 = curvature * square(c - 2 * d + e) + 0.25F * square(3 * c - 4 * d + e);
  const Real w0 = 1 / square(epsilon + rough0);
  const Real w1 = 6 / square(epsilon + rough1);
  const Real w2 = 3 / square(epsilon + rough2);
  return (w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c - b + 2 * d) + w2 * (2 * c + 5 * d - e)) /
         (6 * (w0 + w1 + w2));
}

/// `q(n)` is the cell n points past the face.
template <class Line>
Real flux(Real speed, Line q) {
  if (speed > 0) return speed * reconstruct(q(-3), q(-2), q(-1), q(0), q(1));
  return speed * reconstruct(q(2), q(1), q(0), q(-1), q(-2));
}

}  // namespace

#pragma halogen stencil
void weno5(Box domain, Field<Real> q_out, Field<const Real> q, Field<const Real> u,
           Field<const Real> v, Real dt) {
  auto along_i = stage(
      [&](int i, int j, int k) { return flux(u(i, j, k), [&](int n) { return q(i + n, j, k); }); });
  auto along_j = stage(
      [&](int i, int j, int k) { return flux(v(i, j, k), [&](int n) { return q(i, j + n, k); }); });
  for_each(domain, [&](int i, int j, int k) {
    q_out(i, j, k) = q(i, j, k) - dt * ((along_i(i + 1, j, k) - along_i(i, j, k)) +
                                        (along_j(i, j + 1, k) - along_j(i, j, k)));
  });
}
