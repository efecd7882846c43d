// One function for each construct of the language. The tests validate them all.
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <halogen/halogen.hpp>
#include <limits>
#include <tuple>
#include <utility>

using namespace halogen;

using Out = Field<double>;
using In = Field<const double>;

namespace model {

enum class Scheme { kUpwind, kCentred };
constexpr double kWeights[] = {0.25, 0.5, 0.25};
constexpr std::array<float, 2> kPair = {0.1F, 0.2F};
double gravity = 9.81;

struct Grid {
  double dx = 2;
  double dy = dx / 4;
  double area() const { return dx * dy; }
};

struct State {
  Out out;
  In in;
  double dt;
};

class Vector {
 public:
  Vector(double x, double y) : x_(x), y_(y) {}
  Vector operator+(const Vector& other) const { return {x_ + other.x_, y_ + other.y_}; }
  double length() const { return std::sqrt(x_ * x_ + y_ * y_); }

 private:
  double x_;
  double y_;
};

double minmod(double a, double b) {
  if (a * b <= 0) return 0;
  if (std::abs(a) < std::abs(b)) return a;
  return b;
}

void order(double& low, double* high) {
  if (*high < low) std::swap(low, *high);
}

template <int N>
double power(double x) {
  if constexpr (N == 0) {
    return 1;
  } else {
    return x * power<N - 1>(x);
  }
}

auto difference(const auto& f) {
  return stage([f](int i, int j, int k) { return f(i + 1, j, k) - f(i, j, k); });
}

#pragma halogen stencil
void structs_and_globals(const Box& domain, State state) {
  const Grid grid{};
  for_each(domain, [&](int i, int j, int k) {
    const Vector sum = Vector(state.in(i, j, k), gravity) + Vector(state.dt, kPair[1]);
    state.out(i, j, k) = sum.length() / grid.area();
  });
}

}  // namespace model

#pragma halogen stencil
void helpers(Box domain, Out out, In in) {
  auto second = model::difference(model::difference(in));
  for_each(domain, [=](auto i, auto j, auto k) {
    double low = model::minmod(second(i, j, k), second(i - 1, j, k));
    double high = model::power<3>(in(i, j, k));
    model::order(low, &high);
    out(i, j, k) = high - 2 * low;
  });
}

#pragma halogen stencil
void several_results(Box domain, Out sum, Field<float> low, Field<bool> rising, In in) {
  struct Ends {
    double low;
    double high;
  };
  auto ends = stage([&](int i, int j, int k) {
    return Ends{std::min(in(i, j, k), in(i, j + 1, k)),
                std::max({in(i, j, k), in(i, j + 1, k), 0.0})};
  });
  auto parts = stage([&](int i, int j, int k) -> std::tuple<float, int, bool> {
    return {ends(i, j, k).low, i * j, ends(i, j, k).high > in(i, j, k)};
  });
  auto pair = stage([&](int i, int j, int k) {
    return std::make_pair(in(i, j, k), std::array{1.0, in(i, j, k + 1)});
  });
#pragma halogen buffer(parts, pair)
#pragma halogen inline(ends)
  for_each(domain, [&](int i, int j, int k) {
    const auto [least, product, up] = parts(i - 1, j, k);
    int other = 0;
    std::tie(low(i, j, k), other, rising(i, j, k)) = parts(i, j - 1, k + 1);
    sum(i, j, k) =
        up ? least + float(product) : pair(i, j, k).first * pair(i, j, k - 1).second[1] + other;
  });
}

#pragma halogen stencil
void branches(Box domain, Out out, In in, Field<const int> kind, model::Scheme scheme) {
  for_each(domain, [&](int i, int j, int k) {
    if (kind(i, j, k) == 4) return;
    double x = 0;
    switch (kind(i, j, k)) {
      case 1: x = in(i, j, k); [[fallthrough]];
      case 2: x += 1; break;
      case -1: out(i, j, k) = 7; return;
      default: x = model::kWeights[std::abs(kind(i, j, k)) % 3];
    }
    if (scheme == model::Scheme::kUpwind) {
      out(i, j, k) = x * in(x > 0 ? i - 1 : i, j, k);
    } else if (const double y = in(i + 1, j, k); y > 0 && x < 1) {
      out(i, j, k) = y;
    }
  });
}

#pragma halogen stencil
void small_loops(Box domain, Out out, In in) {
  for_each(domain, [&](int i, int j, int k) {
    double window[3];
    for (int n = j - 1; n <= j + 1; ++n) window[n - j + 1] = in(i, n, k);
    out(i, j, k) = 0;
    for (std::size_t n = 0; n < 3; ++n) out(i, j, k) += model::kWeights[n] * window[n];
    for (const double value : window) {
      if (value < -1) break;
      out(i, j, k) -= value;
    }
    int rounds = 3;
    while (rounds-- > 0) out(i, j, k) *= 1.1;
  });
}

#pragma halogen stencil
void boundaries(Out out, In in) {
  const Box box = in.box();
  auto flux = stage([&](int i, int j, int k) { return in(i, j, k) - in(i - 1, j, k); });
#pragma halogen buffer(flux)
  for_each(box, [&](int i, int j, int k) {
    const double west = i == box.i.lo ? 0 : flux(i, j, k);
    const double north = in(i, j + 1 == box.j.hi ? box.j.lo : j + 1, k);
    out(i, j, k) = west + north + in(i, j, std::clamp(k - 2, box.k.lo, box.k.hi - 1));
    if (k < box.k.hi - 1) {
      if (in(i, j, k + 1) < 0) out(i, j, k) = 0;
    }
  });
}

#pragma halogen stencil
void fixed_faces(Out out, In in) {
  const Box box = in.box();
  const auto relax = [box](const auto& f) {
    return stage([=](int i, int j, int k) {
      if (i == box.i.lo || i == box.i.hi - 1 || j == box.j.lo || j == box.j.hi - 1 ||
          k == box.k.lo || k == box.k.hi - 1)
        return f(i, j, k);
      return (f(i - 1, j, k) + f(i + 1, j, k) + f(i, j - 1, k) + f(i, j + 1, k) + f(i, j, k - 1) +
              f(i, j, k + 1)) /
             6;
    });
  };
  auto relaxed = relax(relax(relax(relax(in))));
  for_each(box, [&](int i, int j, int k) { out(i, j, k) = relaxed(i, j, k); });
}

#pragma halogen stencil
void library_calls(Box domain, Out out, Field<float> single, In in, Field<const float> real) {
  for_each(domain, [&](int i, int j, int k) {
    const double x = in(i, j, k);
    const float y = real(i, j, k);
    out(i, j, k) = std::exp(x) + pow(x, 2) + std::pow(std::abs(x), 1.5) + std::atan2(x, y) +
                   std::fma(x, x, 1) + std::fmod(x, 0.3) + std::erf(x) + std::round(4 * x) +
                   std::cbrt(2.2) * (std::isnan(std::log(x)) ? 1 : 2);
    single(i, j, k) = std::sin(y) + cosf(y) + std::pow(y, -1.0F) + std::fmax(y * 0, 0.0F) +
                      (y < std::numeric_limits<float>::infinity() ? std::sqrt(y * y) : 0);
  });
}

// The library's pow(x, 2) is not always x * x, and the plain build has one or the other.
#pragma halogen stencil
void exponents(Box domain, Out captured, Out passed, Out seen, Out given, In in, int n) {
  double two = 2;
  constexpr double kInverse = -1;
  const auto raise = [](double x, double exponent) { return std::pow(x, exponent); };
  auto powers = stage([&](int i, int j, int k) {
    const double x = in(i, j, k);
    return std::array{std::pow(x, two), raise(x + 1, two),
                      std::pow(x + 2, 2) - raise(x, kInverse) + std::pow(x - 3, kInverse)};
  });
  for_each(domain, [&](int i, int j, int k) {
    captured(i, j, k) = powers(i, j, k)[0];
    passed(i, j, k) = powers(i, j, k)[1];
    seen(i, j, k) = powers(i, j, k)[2] * raise(in(i, j, k), 2);
    given(i, j, k) = std::pow(in(i, j, k), n - 1);
  });
}

// On these arguments g++'s own evaluation differs from the library's.
#pragma halogen stencil
void constant_calls(Box domain, Field<float> out, Out wide) {
  for_each(domain, [&](int i, int j, int k) {
    out(i, j, k) = std::tgamma(0.3F) + std::sinh(0.7F) * std::erfc(1.1F) - std::log10(0.37F) +
                   std::tanh(0.43F) + std::asinh(0.9F);
    wide(i, j, k) =
        std::tgamma(0.3) + std::cbrt(0.7) * std::erfc(1.1) - std::sinh(0.37) + std::tanh(0.43);
  });
}

#pragma halogen stencil
void mixed_types(Box domain, Field<float> out, Field<long> count, Field<const float> in, In wide,
                 int n) {
  for_each(domain, [&](int i, int j, int k) {
    const int half = 1 / 2;
    const float narrow = static_cast<float>(wide(i, j, k) / 3);
    out(i, j, k) = static_cast<float>(0.1 * in(i, j, k) + 0.1F * in(i, j, k) + half +
                                      (narrow - wide(i, j, k) / 3) * 1e8);
    count(i, j, k) = (i - n) / 5 + (j != 0 ? k / j + i % j : -1) + (long{i} << 33) + (~i & 6) +
                     static_cast<long>(10 * wide(i, j, k));
  });
}

#pragma halogen stencil
void plain_loops(Box domain, Out out, In in, Field<const double, K> height) {
  Array<double> lap(domain.grow(1, 1, 0));
  Array<double, K> scale(domain);
  int i;
  int j;
  double centre;
  for (const int k : domain.k) scale(k) = std::exp(height(k));
  for (int k = domain.k.lo; k != domain.k.hi; k += 1) {
    const double factor = scale(k) / 2;
    for (j = domain.j.lo - 1; j <= domain.j.hi; j++) {
      for (i = domain.i.hi; i > domain.i.lo - 2; --i) {
        centre = in(i, j, k);
        lap(i, j, k) = in(i - 1, j, k) + in(i, j + 1, k) - 2 * centre;
      }
    }
    for (i = domain.i.lo; i < domain.i.hi; ++i) {
      for (j = domain.j.lo + 1; j < domain.j.hi + 1; ++j)
        out(i, j - 1, k) = factor * (lap(i + 1, j, k) - lap(i - 1, j - 2, k));
    }
  }
}

#pragma halogen stencil
void lower_ranks(Box domain, Field<double, I, J> surface, Field<double, K, J> section,
                 Field<double, I> diagonal, In in) {
  auto slope = stage([&](int i, int j) { return in(i, j + 1, 0) - in(j, i, 1); });
  auto weight = stage([](int j) { return 1.0 / (j * j + 1); });
#pragma halogen buffer(slope)
  for (const int j : domain.j) {
    for (const int i : domain.i) surface(i, j) = slope(i, j) + slope(i - 1, j - 1) * weight(j);
    for (const int k : domain.k) section(k, j) = in(0, j, k) + weight(k);
  }
  for (const int i : domain.i) diagonal(i) = in(i, i, 0);
  surface(-1, -1) = surface(0, 0) + 1;
}

#pragma halogen stencil
void host_control(Box domain, Out u, Out work, In source, int n) {
#pragma halogen scratch(work)
#pragma halogen assume(n >= 0)
  assert(n < 1000);
  if (domain.empty()) return;
  for (int step = n; step > 0; --step) {
    auto mean =
        stage([&](int i, int j, int k) { return (u(i - 1, j, k) + u(i, j + 1, k)) / 2 + step; });
    for_each(domain,
             [&](int i, int j, int k) { work(i, j, k) = mean(i, j, k) - mean(i + 1, j, k); });
    for_each(domain, [&](int i, int j, int k) { u(i, j, k) += work(i, j, k) / 4; });
  }
  if (n > 100) {
    for_each(domain, [&](int i, int j, int k) { u(i, j, k) = source(i + 1000, j, k); });
  }
}

#pragma halogen stencil
void swapped_buffers(Box domain, Out a, Out b) {
  for (int stage = 0; stage < 3; ++stage) {
    for_each(domain,
             [&](int i, int j, int k) { b(i, j, k) = a(i - 1, j, k) * model::kWeights[stage]; });
    std::swap(a, b);
  }
}

#pragma halogen stencil
template <class Real, int Reach>
void instances(Box domain, Field<Real> out, Field<const Real> in) {
#pragma omp parallel for collapse(2)
  for (int k = domain.k.lo; k < domain.k.hi; ++k) {
    for (int j = domain.j.lo; j < domain.j.hi; ++j) {
      for (int i = domain.i.lo; i < domain.i.hi; ++i) out(i, j, k) = in(i + Reach, j, k) / Real(3);
    }
  }
}
template void instances<float, 1>(Box, Field<float>, Field<const float>);
template void instances<double, -2>(Box, Out, In);

// NOLINTBEGIN(readability-identifier-naming)
#pragma halogen stencil
static void names_like_ours(Box tile, Out domain, In rt, double row, double walk, double term,
                            double größe) {
  auto workspace = stage([&](int k, int i, int j) { return rt(k, i, j) * row; });
  auto steps = stage(
      [&](int x, int y, int z) { return workspace(x, y, z) + workspace(x, y, z + 1) * walk; });
#pragma halogen buffer(workspace, steps)
  const double j = term + größe;
  for_each(tile, [&](int body, int uses, int threadIdx) {
    const double rt_here = steps(body, uses - 1, threadIdx);
    const double domain_box = rt(body, uses, threadIdx) * j;
    domain(body, uses, threadIdx) = rt_here * domain_box + rt(body, uses, threadIdx) + rt_here;
  });
}
// NOLINTEND(readability-identifier-naming)
void call_names_like_ours() { names_like_ours({}, {}, {}, 0, 0, 0, 0); }
