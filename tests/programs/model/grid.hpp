#pragma once

#include <cstddef>
#include <vector>

class Cells {
 public:
  explicit Cells(std::size_t pitch) : pitches_{1, pitch} {}
  std::size_t pitch(int axis) const { return pitches_[axis]; }

 private:
  std::size_t pitches_[2];
};

class Extents {
 public:
  Extents(int nx, int ny) : nx_(nx), ny_(ny) {}
  int nx() const { return nx_; }
  int ny() const { return ny_; }

 protected:
  int nx_;
  int ny_;
};

/// A model's own view, with one ghost cell.
template <class T>
class View : public Extents {
 public:
  View(std::vector<T>& cells, int nx, int ny)
      : Extents(nx, ny), cells_(nx + 2), data_(cells.data() + nx + 3) {}
  T& operator()(int i, int j) const { return data_[i + j * cells_.pitch(1)]; }
  T* operator[](int j) const { return &(*this)(0, j); }

 private:
  Cells cells_;
  T* data_;
};

#pragma halogen stencil
inline void scale(const View<double>& a, double factor) {
  for (int j = 0; j < a.ny(); ++j) {
    for (int i = 0; i < a.nx(); ++i) a[j][i] *= factor;
  }
}
