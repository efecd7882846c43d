// Each sweep is inlined by hand into one stage, and only what crosses between sweeps is stored.
#include "../../ppm.hpp"
#include "common.hpp"

namespace peer {

/// The value of `Q` carried through the face before this cell, along (I, J).
template <int I, int J, class Q, class Eval>
GT_FUNCTION Real sweep(Eval&& eval, Real courant) {
  const auto q = [&](int n) { return eval(Q(n * I, n * J)); };
  const auto edge = [&](int n) { return ppm::edge_value(q(n - 2), q(n - 1), q(n), q(n + 1)); };
  return ppm::carried(courant, q(-1), ppm::fit(edge(-1), q(-1), edge(0)), q(0),
                      ppm::fit(edge(0), q(0), edge(1)));
}

template <int I, int J>
struct Carry {
  using carried = inout_accessor<0>;
  using q = in_accessor<1, extent<-3 * I, 2 * I, -3 * J, 2 * J>>;
  using courant = in_accessor<2>;
  using param_list = make_param_list<carried, q, courant>;

  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval) {
    eval(carried()) = sweep<I, J, q>(eval, eval(courant()));
  }
};

template <int I, int J>
struct Advance {
  using advanced = inout_accessor<0>;
  using carried = in_accessor<1, extent<0, I, 0, J>>;
  using swept = in_accessor<2, extent<0, I, 0, J>>;
  using q = in_accessor<3>;
  using area = in_accessor<4>;
  using new_area = in_accessor<5>;
  using param_list = make_param_list<advanced, carried, swept, q, area, new_area>;

  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval) {
    eval(advanced()) = (eval(q()) * eval(area()) + (eval(swept()) * eval(carried()) -
                                                    eval(swept(I, J)) * eval(carried(I, J)))) /
                       eval(new_area());
  }
};

/// The outer sweep and its flux. It also stores the two values that were needed beyond the domain.
template <int I, int J>
struct Flux {
  using flux = inout_accessor<0>;
  using advanced_out = inout_accessor<1>;
  using carried_out = inout_accessor<2>;
  using advanced = in_accessor<3, extent<-3 * I, 2 * I, -3 * J, 2 * J>>;
  using carried = in_accessor<4>;
  using courant = in_accessor<5>;
  using swept = in_accessor<6>;
  using param_list =
      make_param_list<flux, advanced_out, carried_out, advanced, carried, courant, swept>;

  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval) {
    eval(flux()) =
        eval(swept()) * ((sweep<I, J, advanced>(eval, eval(courant())) + eval(carried())) * 0.5F);
    eval(advanced_out()) = eval(advanced());
    eval(carried_out()) = eval(carried());
  }
};

}  // namespace peer

using halogen::Field;

void fvtp2d(halogen::Box domain, Field<Real> q_i, Field<Real> q_j, Field<Real> fx, Field<Real> fx2,
            Field<Real> fy, Field<Real> fy2, Field<const Real> q, Field<const Real> crx,
            Field<const Real> cry, Field<const Real> ra_x, Field<const Real> ra_y,
            Field<const Real> xfx, Field<const Real> yfx, Field<const Real> area) {
  using namespace peer;
  const auto specification = [](auto q_i, auto q_j, auto fx, auto fx2, auto fy, auto fy2, auto q,
                                auto crx, auto cry, auto ra_x, auto ra_y, auto xfx, auto yfx,
                                auto area) {
    GT_DECLARE_TMP(Real, through_i, through_j, after_i, after_j);
    return execute_parallel()
        .ij_cached(through_i, through_j, after_i, after_j)
        .stage(Carry<0, 1>(), through_j, q, cry)
        .stage(Carry<1, 0>(), through_i, q, crx)
        .stage(Advance<0, 1>(), after_j, through_j, yfx, q, area, ra_y)
        .stage(Advance<1, 0>(), after_i, through_i, xfx, q, area, ra_x)
        .stage(Flux<1, 0>(), fx, q_i, fx2, after_j, through_i, crx, xfx)
        .stage(Flux<0, 1>(), fy, q_j, fy2, after_i, through_j, cry, yfx);
  };
  launch(specification, domain, q_i, q_j, fx, fx2, fy, fy2, q, crx, cry, ra_x, ra_y, xfx, yfx,
         area);
}
