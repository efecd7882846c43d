// Each kind of parameter, and names that other languages cannot take as they are.
#include <halogen/halogen.hpp>
#include <stdexcept>

using namespace halogen;

struct Weights {
  float t;
  float T;
  bool lower;
};

namespace model {

// NOLINTBEGIN(readability-identifier-naming)
#pragma halogen stencil
void mélange(Range levels, Field<float, K, I> size, Field<const int, K> in, const Weights& w,
             long& θ) {
  for (const int k : levels) {
    for (const int i : size.box().i) size(k, i) = w.lower ? w.t * in(k) + w.T * i : 0;
  }
  θ += levels.size();
}
// NOLINTEND(readability-identifier-naming)

}  // namespace model

#pragma halogen stencil
double partly_lifted(double* a, int n) {
  if (n < 0) throw std::runtime_error("n is negative");
  for (int i = 0; i < n; ++i) a[i] *= 2;
  return a[0];
}
