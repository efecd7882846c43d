// The rules for sums, with mixed types.
#include <halogen/operators.hpp>

using namespace halogen;

template <class T>
using Matrix = Field<const T, I, J>;

#pragma halogen stencil
void sums_by_rules(Box box, Field<double, I> reals, Field<long, I> integers, Matrix<int> x,
                   Matrix<double> y, Field<const int, J> n, Field<const float, I> f, int c) {
  // Each of the integers alone would overflow an int.
  const auto large = slice(x * 400'000'000, box);
  reals(0) = sum(slice(n, box) * 400'000'000 + slice(y, box));
  reals(1) = sum(transpose(slice(y + f, box)));
  reals(2) = sum(0.1 * large);
  integers(0) = sum(large + n);
  integers(1) = sum(transpose(large));
  integers(2) = sum(long{c} * large);
}
