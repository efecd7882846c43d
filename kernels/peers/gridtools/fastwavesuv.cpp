// Every stage is inlined by hand into one.
#include "common.hpp"

namespace peer {

struct Winds {
  using u_out = inout_accessor<0>;
  using v_out = inout_accessor<1>;
  using u = in_accessor<2>;
  using u_tens = in_accessor<3>;
  using v = in_accessor<4>;
  using v_tens = in_accessor<5>;
  using wgtfac = in_accessor<6, extent<0, 1, 0, 1, 0, 1>>;
  using pp = in_accessor<7, extent<0, 1, 0, 1, -1, 1>>;
  using hhl = in_accessor<8, extent<0, 1, 0, 1, 0, 1>>;
  using rho = in_accessor<9, extent<0, 1, 0, 1>>;
  using fx = in_accessor<10>;
  using param_list = make_param_list<u_out, v_out, u, u_tens, v, v_tens, wgtfac, pp, hhl, rho, fx>;

  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval) {
    constexpr Real dt = 10;
    constexpr Real fy = 1.0 / 2048;
    const auto pp_half = [&](int i, int j, int k) {
      const Real weight = eval(wgtfac(i, j, k));
      return weight * eval(pp(i, j, k)) + (1 - weight) * eval(pp(i, j, k - 1));
    };
    const auto dpp = [&](int i, int j) { return pp_half(i, j, 1) - pp_half(i, j, 0); };
    const auto gradient = [&](int i, int j) {
      const Real slope =
          ((eval(hhl(0, 0, 1)) + eval(hhl())) - (eval(hhl(i, j, 1)) + eval(hhl(i, j, 0)))) /
          ((eval(hhl(0, 0, 1)) - eval(hhl())) + (eval(hhl(i, j, 1)) - eval(hhl(i, j, 0))));
      return (eval(pp(i, j, 0)) - eval(pp())) + (0.5F * (dpp(i, j) + dpp(0, 0))) * slope;
    };
    const Real new_u =
        eval(u()) + dt * (eval(u_tens()) -
                          gradient(1, 0) * ((2 * eval(fx())) / (eval(rho(1, 0)) + eval(rho()))));
    const Real new_v =
        eval(v()) +
        dt * (eval(v_tens()) - gradient(0, 1) * ((2 * fy) / (eval(rho(0, 1)) + eval(rho()))));
    eval(u_out()) = new_u;
    eval(v_out()) = new_v;
  }
};

}  // namespace peer

template <class... Fields>
void fastwavesuv(halogen::Box domain, Fields... fields) {
  peer::launch_stage<peer::Winds>(domain, fields...);
}
