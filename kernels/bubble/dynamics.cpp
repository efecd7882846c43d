// The time step, kernel by kernel. It has no word on fusion, devices or ranks.
#include "dynamics.hpp"

#include <algorithm>
#include <halogen/boundary.hpp>

using namespace halogen;

namespace bubble {
namespace {

using In = Field<const Real>;
using Out = Field<Real>;

/// From a cell to its neighbour along one axis.
struct Unit {
  int i;
  int j;
  int k;
};
constexpr Unit kNone{0, 0, 0};
constexpr Unit kX{1, 0, 0};
constexpr Unit kY{0, 1, 0};
constexpr Unit kZ{0, 0, 1};

/// With the upper face of the last level.
Box with_lid(Box box) { return {box.i, box.j, box.k.grow(0, 1)}; }

void fill_boundaries(Box box, State s) {
  for (const Out field : {s.rho, s.heat, s.u, s.v})
    fill_halo<kHalo>(field, box, periodic(), periodic(), mirror());
  fill_halo<kHalo>(s.w, with_lid(box), periodic(), periodic(), mirror().on_points().negated());
}

void diagnose(Box box, Out u, Out v, Out w, Out theta, Out pressure, State s, Rest rest) {
  const auto rho = [&](int i, int j, int k) { return rest.rho(k) + s.rho(i, j, k); };
  for_each(box, [&](int i, int j, int k) {
    u(i, j, k) = 2 * s.u(i, j, k) / (rho(i - 1, j, k) + rho(i, j, k));
    v(i, j, k) = 2 * s.v(i, j, k) / (rho(i, j - 1, k) + rho(i, j, k));
    w(i, j, k) = 2 * s.w(i, j, k) / (rho(i, j, k - 1) + rho(i, j, k));
    theta(i, j, k) = (kTheta * rest.rho(k) + s.heat(i, j, k)) / rho(i, j, k);
    // Pressure goes as heat to the power gamma. For anomalies of a few percent, this series is
    // within 1e-7 of it, and unlike `pow` it has the same bits on a GPU.
    constexpr Real a = (kGamma - 1) / 2;
    constexpr Real b = a * (kGamma - 2) / 3;
    constexpr Real c = b * (kGamma - 3) / 4;
    const Real x = s.heat(i, j, k) * (1 / (kTheta * rest.rho(k)));
    pressure(i, j, k) = rest.stiffness(k) * s.heat(i, j, k) * (1 + x * (a + x * (b + x * c)));
  });
}

/// `q` on the lower face along `d`: third-order upwind, with Koren's limiter.
Real upwind(Real flow, In q, Unit d, int i, int j, int k) {
  const auto at = [&](int n) { return q(i + n * d.i, j + n * d.j, k + n * d.k); };
  const Real near = flow > 0 ? at(-1) : at(0);
  const Real behind = near - (flow > 0 ? at(-2) : at(1));
  const Real ahead = (flow > 0 ? at(0) : at(-1)) - near;
  const Real smooth = Real{1} / 6 * behind + Real{1} / 3 * ahead;
  const Real most = std::max(std::min(behind, ahead), Real{0});
  const Real least = std::min(std::max(behind, ahead), Real{0});
  return near + std::min(std::max(smooth, least), most);
}

/// What crosses the lower face along `d` of a cell that is staggered along `stagger`.
auto flux_of(In q, Unit stagger, In momentum, Unit d) {
  return stage([=](int i, int j, int k) {
    const Real flow =
        stagger.i + stagger.j + stagger.k == 0
            ? momentum(i, j, k)
            : 0.5F * (momentum(i, j, k) + momentum(i - stagger.i, j - stagger.j, k - stagger.k));
    return flow * upwind(flow, q, d, i, j, k);
  });
}

void advect_wind(Box box, Out tendency, In q, Unit stagger, State s, Settings settings) {
  const auto east = flux_of(q, stagger, s.u, kX);
  const auto north = flux_of(q, stagger, s.v, kY);
  const auto up = flux_of(q, stagger, s.w, kZ);
  for_each(box, [&](int i, int j, int k) {
    const Real sideways =
        (east(i, j, k) - east(i + 1, j, k)) + (north(i, j, k) - north(i, j + 1, k));
    tendency(i, j, k) =
        sideways * (1 / settings.dx) + (up(i, j, k) - up(i, j, k + 1)) * (1 / settings.dz);
  });
}

/// The flow through the levels carries sound too, so `solve_columns` applies it to `on_levels`.
void advect_heat(Box box, Out tendency, Out on_levels, In theta, State s, Settings settings) {
  const auto east = flux_of(theta, kNone, s.u, kX);
  const auto north = flux_of(theta, kNone, s.v, kY);
  for_each(box, [&](int i, int j, int k) {
    const Real sideways =
        (east(i, j, k) - east(i + 1, j, k)) + (north(i, j, k) - north(i, j + 1, k));
    tendency(i, j, k) = sideways * (1 / settings.dx);
  });
  for_each(with_lid(box), [&](int i, int j, int k) {
    on_levels(i, j, k) = upwind(s.w(i, j, k), theta, kZ, i, j, k);
  });
}

void diffuse(Box box, Out tendency, In q, Settings settings) {
  const Real across = settings.viscosity / (settings.dx * settings.dx);
  const Real along = settings.viscosity / (settings.dz * settings.dz);
  for_each(box, [&](int i, int j, int k) {
    const Real around = (q(i - 1, j, k) + q(i + 1, j, k)) + (q(i, j - 1, k) + q(i, j + 1, k));
    tendency(i, j, k) += across * (around - 4 * q(i, j, k)) +
                         along * (q(i, j, k - 1) + q(i, j, k + 1) - 2 * q(i, j, k));
  });
}

/// Along z, only what is not linear in the heat.
void push(Box box, Out on_u, Out on_v, Out on_w, In pressure, State s, Rest rest,
          Settings settings) {
  const auto excess = [&](int i, int j, int k) {
    return pressure(i, j, k) - rest.stiffness(k) * s.heat(i, j, k);
  };
  for_each(box, [&](int i, int j, int k) {
    on_u(i, j, k) -= (pressure(i, j, k) - pressure(i - 1, j, k)) * (1 / settings.dx);
    on_v(i, j, k) -= (pressure(i, j, k) - pressure(i, j - 1, k)) * (1 / settings.dx);
    on_w(i, j, k) -= (excess(i, j, k) - excess(i, j, k - 1)) * (1 / settings.dz);
  });
}

/// Goes from `old` by `dt`. Vertical sound and buoyancy act on `old` for `lag` of that time.
void step_explicitly(Box box, State next, State old, State now, State tendency, In on_levels,
                     Rest rest, Settings settings, Real dt, Real lag) {
  for_each(box, [&](int i, int j, int k) {
    const Real outflow =
        (now.u(i + 1, j, k) - now.u(i, j, k)) + (now.v(i, j + 1, k) - now.v(i, j, k));
    Real rho = old.rho(i, j, k) - dt / settings.dx * outflow;
    Real heat = old.heat(i, j, k) + dt * tendency.heat(i, j, k);
    Real w = old.w(i, j, k) + dt * tendency.w(i, j, k);
    if (lag > 0) {
      const Real r = lag * dt / settings.dz;
      rho -= r * (old.w(i, j, k + 1) - old.w(i, j, k));
      heat -=
          r * (on_levels(i, j, k + 1) * old.w(i, j, k + 1) - on_levels(i, j, k) * old.w(i, j, k));
      w -= r * (rest.stiffness(k) * old.heat(i, j, k) -
                rest.stiffness(k - 1) * old.heat(i, j, k - 1)) +
           lag * dt * kGravity / 2 * (old.rho(i, j, k) + old.rho(i, j, k - 1));
    }
    next.rho(i, j, k) = rho;
    next.heat(i, j, k) = heat;
    next.w(i, j, k) = w;
    next.u(i, j, k) = old.u(i, j, k) + dt * tendency.u(i, j, k);
    next.v(i, j, k) = old.v(i, j, k) + dt * tendency.v(i, j, k);
  });
}

/// Vertical sound and buoyancy, backwards in time: a tridiagonal system for `w` in each column.
void solve_columns(Box box, State next, State guess, In on_levels, Rest rest, Settings settings,
                   Real dt) {
  const Real r = dt / settings.dz;
  const Real weight = dt * kGravity / 2;
  Array<Real> c(box);
  Array<Real> d(box);
  for (const int j : box.j) {
    for (const int i : box.i) {
      c(i, j, box.k.lo) = d(i, j, box.k.lo) = 0;
      for (const int k : box.k.grow(-1, 0)) {
        const Real below = r * rest.stiffness(k - 1);
        const Real above = r * rest.stiffness(k);
        const Real lower = r * weight - r * below * on_levels(i, j, k - 1);
        const Real middle = 1 + r * (below + above) * on_levels(i, j, k);
        const Real upper = -r * weight - r * above * on_levels(i, j, k + 1);
        const Real right = guess.w(i, j, k) -
                           (above * guess.heat(i, j, k) - below * guess.heat(i, j, k - 1)) -
                           weight * (guess.rho(i, j, k) + guess.rho(i, j, k - 1));
        const Real inverse = 1 / (middle - lower * c(i, j, k - 1));
        c(i, j, k) = upper * inverse;
        d(i, j, k) = (right - lower * d(i, j, k - 1)) * inverse;
      }
      Real top = 0;
      next.w(i, j, box.k.hi) = top;
      for (int k = box.k.hi - 1; k >= box.k.lo; --k) {
        const Real w = d(i, j, k) - c(i, j, k) * top;
        next.rho(i, j, k) = guess.rho(i, j, k) - r * (top - w);
        next.heat(i, j, k) =
            guess.heat(i, j, k) - r * (on_levels(i, j, k + 1) * top - on_levels(i, j, k) * w);
        next.w(i, j, k) = top = w;
      }
    }
  }
}

/// `next` is `old` after `dt`, with the tendencies of `now`.
void runge_kutta_stage(Box box, State next, State old, State now, Rest rest, Settings settings,
                       Real dt, Real lag) {
  fill_boundaries(box, now);
  const Box wide = box.grow(kHalo - 1);
  Array<Real> u(wide), v(wide), w(wide), theta(wide), pressure(wide);
  diagnose(wide, u, v, w, theta, pressure, now, rest);

  Array<Real> on_heat(box), on_u(box), on_v(box), on_w(box), on_levels(with_lid(box));
  advect_heat(box, on_heat, on_levels, theta, now, settings);
  advect_wind(box, on_u, u, kX, now, settings);
  advect_wind(box, on_v, v, kY, now, settings);
  advect_wind(box, on_w, w, kZ, now, settings);
  diffuse(box, on_heat, theta, settings);
  diffuse(box, on_u, u, settings);
  diffuse(box, on_v, v, settings);
  diffuse(box, on_w, w, settings);
  push(box, on_u, on_v, on_w, pressure, now, rest, settings);

  Array<Real> rho_guess(box), heat_guess(box), w_guess(box);
  const State guess{rho_guess, heat_guess, next.u, next.v, w_guess};
  step_explicitly(box, guess, old, now, {{}, on_heat, on_u, on_v, on_w}, on_levels, rest, settings,
                  dt, lag);
  solve_columns(box, next, guess, on_levels, rest, settings, (1 - lag) * dt);
}

}  // namespace
}  // namespace bubble

// Wicker and Skamarock's three stages. The last is centred in time, which gives second order.
#pragma halogen stencil
void advance(Domain domain, bubble::State state, bubble::Rest rest, bubble::Settings settings,
             int steps) {
  using namespace bubble;
  const Box box = domain.box();
  const Box all = with_lid(box).grow(kHalo);
  for (int step = 0; step < steps; ++step) {
    Array<Real> rho1(all), heat1(all), u1(all), v1(all), w1(all);
    Array<Real> rho2(all), heat2(all), u2(all), v2(all), w2(all);
    const State first{rho1, heat1, u1, v1, w1};
    const State second{rho2, heat2, u2, v2, w2};
    runge_kutta_stage(box, first, state, state, rest, settings, settings.dt / 3, 0);
    runge_kutta_stage(box, second, state, first, rest, settings, settings.dt / 2, 0);
    runge_kutta_stage(box, state, state, second, rest, settings, settings.dt, 0.5);
  }
}
