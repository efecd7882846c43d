// Every stage is inlined by hand into one, which is faster here than storing the Laplacian.
#include "common.hpp"

namespace peer {

GT_FUNCTION Real limit(Real flux, Real gradient) { return flux * gradient > 0 ? 0 : flux; }

struct Diffusion {
  using out = inout_accessor<0>;
  using phi = in_accessor<1, extent<-2, 2, -2, 2>>;
  using mask = in_accessor<2>;
  using crlato = in_accessor<3, extent<0, 0, -1, 1>>;
  using crlatu = in_accessor<4, extent<0, 0, -1, 1>>;
  using param_list = make_param_list<out, phi, mask, crlato, crlatu>;

  template <class Eval>
  GT_FUNCTION static void apply(Eval&& eval) {
    const auto lap = [&](int i, int j) {
      const Real centre = eval(phi(i, j));
      return eval(phi(i - 1, j)) + eval(phi(i + 1, j)) - 2 * centre +
             eval(crlato(0, j)) * (eval(phi(i, j + 1)) - centre) +
             eval(crlatu(0, j)) * (eval(phi(i, j - 1)) - centre);
    };
    const Real p = eval(phi());
    const Real l = lap(0, 0);
    const Real west = limit(l - lap(-1, 0), p - eval(phi(-1, 0)));
    const Real east = limit(lap(1, 0) - l, eval(phi(1, 0)) - p);
    const Real south = limit(eval(crlato(0, -1)) * (l - lap(0, -1)), p - eval(phi(0, -1)));
    const Real north = limit(eval(crlato()) * (lap(0, 1) - l), eval(phi(0, 1)) - p);
    eval(out()) = p + eval(mask()) * ((west - east) + (south - north));
  }
};

}  // namespace peer

template <class... Fields>
void hdiffsa(halogen::Box domain, Fields... fields) {
  peer::launch_stage<peer::Diffusion>(domain, fields...);
}
