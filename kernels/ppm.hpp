// One sweep of the piecewise-parabolic method, as the fvtp2d kernels use it.
#pragma once

#include "real.hpp"

namespace ppm {

/// The value on the face between the middle two of four cells.
constexpr Real edge_value(Real far_left, Real left, Real right, Real far_right) {
  constexpr Real p1 = 7.0 / 12;
  constexpr Real p2 = 1.0 / 12;  // The textbook scheme has -1/12; the benchmark does not.
  return p1 * (left + right) + p2 * (far_left + far_right);
}

struct Parabola {
  Real bl;
  Real br;
  Real b0;
  Real smooth;
};

constexpr Parabola fit(Real left_edge, Real q, Real right_edge) {
  const Real bl = left_edge - q;
  const Real br = right_edge - q;
  return {bl, br, bl + br, bl * br < 0 ? 1.0F : 0.0F};
}

/// The value that a Courant number `c` carries through the face between two cells.
constexpr Real carried(Real c, Real q_left, Parabola left, Real q_right, Parabola right) {
  const Real off = left.smooth == 0 ? 1 : 0;
  const Real gate = left.smooth + right.smooth * off;
  const Real corr = c > 0 ? (1 - c) * (left.br - c * left.b0) : (1 + c) * (right.bl + c * right.b0);
  return c > 0 ? q_left + corr * gate : q_right + corr * gate;
}

}  // namespace ppm
