// Twenty explicit steps of the heat equation. The halos hold the boundary's fixed values.
#include <halogen/halogen.hpp>
#include <utility>

#include "../real.hpp"

using namespace halogen;

// The result is in `t`, and the step before it in `next`.
#pragma halogen stencil
void heat(Box domain, Field<Real> t, Field<Real> next) {
  constexpr int steps = 20;
  constexpr Real r = 0.1;
  for (int step = 0; step < steps; ++step) {
    for_each(domain, [&](int i, int j, int k) {
      const Real around = (t(i - 1, j, k) + t(i + 1, j, k)) + (t(i, j - 1, k) + t(i, j + 1, k)) +
                          (t(i, j, k - 1) + t(i, j, k + 1));
      next(i, j, k) = (1 - 6 * r) * t(i, j, k) + r * around;
    });
    std::swap(t, next);
  }
}
