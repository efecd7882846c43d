// The heat equation in a box that is periodic along x and y, and insulated at top and bottom.
// Each array has one ghost cell on every side.
#include <algorithm>
#include <cmath>
#include <utility>

// The result is in `t` after an even number of steps, and otherwise in `next`. `change` receives
// the largest difference that the last step made.
#pragma halogen stencil
void heat(double* t, double* next, int nx, int ny, int nz, int steps, double r, double& change) {
  const long row = nx + 2;
  const long plane = row * (ny + 2);
  const auto at = [&](int i, int j, int k) { return i + j * row + k * plane; };

  for (int step = 0; step < steps; ++step) {
    for (int k = 1; k <= nz; ++k) {
      for (int j = 1; j <= ny; ++j) {
        t[at(0, j, k)] = t[at(nx, j, k)];
        t[at(nx + 1, j, k)] = t[at(1, j, k)];
      }
      for (int i = 1; i <= nx; ++i) {
        t[at(i, 0, k)] = t[at(i, ny, k)];
        t[at(i, ny + 1, k)] = t[at(i, 1, k)];
      }
    }
    for (int j = 1; j <= ny; ++j) {
      for (int i = 1; i <= nx; ++i) {
        t[at(i, j, 0)] = t[at(i, j, 1)];
        t[at(i, j, nz + 1)] = t[at(i, j, nz)];
      }
    }
    for (int k = 1; k <= nz; ++k) {
      for (int j = 1; j <= ny; ++j) {
        for (int i = 1; i <= nx; ++i) {
          const long n = at(i, j, k);
          const double around =
              t[n - 1] + t[n + 1] + t[n - row] + t[n + row] + t[n - plane] + t[n + plane];
          next[n] = t[n] + r * (around - 6 * t[n]);
        }
      }
    }
    std::swap(t, next);
  }

  change = 0;
  for (int k = 1; k <= nz; ++k) {
    for (int j = 1; j <= ny; ++j) {
      for (int i = 1; i <= nx; ++i)
        change = std::max(change, std::abs(t[at(i, j, k)] - next[at(i, j, k)]));
    }
  }
}
