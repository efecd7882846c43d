// Adds the finite-volume pressure-gradient force to the C-grid wind (FV3).
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

#pragma halogen stencil
void p_grad_c(Box domain, Field<Real> u_out, Field<Real> v_out, Field<const Real> u,
              Field<const Real> v, Field<const Real> rdxc, Field<const Real> rdyc,
              Field<const Real> delpc, Field<const Real> gz, Field<const Real> pkc) {
  constexpr Real dt2 = 0.1;

  auto wk = stage([&](int i, int j, int k) { return delpc(i, j, k); });
  for_each(domain, [&](int i, int j, int k) {
    const Real cross = (gz(i - 1, j, k + 1) - gz(i, j, k)) * (pkc(i, j, k + 1) - pkc(i - 1, j, k)) +
                       (gz(i - 1, j, k) - gz(i, j, k + 1)) * (pkc(i - 1, j, k + 1) - pkc(i, j, k));
    u_out(i, j, k) = u(i, j, k) + ((dt2 * rdxc(i, j, k)) / (wk(i - 1, j, k) + wk(i, j, k))) * cross;
  });
  for_each(domain, [&](int i, int j, int k) {
    const Real cross = (gz(i, j - 1, k + 1) - gz(i, j, k)) * (pkc(i, j, k + 1) - pkc(i, j - 1, k)) +
                       (gz(i, j - 1, k) - gz(i, j, k + 1)) * (pkc(i, j - 1, k + 1) - pkc(i, j, k));
    v_out(i, j, k) = v(i, j, k) + ((dt2 * rdyc(i, j, k)) / (wk(i, j - 1, k) + wk(i, j, k))) * cross;
  });
}
