// Fourth-order horizontal diffusion, with a limiter that drops up-gradient fluxes (COSMO).
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

#pragma halogen stencil
void hdiffsa(Box domain, Field<Real> phi_out, Field<const Real> phi, Field<const Real> mask,
             Field<const Real, J> crlato, Field<const Real, J> crlatu) {
  auto lap = stage([&](int i, int j, int k) {
    return (((phi(i - 1, j, k) + phi(i + 1, j, k)) - 2 * phi(i, j, k)) +
            crlato(j) * (phi(i, j + 1, k) - phi(i, j, k))) +
           crlatu(j) * (phi(i, j - 1, k) - phi(i, j, k));
  });
  auto flux_i = stage([&](int i, int j, int k) {
    const Real g = lap(i + 1, j, k) - lap(i, j, k);
    return g * (phi(i + 1, j, k) - phi(i, j, k)) > 0 ? 0 : g;
  });
  auto flux_j = stage([&](int i, int j, int k) {
    const Real g = crlato(j) * (lap(i, j + 1, k) - lap(i, j, k));
    return g * (phi(i, j + 1, k) - phi(i, j, k)) > 0 ? 0 : g;
  });
  for_each(domain, [&](int i, int j, int k) {
    phi_out(i, j, k) = phi(i, j, k) + mask(i, j, k) * ((flux_i(i - 1, j, k) - flux_i(i, j, k)) +
                                                       (flux_j(i, j - 1, k) - flux_j(i, j, k)));
  });
}
