#pragma once

#include "grid.hpp"

enum class Order : unsigned char { kFirst, kSecond };

template <class Real, Order kOrder>
class Diffusion : Extents {
 public:
  Diffusion(int nx, int ny) : Extents(nx, ny), flux_(static_cast<std::size_t>((nx + 1) * ny)) {}
  void apply(View<Real> a);

 private:
  std::vector<Real> flux_;
  Real rate_ = Real(0.1);
  int calls_ = 0;
};

#pragma halogen stencil
template <class T, Order kScheme>
void Diffusion<T, kScheme>::apply(View<T> a) {
  for (int j = 0; j < ny_; ++j) {
    for (int i = 0; i <= nx_; ++i)
      flux_[i + j * (nx_ + 1)] = kScheme == Order::kFirst ? a(i - 1, j) : a(i, j) - a(i - 1, j);
  }
  for (int j = 0; j < ny_; ++j) {
    for (int i = 0; i < nx_; ++i)
      a(i, j) += rate_ * (flux_[i + 1 + j * (nx_ + 1)] - flux_[i + j * (nx_ + 1)]) + T(calls_);
  }
  ++calls_;
}
