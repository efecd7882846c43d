// The residual of a 27-point operator, as in a multigrid solver.
#include <halogen/halogen.hpp>

#include "../real.hpp"

using namespace halogen;

#pragma halogen stencil
void cube27(Box domain, Field<Real> residual, Field<const Real> x, Field<const Real> b, Real centre,
            Real face, Real edge, Real corner) {
  for_each(domain, [&](int i, int j, int k) {
    const Real weights[] = {centre, face, edge, corner};
    Real sum = 0;
    for (int dk = -1; dk <= 1; ++dk) {
      for (int dj = -1; dj <= 1; ++dj) {
        for (int di = -1; di <= 1; ++di)
          sum += weights[di * di + dj * dj + dk * dk] * x(i + di, j + dj, k + dk);
      }
    }
    residual(i, j, k) = b(i, j, k) - sum;
  });
}
