// A program that sets up what `halogen validate` cannot: objects, views, blocks and null pointers.
// It prints every number that it computes.
#include <cstdio>
#include <utility>
#include <vector>

#include "diffusion.hpp"
#include "grid.hpp"

namespace {

constexpr int kNx = 37;
constexpr int kNy = 11;

template <class T>
std::vector<T> cells(int seed) {
  std::vector<T> values(static_cast<std::size_t>(kNx + 2) * (kNy + 2));
  for (T& value : values) value = static_cast<T>(seed = seed * 75 % 257) / 99;
  return values;
}

template <class T>
void print(const std::vector<T>& values) {
  for (const T value : values) std::printf("%a\n", static_cast<double>(value));
}

void exchange_halos(double* a, int n) {
  std::printf("exchange %a\n", a[0] = a[n]);
  a[n + 1] = a[1];
}

#pragma halogen stencil
double calls_between_nests(double* a, double* b, int n, int steps) {
  double sum = 0;
  const auto mean = [&](int i) { return (a[i - 1] + a[i + 1]) / 2; };
  for (int step = 0; step < steps; ++step) {
    exchange_halos(a, n);
    for (int i = 1; i <= n; ++i) b[i] = mean(i);
    std::printf("step %d\n", step);
    for (int i = 1; i <= n; ++i) sum += b[i];
    std::swap(a, b);
  }
  return sum;
}

void one_block(std::vector<double>& a, int n) {
  std::printf("before %a\n", a[1]);
  double largest = 0;
#pragma halogen stencil
  {
    for (int i = 0; i < n; ++i) a[i] += i;
    for (int i = 0; i < n; ++i) largest = a[i] > largest ? a[i] : largest;
  }
  std::printf("after %a\n", largest);
}

#pragma halogen stencil
void two_layouts(double* a, int nx, int ny) {
  for (int n = 0; n < nx * ny; ++n) a[n] += 1;
  for (int j = 0; j < ny; ++j) {
    for (int i = 0; i < nx; ++i) a[i + j * nx] *= j;
  }
}

#pragma halogen stencil
void five_axes(double* q, const double* rate, int nx, int ny, int nz, int tracers, int members) {
  const std::size_t size = static_cast<std::size_t>(nx) * ny * nz;
  for (int member = 0; member < members; ++member) {
    for (int n = 0; n < tracers; ++n) {
      double* tracer = q + (member * tracers + n) * size;
      for (int k = 0; k < nz; ++k) {
        for (int j = 0; j < ny; ++j) {
          for (int i = 0; i < nx; ++i) tracer[(k * ny + j) * nx + i] *= rate[n] + rate[member];
        }
      }
    }
  }
}

#pragma halogen stencil
void optional_arrays(double* a, const double* source, double* diagnostic, int n, bool forced) {
  for (int i = 0; i < n; ++i) {
    if (forced) a[i] += source[i];
    if (diagnostic != nullptr) diagnostic[i] = a[i];
    a[i] /= 3;
  }
}

#pragma halogen stencil
void added_where_negative(double* a, const double* source, int n) {
  for (int i = 0; i < n; ++i) {
    if (a[i] < -1e9) a[i] += source[i];
  }
}

// Neither loop may run as far as its bound.
#pragma halogen stencil
void iterations_with_safeguards(double* a, double* b, int n, int most) {
  for (int i = 0; i < n; ++i) {
    for (int round = 0; round < most; ++round) {
      if (a[i] < 1) break;
      a[i] /= 2;
    }
  }
  for (int round = 0; round < most; ++round) {
    double largest = 0;
    for (int i = 0; i < n; ++i) {
      b[i] /= 2 + round;
      if (b[i] > largest) largest = b[i];
    }
    if (largest < 0.01) break;
  }
}

#pragma halogen stencil
void copy_rows(double* to, const double* from, int nx, int ny, int pitch) {
  for (int j = 0; j < ny; ++j) {
    for (int i = 0; i < nx; ++i) to[i + j * pitch] += from[i + j * pitch];
  }
}

#pragma halogen stencil
void scaled_by_element(double* a, const double& factor, int n) {
  for (int i = 0; i < n; ++i) a[i] *= factor;
}

}  // namespace

int main() {
  std::vector<double> a = cells<double>(1);
  std::vector<double> b = cells<double>(2);
  std::vector<float> c = cells<float>(3);
  Diffusion<double, Order::kSecond> second(kNx, kNy);
  Diffusion<float, Order::kFirst> first(kNx, kNy);
  for (int step = 0; step < 2; ++step) {
    second.apply({a, kNx, kNy});
    first.apply({c, kNx, kNy});
  }
  scale({a, kNx, kNy}, 0.3);
  std::printf("%a\n", calls_between_nests(a.data(), b.data(), 99, 3));
  one_block(b, 50);
  two_layouts(a.data(), kNx, kNy);
  five_axes(a.data(), b.data(), 9, 3, 2, 3, 2);
  optional_arrays(a.data(), nullptr, nullptr, 70, false);
  optional_arrays(a.data(), b.data(), b.data() + 100, 70, true);
  copy_rows(a.data(), a.data(), kNx, kNy, kNx);
  iterations_with_safeguards(a.data(), b.data(), 90, 2'000'000'000);
  added_where_negative(a.data(), nullptr, 50);
  // These have to run as written.
  copy_rows(a.data(), b.data(), kNx, kNy, kNx - 1);
  scaled_by_element(b.data(), b[5], 20);
  print(a);
  print(b);
  print(c);
}
