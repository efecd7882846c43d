// One step of Sadourny's enstrophy-conserving shallow-water scheme in each layer, written as a
// model would: one loop for each temporary array.
#include <halogen/halogen.hpp>

#include "../real.hpp"

using namespace halogen;

#pragma halogen stencil
void shallow_water(Box domain, Field<Real> u_out, Field<Real> v_out, Field<Real> h_out,
                   Field<const Real> u, Field<const Real> v, Field<const Real> h,
                   Field<const Real, J> coriolis, Real dt, Real dx, Real dy) {
  constexpr Real g = 9.81;
  const Box wide{domain.i.grow(1, 1), domain.j.grow(1, 1), domain.k};
  Array<Real> mass_u(wide);
  Array<Real> mass_v(wide);
  Array<Real> vorticity(wide);
  Array<Real> energy(wide);
  for_each(wide, [&](int i, int j, int k) {
    mass_u(i, j, k) = 0.5F * (h(i - 1, j, k) + h(i, j, k)) * u(i, j, k);
  });
  for_each(wide, [&](int i, int j, int k) {
    mass_v(i, j, k) = 0.5F * (h(i, j - 1, k) + h(i, j, k)) * v(i, j, k);
  });
  for_each(wide, [&](int i, int j, int k) {
    const Real curl = (v(i, j, k) - v(i - 1, j, k)) / dx - (u(i, j, k) - u(i, j - 1, k)) / dy;
    vorticity(i, j, k) = 4 * (curl + coriolis(j)) /
                         (h(i - 1, j - 1, k) + h(i, j - 1, k) + h(i - 1, j, k) + h(i, j, k));
  });
  for_each(wide, [&](int i, int j, int k) {
    energy(i, j, k) =
        g * h(i, j, k) + 0.25F * (u(i, j, k) * u(i, j, k) + u(i + 1, j, k) * u(i + 1, j, k) +
                                  v(i, j, k) * v(i, j, k) + v(i, j + 1, k) * v(i, j + 1, k));
  });
  for_each(domain, [&](int i, int j, int k) {
    const Real across =
        mass_v(i - 1, j, k) + mass_v(i, j, k) + mass_v(i - 1, j + 1, k) + mass_v(i, j + 1, k);
    u_out(i, j, k) = u(i, j, k) + dt / 8 * (vorticity(i, j, k) + vorticity(i, j + 1, k)) * across -
                     dt * (energy(i, j, k) - energy(i - 1, j, k)) / dx;
  });
  for_each(domain, [&](int i, int j, int k) {
    const Real across =
        mass_u(i, j - 1, k) + mass_u(i, j, k) + mass_u(i + 1, j - 1, k) + mass_u(i + 1, j, k);
    v_out(i, j, k) = v(i, j, k) - dt / 8 * (vorticity(i, j, k) + vorticity(i + 1, j, k)) * across -
                     dt * (energy(i, j, k) - energy(i, j - 1, k)) / dy;
  });
  for_each(domain, [&](int i, int j, int k) {
    h_out(i, j, k) = h(i, j, k) - dt * ((mass_u(i + 1, j, k) - mass_u(i, j, k)) / dx +
                                        (mass_v(i, j + 1, k) - mass_v(i, j, k)) / dy);
  });
}
