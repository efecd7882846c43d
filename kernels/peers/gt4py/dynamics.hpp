// The warm-bubble model's step, over the kernels that GT4Py has generated from dynamics.py.
#pragma once

#include <algorithm>
#include <bubble/dynamics.hpp>
#include <deque>
#include <map>

namespace peer {

using bubble::kHalo;
using bubble::State;
using halogen::Box;
using Values = halogen::Field<Real>;

class Model {
 public:
  /// GridTools is told that all fields have the strides of `like`.
  Model(Box box, Values like) : box_(box), strides_(like.layout().strides) {}

  State new_state() { return {new_field(), new_field(), new_field(), new_field(), new_field()}; }

  void step(State state, bubble::Rest rest, bubble::Settings settings) const {
    stage(first_, state, state, rest, settings, settings.dt / 3, 0);
    stage(second_, state, first_, rest, settings, settings.dt / 2, 0);
    stage(state, state, second_, rest, settings, settings.dt, 0.5);
  }

 private:
  Values new_field() {
    const Box all = box_.grow(kHalo + 1);
    const halogen::Layout layout{all, strides_};
    const auto before = static_cast<int>(layout.offset(0, 0, 0));
    const auto size = static_cast<int>(layout.offset(all.i.hi, all.j.hi, all.k.hi));
    const auto& memory = memory_.emplace_back(Box{{-before, size - before}});
    std::fill_n(memory.data(), size, 0);
    return {memory.data(), all, strides_};
  }

  /// Periodic along i and j. `is_on_faces` has one more level, and changes sign at the lids.
  void fill_halo(Values f, bool is_on_faces) const {
    const int ni = box_.i.hi;
    const int nj = box_.j.hi;
    const int nk = box_.k.hi + (is_on_faces ? 1 : 0);
    const int row = ni + 2 * kHalo;
#pragma omp parallel
    {
#pragma omp for
      for (int k = 0; k < nk; ++k) {
        for (int j = 0; j < nj; ++j) {
          for (int n = 1; n <= kHalo; ++n) {
            f(-n, j, k) = f(ni - n, j, k);
            f(ni - 1 + n, j, k) = f(n - 1, j, k);
          }
        }
        for (int n = 1; n <= kHalo; ++n) {
          std::copy_n(&f(-kHalo, nj - n, k), row, &f(-kHalo, -n, k));
          std::copy_n(&f(-kHalo, n - 1, k), row, &f(-kHalo, nj - 1 + n, k));
        }
      }
      const Real sign = is_on_faces ? -1 : 1;
#pragma omp for
      for (int j = -kHalo; j < nj + kHalo; ++j) {
        for (int n = 1; n <= kHalo; ++n) {
          const int depth = is_on_faces ? n : n - 1;
          for (int i = -kHalo; i < ni + kHalo; ++i) {
            f(i, j, -n) = sign * f(i, j, depth);
            f(i, j, nk - 1 + n) = sign * f(i, j, nk - 1 - depth);
          }
        }
      }
    }
  }

  /// With its origin at the corner of a halo of 2.
  template <class T, class... Axes>
  static halogen::Field<T, Axes...> widened(halogen::Field<T, Axes...> f) {
    const Box box = f.box();
    return {
        f.data(), {box.i.grow(-2, 2), box.j.grow(-2, 2), box.k.grow(-2, 2)}, f.layout().strides};
  }

  void stage(State next, State old, State now, bubble::Rest rest, bubble::Settings settings,
             Real dt, Real lag) const {
    for (const Values field : {now.rho, now.heat, now.u, now.v}) fill_halo(field, false);
    fill_halo(now.w, true);
    const auto [pressure, theta, u, v, w] = diagnosed_;
    [&](auto... fields) { diagnose(box_.grow(2), widened(fields)...); }(
        u, v, w, theta, pressure, now.rho, now.heat, now.u, now.v, now.w, rest.rho, rest.stiffness);

    const auto [on_levels, on_heat, on_u, on_v, on_w] = tendencies_;
    const Real rdx = 1 / settings.dx;
    const Real rdz = 1 / settings.dz;
    const auto mix = [&](Values tendency, Values q) {
      diffuse(box_, tendency, q, settings.viscosity * rdx * rdx, settings.viscosity * rdz * rdz);
    };
    advect_heat({box_.i, box_.j, box_.k.grow(0, 1)}, on_heat, on_levels, theta, now.u, now.v, now.w,
                rdx);
    mix(on_heat, theta);
    advect_u(box_, on_u, u, now.u, now.v, now.w, rdx, rdz);
    mix(on_u, u);
    advect_v(box_, on_v, v, now.u, now.v, now.w, rdx, rdz);
    mix(on_v, v);
    advect_w(box_, on_w, w, now.u, now.v, now.w, rdx, rdz);
    mix(on_w, w);
    push(box_, on_u, on_v, on_w, pressure, now.heat, rest.stiffness, rdx, rdz);

    // What was diagnosed is no longer needed.
    const State guess = diagnosed_;
    if (lag > 0) {
      guess_centred(box_, guess.rho, guess.heat, guess.w, old.rho, old.heat, old.w, now.u, now.v,
                    on_heat, on_w, on_levels, rest.stiffness, dt, dt * rdx, lag * dt * rdz,
                    lag * dt * bubble::kGravity / 2);
      add_to(box_, next.u, on_u, dt);
      add_to(box_, next.v, on_v, dt);
    } else {
      converge(box_, guess.rho, old.rho, now.u, now.v, dt * rdx);
      add(box_, guess.heat, old.heat, on_heat, dt);
      add(box_, guess.w, old.w, on_w, dt);
      add(box_, next.u, old.u, on_u, dt);
      add(box_, next.v, old.v, on_v, dt);
    }
    solve_columns(box_, next.rho, next.heat, next.w, guess.rho, guess.heat, guess.w, on_levels,
                  rest.stiffness, (1 - lag) * dt * rdz, (1 - lag) * dt * bubble::kGravity / 2);
    for (const int j : box_.j) std::fill_n(&next.w(0, j, box_.k.hi), box_.i.hi, 0);
  }

  Box box_;
  halogen::Strides strides_;
  std::deque<halogen::Array<Real, halogen::I>> memory_;
  State first_ = new_state();
  State second_ = new_state();
  State diagnosed_ = new_state();
  State tendencies_ = new_state();
};

}  // namespace peer

inline void advance(halogen::Domain domain, bubble::State state, bubble::Rest rest,
                    bubble::Settings settings, int steps) {
  static std::map<long, peer::Model> models;
  const halogen::Box box = domain.box();
  const auto [model, is_new] = models.try_emplace(box.size(), box, state.rho);
  if (is_new) {
    // To find each kernel's quicker version is to run it many times, so that needs other fields.
    peer::Model trial(box, state.rho);
    trial.step(trial.new_state(), rest, settings);
  }
  for (int step = 0; step < steps; ++step) model->second.step(state, rest, settings);
}
