// Prints a wind speed. With any argument, it makes one energy negative first.
#include <cmath>
#include <cstdio>
#include <halogen/halogen.hpp>

using namespace halogen;

#pragma halogen stencil
void wind_speed(Box domain, Field<double> out, Field<const double> energy) {
#pragma halogen pipeline(trapping)
  auto speed = stage([&](int i, int j, int k) { return std::sqrt(2 * energy(i, j, k)); });
  for_each(domain, [&](int i, int j, int k) {
    out(i, j, k) = 0.5 * (speed(i, j, k) + speed(i + 1, j, k));
  });
}

int main(int argc, char** /*argv*/) {
  const Box domain{16, 8, 4};
  Array<double> energy(domain.grow(1));
  Array<double> out(domain);
  for_each(domain.grow(1), [&](int i, int j, int k) { energy(i, j, k) = 50; });
  if (argc > 1) energy(5, 3, 2) = -1;
  wind_speed(domain, out, energy);
  std::printf("%g m/s\n", out(5, 3, 2));
}
