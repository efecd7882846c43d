// Corners of C++ that a kernel has to follow.
#include <array>
#include <climits>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "support.hpp"

namespace {

constexpr int kLength = 70;

struct Column {
  int steps;
  std::array<double, kLength> heat;
  double layers[2][kLength];
};

#pragma halogen stencil
void advance_and_assign(Column& now, Column& next) {
  for (int k = 1; k < kLength; ++k) next.heat[k] = now.heat[k] + now.heat[k - 1];
  std::swap(next.layers[0], next.layers[1]);
  next.steps += 1;
  now = next;
}

#pragma halogen stencil
void hash_indices(double* out, const int* in, int n) {
  for (int i = 0; i < n; ++i) {
    std::uint64_t state = static_cast<std::uint64_t>(i) * 0xBF58476D1CE4E5B9UL;
    state ^= state >> 31;
    const auto small = static_cast<std::uint32_t>(in[i]) * 2654435761U;
    out[i] = static_cast<double>(state) + static_cast<double>(state % 1000) + (small >> 7) +
             static_cast<std::int8_t>(in[i] * 50) + (static_cast<std::int64_t>(state) < 0 ? 1 : 0);
  }
}

constexpr double get_third(double x) { return std::is_constant_evaluated() ? x * 0.333 : x / 3; }

#pragma halogen stencil
void apply_constants(double* out, int n) {
  constexpr double kThird = get_third(2);
  const auto weigh = [kept = out[0]](this const auto& /*self*/, double x, double y) {
    return x * kept - y;
  };
  for (int i = 1; i < n; ++i) out[i] = weigh(out[i], kThird) * std::cbrt(5.0) + get_third(out[i]);
}

struct Sample {
  double value;
  double weight;
};

}  // namespace

template <>
void std::swap(Sample& a, Sample& b) noexcept {
  std::swap(a.weight, b.weight);
}

namespace {

#pragma halogen stencil
void swap_weights(double* out, int n) {
  for (int i = 0; i < n; ++i) {
    Sample first{out[i], 2};
    Sample second{5, 7};
    std::swap(first, second);
    out[i] = first.value * first.weight;
  }
}

#pragma halogen stencil
template <auto Offset>
void add_offset(double* out, int n) {
  for (int i = 0; i < n; ++i) out[i] += i - 2 - Offset < 0 ? 1 : 10;
}

// The bounds that these loops imply do not fit an int.
#pragma halogen stencil
void apply_extreme_limits(double* out, const double* in, int top, int bottom, int n) {
  for (int k = 0; k < n; ++k) out[k] += k <= top ? in[k] : 0;
  for (int k = top; k < bottom; k += 2) out[k] = 0;
  for (int k = 0; k + top < -n; ++k) out[k] = 0;
  for (int k = bottom; k < bottom + 3; ++k) out[k - bottom] *= 2;
}

#pragma halogen stencil
void mark_ring(double* out, unsigned char head, unsigned char tail) {
  for (unsigned char slot = head; slot != tail; ++slot) out[slot] = slot;
}

class Handle {
 public:
  void operator&() const = delete;
  double get_factor() const { return factor_; }

 private:
  double factor_ = 3;
};

#pragma halogen stencil
void scale_by_handle(double* out, const Handle& handle, int n) {
  for (int i = 0; i < n; ++i) out[i] *= handle.get_factor();
}

struct Mesh {
  int size;
  double* data;
};
#define size (mesh.size)

#pragma halogen stencil
void negate_mesh(const Mesh& mesh) {
  for (int i = 0; i < size; ++i) mesh.data[i] = -mesh.data[i];
}

#pragma halogen stencil
void count_from_aliases(int* out, const unsigned& word, const unsigned char& byte, int n) {
  for (int i = 0; i < n; ++i) out[i] = static_cast<int>(word) + byte + 1;
}

#pragma halogen stencil
void update_both(double& first, double& second, const double* in, int n) {
  for (int i = 0; i < n; ++i) first += in[i];
  second *= 2;
}

}  // namespace

int main(int argc, char** /*argv*/) {
  std::vector<double> out = make_values(kLength);
  std::vector<int> numbers = {3, -4, 5, 1 << 20, 0, 77, -9, 12, 13};
  // These calls have to run as written, and say so.
  if (argc > 1) {
    const unsigned word = 1;
    const unsigned char byte = 2;
    count_from_aliases(numbers.data(), reinterpret_cast<unsigned&>(numbers[1]), byte, 4);
    count_from_aliases(numbers.data() + 4, word, reinterpret_cast<unsigned char&>(numbers[5]), 4);
    print_values("aliases", numbers);
    update_both(out[0], out[0], &out[1], 5);
    print_values("one variable twice", out);
    out.resize(256);
    mark_ring(out.data(), 250, 4);
    print_values("ring", out);
    return 0;
  }

  Column now{};
  Column next{};
  for (int k = 0; k < kLength; ++k) now.heat[k] = next.layers[1][k] = out[k];
  advance_and_assign(now, next);
  print_values("heat", now.heat);
  print_values("layer", now.layers[0]);
  print_values("steps", std::array{now.steps});

  apply_constants(out.data(), kLength);
  swap_weights(out.data(), kLength);
  add_offset<1>(out.data(), kLength);
  add_offset<1L>(out.data(), kLength);
  add_offset<true>(out.data(), kLength);
  apply_extreme_limits(out.data(), now.layers[0], INT_MAX, INT_MIN, kLength);
  mark_ring(out.data(), 5, 9);
  scale_by_handle(out.data(), Handle(), kLength);
  negate_mesh({kLength, out.data()});
  print_values("constants", out);
  hash_indices(out.data(), numbers.data(), 9);
  print_values("hashes", out);
}
