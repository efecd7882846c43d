// Kernels with operators, each beside the same by hand, and reductions. docs/operators.md has their
// times.
#include <halogen/operators.hpp>

using namespace halogen;

using In = Field<const double>;
using Out = Field<double>;

#pragma halogen stencil
void damp_with_operators(Box box, Out out, In q, double dx, double rate) {
  assign(slice(out, box), q - rate * biharmonic<I, J>(q, Spacing{dx, dx}));
}

#pragma halogen stencil
void damp_by_hand(Box box, Out out, In q, double dx, double rate) {
  const double r = 1 / dx;
  const auto second = [r](const auto& f, int i, int j, int k) {
    return ((f(i + 1, j, k) - f(i, j, k)) * r - (f(i, j, k) - f(i - 1, j, k)) * r) * r +
           ((f(i, j + 1, k) - f(i, j, k)) * r - (f(i, j, k) - f(i, j - 1, k)) * r) * r;
  };
  const auto lap = stage([&](int i, int j, int k) { return second(q, i, j, k); });
  for_each(box,
           [&](int i, int j, int k) { out(i, j, k) = q(i, j, k) - rate * second(lap, i, j, k); });
}

#pragma halogen stencil
void advect_with_operators(Box box, Out out, In q, In u, In v, double dx) {
  const auto flux = components(u * upwind<I, 3>(q, u), v * upwind<J, 3>(q, v));
  assign(slice(out, box), q - divergence(flux, Spacing{dx, dx}));
}

#pragma halogen stencil
void advect_by_hand(Box box, Out out, In q, In u, In v, double dx) {
  const auto flux = [](double flow, double m2, double m1, double p0, double p1) {
    const bool rises = flow > 0;
    return flow * ((5 * (rises ? m1 : p0) + 2 * (rises ? p0 : m1) - (rises ? m2 : p1)) * (1.0 / 6));
  };
  const auto east = stage([&](int i, int j, int k) {
    return flux(u(i, j, k), q(i - 2, j, k), q(i - 1, j, k), q(i, j, k), q(i + 1, j, k));
  });
  const auto north = stage([&](int i, int j, int k) {
    return flux(v(i, j, k), q(i, j - 2, k), q(i, j - 1, k), q(i, j, k), q(i, j + 1, k));
  });
  for_each(box, [&](int i, int j, int k) {
    out(i, j, k) = q(i, j, k) - ((east(i + 1, j, k) - east(i, j, k)) * (1 / dx) +
                                 (north(i, j + 1, k) - north(i, j, k)) * (1 / dx));
  });
}

#pragma halogen stencil
void total(Box box, double& result, In q) { result = sum(slice(q, box)); }

#pragma halogen stencil
void kinetic_energy(Box box, double& result, In rho, In u, In v) {
  const auto speed2 = forward_average<I>(u * u) + forward_average<J>(v * v);
  result = sum(slice(rho * speed2, box)) / 2;
}

#pragma halogen stencil
void largest(Box box, double& result, In q) { result = norm_max(slice(q, box)); }
