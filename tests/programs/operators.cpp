// Each operator, in the forms that stress the generator.
#include <halogen/operators.hpp>

using namespace halogen;

using In = Field<const double>;
using Out = Field<double>;
template <class T>
using Matrix = Field<const T, I, J>;

namespace {

/// A user's operator, point by point.
template <class X>
auto diagonal_mean(const X& x) {
  return pointwise(
      shape(x).template shrunk<I>(1, 1).template shrunk<J>(1, 1),
      [](int i, int j, int k, const auto& q) {
        return 0.5 * (q(i - 1, j - 1, k) + q(i + 1, j + 1, k));
      },
      x);
}

/// And one that is made of others.
template <class X>
auto sharpened(const X& x) {
  return composite([](const auto& q) { return 2 * q - diagonal_mean(diagonal_mean(q)); }, x);
}

}  // namespace

#pragma halogen stencil
void diffuses_in_place(Box box, Out q, Field<const float, J> weight, double dx, int steps) {
  for (int step = 0; step < steps; ++step)
    assign(slice(q, box), q - 0.001 * weight * biharmonic<I, J>(q, Spacing{dx, dx}));
}

#pragma halogen stencil
void staggers(Box box, Out spin, Out tendency, In u, In v, In w, In q) {
  const Spacing h{0.5, 2.0, 3.0};
  const auto wind = components(u, v, w);
  const auto vorticity = curl(wind, h);
  const auto tilt = stage([&](int i, int j, int k) { return q(i, j, k) * k; });
  assign(slice(spin, box),
         forward_average<J>(vorticity.x) + vorticity.y * vorticity.z + sharpened(tilt));
  const auto flux = components(u * weno5<I>(q, u), v * upwind<J, 5>(q, v), w * upwind<K, 3>(q, w));
  assign(slice(tendency, box),
         -divergence(flux, h) + centred_difference<K>(sqrt(abs(q))) / shift<I>(u, 2));
}

#pragma halogen stencil
void runs_along_columns(Box box, Out out, Field<long, I, K> counts, In right,
                        Field<const int> flags, Field<const float, K> depth) {
  const auto above = cumulative_sum(slice(right * depth, box));
  assign(slice(out, box), tridiagonal(depth, 4, -1, above) - max<K>(slice(right, box)));
  assign(slice(counts, box), sum<J>(slice(flags, box)));
}

#pragma halogen stencil
void reduces(Box box, Out unit, Field<double, I> results, In q, Field<const float, I> row) {
  const auto inside = slice(q, box);
  const double size = norm2(slice(laplacian(q, Spacing{1.0}), box));
  assign(slice(unit, box), q / size);
  results(0) = min(inside) + norm_max(inside);
  results(1) = dot(inside, row) + norm1(slice(row, box));
}

#pragma halogen stencil
void multiplies(Box box, Field<double, I, J> out, Out modes, Field<double, I> results,
                Matrix<int> whole_x, Matrix<double> whole_y, In q) {
  if (box.empty()) return;
  const Box square{box.i, box.i};
  const auto x = slice(whole_x, square);
  const auto y = slice(whole_y, square);
  assign(slice(out, square), matmul(x, transpose(y)));
  assign(slice(modes, box), matmul<K>(slice(whole_y, {box.k, box.k}), slice(q, box)));
  results(0) = trace(matmul(x, y)) + trace(y);
  if (box.i.size() < 3) return;
  results(1) = matmul(x, y)(1, 2);
  results(2) = matmul(transpose(x), y)(1, 2);
  results(3) = matmul(x, transpose(y))(1, 2);
  results(4) = matmul(transpose(x), transpose(y))(1, 2);
}

#pragma halogen stencil
void assigns_whole(Box box, Out out, Field<const int> x, In y, int margin) {
  const Array<float> t(box);
  assign(t, y);
  assign(slice(t, box.grow(-margin, 0, 0)), 0.1 * x + shift<J>(y, 1));
  assign(slice(out, box.grow(0, -1, 0)), centred_difference<J>(t));
}
