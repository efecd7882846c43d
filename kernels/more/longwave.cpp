// Grey long-wave radiation in each column. The state is in single precision, and the fluxes, whose
// small differences do the heating, are in double.
#include <cmath>
#include <halogen/halogen.hpp>

using namespace halogen;

#pragma halogen stencil
void longwave(Box domain, Field<float> heating, Field<const float> temperature,
              Field<const float> vapour, Field<const float> thickness,
              Field<const float, I, J> ground) {
  constexpr double sigma = 5.67e-8;
  if (domain.empty()) return;
  const int top = domain.k.lo;
  const int surface = domain.k.hi;
  const Box faces{domain.i, domain.j, {top, surface + 1}};
  Array<float> passed(domain);
  Array<double> emitted(domain);
  Array<double> down(faces);
  Array<double> up(faces);
  const auto radiance = [](double t) { return sigma * (t * t) * (t * t); };

  for_each(domain, [&](int i, int j, int k) {
    const float depth =
        std::fabs(thickness(i, j, k)) * (0.01F + std::sqrt(std::fabs(vapour(i, j, k))));
    passed(i, j, k) = 1 / (1 + depth * (1 + 0.5F * depth));
    emitted(i, j, k) = (1 - passed(i, j, k)) * radiance(temperature(i, j, k));
  });
  for (const int j : domain.j) {
    for (const int i : domain.i) {
      down(i, j, top) = 0;
      for (int k = top; k < surface; ++k)
        down(i, j, k + 1) = down(i, j, k) * passed(i, j, k) + emitted(i, j, k);
      up(i, j, surface) = radiance(ground(i, j));
      for (int k = surface - 1; k >= top; --k)
        up(i, j, k) = up(i, j, k + 1) * passed(i, j, k) + emitted(i, j, k);
    }
  }
  for_each(domain, [&](int i, int j, int k) {
    const double gain = (down(i, j, k) - up(i, j, k)) - (down(i, j, k + 1) - up(i, j, k + 1));
    heating(i, j, k) = static_cast<float>(gain / thickness(i, j, k));
  });
}
