// Semi-Lagrangian advection along i: the departure point's offset is known only at run time.
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

#pragma halogen stencil
void semi_lag(Box domain, Field<Real> phi_out, Field<const Real> phi, Real shift) {
#pragma halogen assume(-4 < shift && shift < 4)
  const int n = static_cast<int>(shift) - (shift < 0 ? 1 : 0);
  const Real w = shift - n;
  for_each(domain, [&](int i, int j, int k) {
    phi_out(i, j, k) = (1 - w) * phi(i + n, j, k) + w * phi(i + n + 1, j, k);
  });
}
