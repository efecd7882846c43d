// The five-point horizontal Laplacian on a grid of unit spacing.
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

#pragma halogen stencil
void laplace(Box domain, Field<Real> lap, Field<const Real> phi) {
  for_each(domain, [&](int i, int j, int k) {
    lap(i, j, k) = ((phi(i - 1, j, k) + phi(i + 1, j, k)) + (phi(i, j - 1, k) + phi(i, j + 1, k))) -
                   4 * phi(i, j, k);
  });
}
