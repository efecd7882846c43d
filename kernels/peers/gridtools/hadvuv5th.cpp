// Every stage is inlined by hand into one.
#include "common.hpp"

namespace peer {

template <class Line>
GT_FUNCTION Real upwind(Real rate, Line q) {
  constexpr Real wu3 = 1.0 / 30;
  constexpr Real wu2 = -1.0 / 4;
  constexpr Real w0 = -1.0 / 3;
  constexpr Real wd1 = -1.0 / 2;
  constexpr Real wd2 = 1.0 / 20;
  const Real forward = wd2 * q(2) + wu3 * q(-3) + w0 * q(0) + q(-1) + wu2 * q(-2) + wd1 * q(1);
  const Real backward = wu2 * q(2) + wu3 * q(3) + w0 * q(0) + q(1) + wd2 * q(-2) + wd1 * q(-1);
  return rate * (rate > 0 ? forward : -backward);
}

struct Advection {
  using u_tend = inout_accessor<0>;
  using v_tend = inout_accessor<1>;
  using u = in_accessor<2, extent<-3, 3, -3, 3>>;
  using v = in_accessor<3, extent<-3, 3, -3, 3>>;
  using acrlat0 = in_accessor<4>;
  using acrlat1 = in_accessor<5>;
  using tgrlatda0 = in_accessor<6>;
  using tgrlatda1 = in_accessor<7>;
  using param_list = make_param_list<u_tend, v_tend, u, v, acrlat0, acrlat1, tgrlatda0, tgrlatda1>;

  template <class Q, class Eval>
  GT_FUNCTION static Real advect(Eval&& eval, Real rate_i, Real speed_j) {
    constexpr Real inv_r = 1.0 / 6371229;
    constexpr Real scale_i = 1.0 / 2048;
    constexpr Real scale_j = 3.0 / 4096;
    return upwind(rate_i, [&](int n) { return eval(Q(n, 0)); }) * scale_i +
           upwind(speed_j * inv_r, [&](int n) { return eval(Q(0, n)); }) * scale_j;
  }

  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval) {
    constexpr Real third = 1.0 / 3;
    const Real u_at_u = (eval(u(-1, 0)) + eval(u()) + eval(u(1, 0))) * third;
    const Real v_at_u = (eval(v(0, -1)) + eval(v()) + (eval(v(1, -1)) + eval(v(1, 0)))) * 0.25F;
    const Real u_at_v = (eval(u(-1, 0)) + eval(u(-1, 1)) + (eval(u()) + eval(u(0, 1)))) * 0.25F;
    const Real v_at_v = (eval(v(0, -1)) + eval(v()) + eval(v(0, 1))) * third;
    const Real new_u =
        advect<u>(eval, u_at_u * eval(acrlat0()), v_at_u) + eval(u()) * v_at_u * eval(tgrlatda0());
    const Real new_v =
        advect<v>(eval, u_at_v * eval(acrlat1()), v_at_v) - u_at_v * u_at_v * eval(tgrlatda1());
    eval(u_tend()) = new_u;
    eval(v_tend()) = new_v;
  }
};

}  // namespace peer

template <class... Fields>
void hadvuv5th(halogen::Box domain, Fields... fields) {
  peer::launch_stage<peer::Advection>(domain, fields...);
}
