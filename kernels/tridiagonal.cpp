// A forward and a backward recurrence in each column, with the data flow of the Thomas algorithm.
#include <halogen/halogen.hpp>

#include "real.hpp"

using namespace halogen;

#pragma halogen stencil
void tridiagonal(Box domain, Field<Real> x, Field<const Real> rhs, Field<const Real> sup) {
  Array<Real> c(domain);
  Array<Real> d(domain);
  if (domain.empty()) return;
  const int top = domain.k.lo;
  const int bottom = domain.k.hi - 1;

  for_each({domain.i, domain.j, {top, top + 1}}, [&](int i, int j, int k) {
    d(i, j, k) = rhs(i, j, k) / 3;
    c(i, j, k) = sup(i, j, k) / 3;
  });
  for_each({domain.i, domain.j, {top + 1, bottom + 1}}, [&](int i, int j, int k) {
    const Real m = 3 + c(i, j, k - 1);
    d(i, j, k) = (rhs(i, j, k) + d(i, j, k - 1)) / m;
    c(i, j, k) = sup(i, j, k) / m;
  });

  for_each({domain.i, domain.j, {bottom, bottom + 1}},
           [&](int i, int j, int k) { x(i, j, k) = d(i, j, k); });
  for (int k = bottom - 1; k >= top; --k) {
    for (const int j : domain.j) {
      for (const int i : domain.i) x(i, j, k) = d(i, j, k) + c(i, j, k) * x(i, j, k + 1);
    }
  }
}
