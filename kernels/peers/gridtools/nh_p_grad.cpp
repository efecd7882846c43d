// Every stage is inlined by hand into one.
#include "common.hpp"

namespace peer {

struct PressureGradient {
  using Corners = extent<0, 1, 0, 1, 0, 1>;
  using u_out = inout_accessor<0>;
  using v_out = inout_accessor<1>;
  using u = in_accessor<2>;
  using v = in_accessor<3>;
  using rdx = in_accessor<4>;
  using rdy = in_accessor<5>;
  using gz = in_accessor<6, Corners>;
  using pp = in_accessor<7, Corners>;
  using pk3 = in_accessor<8, Corners>;
  using delp = in_accessor<9, extent<0, 1, 0, 1>>;
  using param_list = make_param_list<u_out, v_out, u, v, rdx, rdy, gz, pp, pk3, delp>;

  template <class P, class Eval>
  GT_FUNCTION static Real cross(Eval&& eval, int i, int j) {
    return (eval(gz(0, 0, 1)) - eval(gz(i, j, 0))) * (eval(P(i, j, 1)) - eval(P())) +
           (eval(gz()) - eval(gz(i, j, 1))) * (eval(P(0, 0, 1)) - eval(P(i, j, 0)));
  }

  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval) {
    constexpr Real dt = 0.1;
    const auto wk = [&](int i, int j) { return eval(pk3(i, j, 1)) - eval(pk3(i, j, 0)); };
    const auto force = [&](int i, int j) {
      return dt / (wk(0, 0) + wk(i, j)) * cross<pk3>(eval, i, j) +
             dt / (eval(delp()) + eval(delp(i, j))) * cross<pp>(eval, i, j);
    };
    const Real new_u = (eval(u()) + force(1, 0)) * eval(rdx());
    const Real new_v = (eval(v()) + force(0, 1)) * eval(rdy());
    eval(u_out()) = new_u;
    eval(v_out()) = new_v;
  }
};

}  // namespace peer

template <class... Fields>
void nh_p_grad(halogen::Box domain, Fields... fields) {
  peer::launch_stage<peer::PressureGradient>(domain, fields...);
}
