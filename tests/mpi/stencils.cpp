// Steps whose messages can be counted by hand.
#include "step.hpp"

using namespace halogen;

#pragma halogen stencil
void smooth(Box box, Field<double> out, Field<const double> in) {
  for_each(box, [&](int i, int j, int k) {
    out(i, j, k) += in(i - 1, j, k) + in(i + 1, j, k) + in(i, j - 2, k) + in(i, j + 1, k);
  });
}

// Nothing writes `in`, so its halo stays valid.
#pragma halogen stencil
STEP(star) {
  for (int step = 0; step < steps; ++step) smooth(domain, a, in);
}

// Both fields travel in one message, with their corners, and through the periodic boundary.
#pragma halogen stencil
STEP(wrapped) {
  const Box box = domain.box();
  const Array<double> sum(box);
  for (int step = 0; step < steps; ++step) {
    for (const Field<double> field : {a, b}) fill_halo<1>(field, box, periodic(), periodic());
    for_each(box, [&](int i, int j, int k) {
      sum(i, j, k) =
          a(i - 1, j - 1, k) + a(i + 1, j + 1, k) + b(i + 1, j - 1, k) + b(i - 1, j + 1, k);
    });
    for_each(box, [&](int i, int j, int k) { a(i, j, k) = b(i, j, k) = sum(i, j, k) / 4; });
  }
}

// It is called with `a` for `in`, so the first nest outdates the halo that the last one reads.
#pragma halogen stencil
STEP(twins) {
  const Box box = domain.box();
  smooth(box, b, in);
  for_each(box, [&](int i, int j, int k) { a(i, j, k) = 2 * b(i, j, k); });
  smooth(box, b, in);
}
