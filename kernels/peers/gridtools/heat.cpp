// GridTools has no time loop, so each step is one run.
#include <utility>

#include "common.hpp"

namespace peer {

struct Step {
  using next = inout_accessor<0>;
  using t = in_accessor<1, extent<-1, 1, -1, 1, -1, 1>>;
  using param_list = make_param_list<next, t>;

  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval) {
    constexpr Real r = 0.1;
    const Real around = (eval(t(-1, 0, 0)) + eval(t(1, 0, 0))) +
                        (eval(t(0, -1, 0)) + eval(t(0, 1, 0))) +
                        (eval(t(0, 0, -1)) + eval(t(0, 0, 1)));
    eval(next()) = (1 - 6 * r) * eval(t()) + r * around;
  }
};

}  // namespace peer

void heat(halogen::Box domain, halogen::Field<Real> t, halogen::Field<Real> next) {
  for (int step = 0; step < 20; ++step) {
    peer::launch_stage<peer::Step>(domain, next, t);
    std::swap(t, next);
  }
}
