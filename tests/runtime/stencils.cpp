#include "stencils.hpp"

#include <cassert>
#include <stdexcept>

using namespace halogen;

#pragma halogen stencil
void shift_twice(Box box, Out out, In in) {
  auto west = stage([&](int i, int j, int k) { return in(i - 1, j, k); });
#pragma halogen buffer(west)
  Array<double> north(box);
  for_each(box, [&](int i, int j, int k) { north(i, j, k) = west(i, j + 1, k); });
  for_each(box, [&](int i, int j, int k) {
    if (i >= box.i.lo) north(i, j, k) *= 2;
  });
  for_each(box, [&](int i, int j, int k) { out(i, j, k) = north(i, j, k); });
}

#pragma halogen stencil
void add(Box box, Out out, In in, const double& amount) {
  for_each(box, [&](int i, int j, int k) { out(i, j, k) = in(i, j, k) + amount; });
}

#pragma halogen stencil
void guarded(Out out, In in, In extra, bool use_extra) {
  for_each(out.box(), [&](int i, int j, int k) {
    out(i, j, k) = i > out.box().i.lo ? in(i, j, k) - in(i - 1, j, k) : 0;
    if (i + 1 < out.box().i.hi && in(i + 1, j, k) < 0) out(i, j, k) = -1;
    if (use_extra) out(i, j, k) += extra(i, j, k);
  });
}

#pragma halogen stencil
void contracted(Box box, Out out, In in) {
#pragma halogen fp(fast)
  assert(box.j.lo >= 0);
  if (box.i.lo < 0) throw std::invalid_argument("negative");
  for_each(box, [&](int i, int j, int k) {
    out(i, j, k) = in(i, j, k) * 0.1 + in(i, j, k) * in(i, j, k);
  });
}

#pragma halogen stencil
void Model::decay() {
  for_each(state_.box(), [this](int i, int j, int k) { state_(i, j, k) *= rate_; });
}
