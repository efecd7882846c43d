// Diffusion in a plate with fixed edges, by the alternating-direction implicit method. Each half
// step is implicit along one axis, and solves a tridiagonal system on every line along it.

#pragma halogen stencil
void adi(int nx, int ny, int steps, double r, double t[ny][nx], double half[ny][nx],
         double ratio[ny][nx], double value[ny][nx]) {
#pragma halogen scratch(ratio, value)
#pragma halogen assume(nx > 2 && ny > 2)
  int i;
  int j;
  for (int step = 0; step < steps; ++step) {
    for (i = 0; i < nx; ++i) {
      half[0][i] = t[0][i];
      half[ny - 1][i] = t[ny - 1][i];
    }
    for (j = 1; j < ny - 1; ++j) {
      ratio[j][0] = 0;
      value[j][0] = t[j][0];
      for (i = 1; i < nx - 1; ++i) {
        const double source = t[j][i] + r * (t[j - 1][i] - 2 * t[j][i] + t[j + 1][i]);
        const double pivot = 1 + 2 * r - r * ratio[j][i - 1];
        ratio[j][i] = r / pivot;
        value[j][i] = (source + r * value[j][i - 1]) / pivot;
      }
      half[j][nx - 1] = t[j][nx - 1];
      for (i = nx - 2; i >= 0; --i) half[j][i] = value[j][i] + ratio[j][i] * half[j][i + 1];
    }

    for (i = 1; i < nx - 1; ++i) {
      ratio[0][i] = 0;
      value[0][i] = half[0][i];
      for (j = 1; j < ny - 1; ++j) {
        const double source = half[j][i] + r * (half[j][i - 1] - 2 * half[j][i] + half[j][i + 1]);
        const double pivot = 1 + 2 * r - r * ratio[j - 1][i];
        ratio[j][i] = r / pivot;
        value[j][i] = (source + r * value[j - 1][i]) / pivot;
      }
      for (j = ny - 2; j > 0; --j) t[j][i] = value[j][i] + ratio[j][i] * t[j + 1][i];
    }
  }
}
