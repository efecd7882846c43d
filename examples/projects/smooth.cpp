// The stencil that each of these projects builds.
#include <halogen/halogen.hpp>

using namespace halogen;

#pragma halogen stencil
void smooth(Box domain, Field<double> out, Field<const double> in, double weight) {
  for_each(domain, [&](int i, int j, int k) {
    const double around = in(i - 1, j, k) + in(i + 1, j, k) + in(i, j - 1, k) + in(i, j + 1, k);
    out(i, j, k) = in(i, j, k) + weight * (around - 4 * in(i, j, k));
  });
}
