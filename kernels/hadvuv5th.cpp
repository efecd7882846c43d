// Self-advection of the horizontal wind on the sphere, fifth-order upwind (COSMO).
#include <halogen/halogen.hpp>

using namespace halogen;

namespace {

struct Wind {
  double speed;
  double rate;  ///< The speed over the radius: ci_u, cj_u, ci_v or cj_v.
};

/// `q(n)` is the advected quantity n points along the axis.
template <class Line>
double upwind(double rate, Line q) {
  constexpr double wu3 = 1.0 / 30;
  constexpr double wu2 = -1.0 / 4;
  constexpr double w0 = -1.0 / 3;
  constexpr double wd1 = -1.0 / 2;
  constexpr double wd2 = 1.0 / 20;
  if (rate > 0) {
    return rate * ((wd2 * q(2) + wu3 * q(-3)) + ((w0 * q(0) + q(-1)) + (wu2 * q(-2) + wd1 * q(1))));
  }
  return -rate * ((wu2 * q(2) + wu3 * q(3)) + ((w0 * q(0) + q(1)) + (wd2 * q(-2) + wd1 * q(-1))));
}

}  // namespace

#pragma halogen stencil
void hadvuv5th(Box domain, Field<double> u_tend, Field<double> v_tend, Field<const double> u,
               Field<const double> v, Field<const double, J> acrlat0,
               Field<const double, J> acrlat1, Field<const double, J> tgrlatda0,
               Field<const double, J> tgrlatda1) {
  constexpr double third = 1.0 / 3;
  constexpr double inv_r = 1.0 / 6371229;
  constexpr double scale_i = 1.0 / 2048;
  constexpr double scale_j = 3.0 / 4096;

  auto u_at_u = stage([&](int i, int j, int k) {
    const double speed = ((u(i - 1, j, k) + u(i, j, k)) + u(i + 1, j, k)) * third;
    return Wind{speed, speed * acrlat0(j)};
  });
  auto v_at_u = stage([&](int i, int j, int k) {
    const double speed =
        ((v(i, j - 1, k) + v(i, j, k)) + (v(i + 1, j - 1, k) + v(i + 1, j, k))) * 0.25;
    return Wind{speed, speed * inv_r};
  });
  auto adv_u = stage([&](int i, int j, int k) {
    const double ai = upwind(u_at_u(i, j, k).rate, [&](int n) { return u(i + n, j, k); });
    const double aj = upwind(v_at_u(i, j, k).rate, [&](int n) { return u(i, j + n, k); });
    return ai * scale_i + aj * scale_j;
  });
  for_each(domain, [&](int i, int j, int k) {
    u_tend(i, j, k) = adv_u(i, j, k) + (u(i, j, k) * v_at_u(i, j, k).speed) * tgrlatda0(j);
  });

  auto u_at_v = stage([&](int i, int j, int k) {
    const double speed =
        ((u(i - 1, j, k) + u(i - 1, j + 1, k)) + (u(i, j, k) + u(i, j + 1, k))) * 0.25;
    return Wind{speed, speed * acrlat1(j)};
  });
  auto v_at_v = stage([&](int i, int j, int k) {
    const double speed = ((v(i, j - 1, k) + v(i, j, k)) + v(i, j + 1, k)) * third;
    return Wind{speed, speed * inv_r};
  });
  auto adv_v = stage([&](int i, int j, int k) {
    const double ai = upwind(u_at_v(i, j, k).rate, [&](int n) { return v(i + n, j, k); });
    const double aj = upwind(v_at_v(i, j, k).rate, [&](int n) { return v(i, j + n, k); });
    return ai * scale_i + aj * scale_j;
  });
  for_each(domain, [&](int i, int j, int k) {
    const double speed = u_at_v(i, j, k).speed;
    v_tend(i, j, k) = adv_v(i, j, k) - (speed * speed) * tgrlatda1(j);
  });
}
