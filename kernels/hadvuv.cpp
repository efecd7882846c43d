// Self-advection of the horizontal wind on the sphere, third-order upwind (COSMO).
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

namespace {

struct Wind {
  Real speed;
  Real rate;  ///< The speed over the radius: ci_u, cj_u, ci_v or cj_v.
};

/// `q(n)` is the advected quantity n points along the axis.
template <class Line>
Real upwind(Real rate, Line q) {
  constexpr Real wu2 = -1.0 / 6;
  constexpr Real w0 = -1.0 / 2;
  constexpr Real wd1 = -1.0 / 3;
  if (rate > 0) {
    return rate * ((w0 * q(0) + q(-1)) + (wd1 * q(1) + wu2 * q(-2)));
  }
  return -rate * ((w0 * q(0) + q(1)) + (wd1 * q(-1) + wu2 * q(2)));
}

}  // namespace

#pragma halogen stencil
void hadvuv(Box domain, Field<Real> u_tend, Field<Real> v_tend, Field<const Real> u,
            Field<const Real> v, Field<const Real, J> acrlat0, Field<const Real, J> acrlat1,
            Field<const Real, J> tgrlatda0, Field<const Real, J> tgrlatda1) {
  constexpr Real third = 1.0 / 3;
  constexpr Real inv_r = 1.0 / 6371229;
  constexpr Real scale_i = 1.0 / 2048;
  constexpr Real scale_j = 3.0 / 4096;

  auto u_at_u = stage([&](int i, int j, int k) {
    const Real speed = ((u(i - 1, j, k) + u(i, j, k)) + u(i + 1, j, k)) * third;
    return Wind{speed, speed * acrlat0(j)};
  });
  auto v_at_u = stage([&](int i, int j, int k) {
    const Real speed =
        ((v(i, j - 1, k) + v(i, j, k)) + (v(i + 1, j - 1, k) + v(i + 1, j, k))) * 0.25F;
    return Wind{speed, speed * inv_r};
  });
  auto adv_u = stage([&](int i, int j, int k) {
    const Real ai = upwind(u_at_u(i, j, k).rate, [&](int n) { return u(i + n, j, k); });
    const Real aj = upwind(v_at_u(i, j, k).rate, [&](int n) { return u(i, j + n, k); });
    return ai * scale_i + aj * scale_j;
  });
  for_each(domain, [&](int i, int j, int k) {
    u_tend(i, j, k) = adv_u(i, j, k) + (u(i, j, k) * v_at_u(i, j, k).speed) * tgrlatda0(j);
  });

  auto u_at_v = stage([&](int i, int j, int k) {
    const Real speed =
        ((u(i - 1, j, k) + u(i - 1, j + 1, k)) + (u(i, j, k) + u(i, j + 1, k))) * 0.25F;
    return Wind{speed, speed * acrlat1(j)};
  });
  auto v_at_v = stage([&](int i, int j, int k) {
    const Real speed = ((v(i, j - 1, k) + v(i, j, k)) + v(i, j + 1, k)) * third;
    return Wind{speed, speed * inv_r};
  });
  auto adv_v = stage([&](int i, int j, int k) {
    const Real ai = upwind(u_at_v(i, j, k).rate, [&](int n) { return v(i + n, j, k); });
    const Real aj = upwind(v_at_v(i, j, k).rate, [&](int n) { return v(i, j + n, k); });
    return ai * scale_i + aj * scale_j;
  });
  for_each(domain, [&](int i, int j, int k) {
    const Real speed = u_at_v(i, j, k).speed;
    v_tend(i, j, k) = adv_v(i, j, k) - (speed * speed) * tgrlatda1(j);
  });
}
