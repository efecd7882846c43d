struct Grid {
  int n;
  double dx;
};

#pragma halogen stencil
void slope(double* restrict out, const double* in, struct Grid* grid) {
  for (int i = 0; i < grid->n; ++i) out[i] = (in[i + 1] - in[i - 1]) / grid->dx;
}
