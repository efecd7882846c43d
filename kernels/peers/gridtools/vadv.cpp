// A forward and a backward multi-stage, with the coefficients in temporaries.
#include "common.hpp"

namespace peer {

using Levels = axis<1>::full_interval;

constexpr Real kRate = 3.0 / 20;

struct Eliminate {
  using c = inout_accessor<0, extent<0, 0, 0, 0, -1, 0>>;
  using d = inout_accessor<1, extent<0, 0, 0, 0, -1, 0>>;
  using u_tens_stage = in_accessor<2>;
  using u_stage = in_accessor<3, extent<0, 0, 0, 0, -1, 1>>;
  using wcon = in_accessor<4, extent<0, 1, 0, 0, 0, 1>>;
  using u_pos = in_accessor<5>;
  using u_tens = in_accessor<6>;
  using param_list = make_param_list<c, d, u_tens_stage, u_stage, wcon, u_pos, u_tens>;

  template <bool HasAbove, bool HasBelow, class Eval>
  GT_FUNCTION static void level(Eval&& eval) {
    Real diagonal = kRate;
    Real right = kRate * eval(u_pos()) + eval(u_tens()) + eval(u_tens_stage());
    Real upper = 0;
    if constexpr (HasBelow) {
      upper = 0.125F * (eval(wcon(1, 0, 1)) + eval(wcon(0, 0, 1)));
      diagonal -= upper;
      right -= upper * (eval(u_stage(0, 0, 1)) - eval(u_stage()));
    }
    if constexpr (HasAbove) {
      const Real lower = -0.125F * (eval(wcon(1, 0, 0)) + eval(wcon()));
      diagonal -= lower + eval(c(0, 0, -1)) * lower;
      right -= lower * (eval(u_stage(0, 0, -1)) - eval(u_stage()) + eval(d(0, 0, -1)));
    }
    const Real inverse = 1 / diagonal;
    eval(c()) = upper * inverse;
    eval(d()) = right * inverse;
  }

  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval, Levels::first_level /*interval*/) {
    level<false, true>(eval);
  }
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval, Levels::modify<1, -1> /*interval*/) {
    level<true, true>(eval);
  }
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval, Levels::last_level /*interval*/) {
    level<true, false>(eval);
  }
};

struct Substitute {
  using out = inout_accessor<0>;
  using d = inout_accessor<1, extent<0, 0, 0, 0, 0, 1>>;
  using c = in_accessor<2>;
  using u_pos = in_accessor<3>;
  using param_list = make_param_list<out, d, c, u_pos>;

  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval, Levels::modify<0, -1> /*interval*/) {
    eval(d()) -= eval(c()) * eval(d(0, 0, 1));
    eval(out()) = kRate * (eval(d()) - eval(u_pos()));
  }
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval, Levels::last_level /*interval*/) {
    eval(out()) = kRate * (eval(d()) - eval(u_pos()));
  }
};

}  // namespace peer

template <class... Fields>
void vadv(halogen::Box domain, Fields... fields) {
  using namespace peer;
  const auto specification = [](auto out, auto u_tens_stage, auto u_stage, auto wcon, auto u_pos,
                                auto u_tens) {
    GT_DECLARE_TMP(Real, c, d);
    return multi_pass(
        execute_forward().stage(Eliminate(), c, d, u_tens_stage, u_stage, wcon, u_pos, u_tens),
        execute_backward().stage(Substitute(), out, d, c, u_pos));
  };
  launch(specification, domain, fields...);
}
