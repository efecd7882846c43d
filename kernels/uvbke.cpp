// The contravariant wind at cell corners, times half a time step (FV3).
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

#pragma halogen stencil
void uvbke(Box domain, Field<Real> ub, Field<Real> vb, Field<const Real> uc, Field<const Real> vc,
           Field<const Real> cosa, Field<const Real> rsina) {
  constexpr Real dt5 = 112.5;

  for_each(domain, [&](int i, int j, int k) {
    ub(i, j, k) =
        rsina(i, j, k) *
        (dt5 * ((uc(i, j - 1, k) + uc(i, j, k)) - cosa(i, j, k) * (vc(i - 1, j, k) + vc(i, j, k))));
  });
  for_each(domain, [&](int i, int j, int k) {
    vb(i, j, k) =
        rsina(i, j, k) *
        (dt5 * ((vc(i - 1, j, k) + vc(i, j, k)) - cosa(i, j, k) * (uc(i, j - 1, k) + uc(i, j, k))));
  });
}
