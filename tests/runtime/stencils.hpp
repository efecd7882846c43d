#pragma once

#include <halogen/halogen.hpp>

using Out = halogen::Field<double>;
using In = halogen::Field<const double>;

/// out = 2 in(i - 1, j + 1, k), by way of row buffers and an array in memory.
void shift_twice(halogen::Box box, Out out, In in);
void add(halogen::Box box, Out out, In in, const double& amount);
/// The difference to the previous i where there is one, plus `extra` if it is wanted.
void guarded(Out out, In in, In extra, bool use_extra);
void contracted(halogen::Box box, Out out, In in);

class Model {
 public:
  Model(Out state, double rate) : state_(state), rate_(rate) {}
  void decay();

 private:
  Out state_;
  double rate_;
};
