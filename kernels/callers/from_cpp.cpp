// The other languages call this in turn with their own loop, on the same arrays.
#include <chrono>
#include <halogen/halogen.hpp>

using namespace halogen;

void hdiffsa(Box domain, Field<double> phi_out, Field<const double> phi, Field<const double> mask,
             Field<const double, J> crlato, Field<const double, J> crlatu);

/// Each array has a halo of 4 along i and j.
extern "C" double seconds_from_cpp(int size, int calls, double* out, const double* phi,
                                   const double* mask, const double* weights) {
  const Box domain{size, size, size};
  const Box box = domain.grow(4, 4, 0);
  const auto start = std::chrono::steady_clock::now();
  for (int n = 0; n < calls; ++n)
    hdiffsa(domain, {out, box}, {phi, box}, {mask, box}, {weights, box}, {weights, box});
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
