// Five tracers carried by one wind along all three axes, with minmod-limited slopes.
#include <algorithm>
#include <halogen/halogen.hpp>

#include "../real.hpp"

using namespace halogen;

namespace {

using In = Field<const Real>;

Real minmod(Real a, Real b) { return a * b <= 0 ? 0 : (a > 0 ? std::min(a, b) : std::max(a, b)); }

/// Through the face before each cell, along (Di, Dj, Dk).
template <int Di, int Dj, int Dk>
auto flux_of(In q, In courant) {
  auto slope = stage([=](int i, int j, int k) {
    return minmod(q(i, j, k) - q(i - Di, j - Dj, k - Dk), q(i + Di, j + Dj, k + Dk) - q(i, j, k));
  });
  return stage([=](int i, int j, int k) {
    const Real c = courant(i, j, k);
    return c > 0 ? c * (q(i - Di, j - Dj, k - Dk) + 0.5F * (1 - c) * slope(i - Di, j - Dj, k - Dk))
                 : c * (q(i, j, k) - 0.5F * (1 + c) * slope(i, j, k));
  });
}

}  // namespace

#pragma halogen stencil
void tracers(Box domain, Field<Real> vapour_out, Field<Real> cloud_out, Field<Real> ice_out,
             Field<Real> rain_out, Field<Real> snow_out, In vapour, In cloud, In ice, In rain,
             In snow, In u, In v, In w) {
  const auto advect = [&](Field<Real> out, In q) {
    auto along_i = flux_of<1, 0, 0>(q, u);
    auto along_j = flux_of<0, 1, 0>(q, v);
    auto along_k = flux_of<0, 0, 1>(q, w);
    for_each(domain, [&](int i, int j, int k) {
      out(i, j, k) = q(i, j, k) - (along_i(i + 1, j, k) - along_i(i, j, k)) -
                     (along_j(i, j + 1, k) - along_j(i, j, k)) -
                     (along_k(i, j, k + 1) - along_k(i, j, k));
    });
  };
  advect(vapour_out, vapour);
  advect(cloud_out, cloud);
  advect(ice_out, ice);
  advect(rain_out, rain);
  advect(snow_out, snow);
}
