// Arrays and conditions as C has them.
#include <math.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))

struct Constants {
  double threshold;
  int option;
};
struct Constants* constants;
double profile[200];

#pragma halogen stencil
void variable_lengths(int nx, int ny, double out[ny][nx], const double in[ny + 2][nx + 2]) {
  int i;
  int j;
#pragma omp parallel for private(i)
  for (j = 0; j < ny; j++) {
    for (i = 0; i < nx; i++)
      out[j][i] = in[j][i + 1] + in[j + 2][i + 1] * (in[j + 1][i] > 0 && !(i & 1));
  }
}

#pragma halogen stencil
int species_in_columns(int nx, int nz, double* restrict q_data, double* restrict ground) {
  double (*q)[nz][nx] = (double (*)[nz][nx])q_data;
  double falling[3][nx];
  double content[nz][nx];
  const double speed[3] = {0, 0.25, 0.5};
  for (int m = 0; m < 3; ++m) {
    for (int i = 0; i < nx; ++i) falling[m][i] = 0;
  }
  for (int k = 0; k < nz; ++k) {
    for (int i = 0; i < nx; ++i) content[k][i] = q[0][k][i] + q[1][k][i] + profile[k];
  }
  for (int k = 1; k <= nz; k += 1) {
    for (int m = 0; m < 3; ++m) {
      if (speed[m] <= 0) continue;
      for (int i = 0; i < nx; ++i) {
        q[m][k - 1][i] += falling[m][i];
        if (constants->option && content[k - 1][i] > constants->threshold)
          falling[m][i] = speed[m] * fabs(q[m][k - 1][i]);
      }
    }
  }
  for (int i = 0; i < nx; ++i) ground[i] = falling[1][i] + falling[2][i];
  return 0;
}

static void fall(int columns, int pitch, int nz, double (*q)[pitch]) {
  double share[nz][pitch];
  double falling[columns];
  for (int k = 0; k < nz; ++k) {
    for (int i = 0; i < columns; ++i) share[k][i] = q[k][i] / 4;
  }
  for (int i = 0; i < columns; ++i) falling[i] = 0;
  for (int k = 0; k < nz; ++k) {
    for (int i = 0; i < columns; ++i) q[k][i] = falling[i] = q[k][i] + falling[i] * share[k][i];
  }
}

#pragma halogen stencil
void the_last_block_is_short(int nx, int ny, int nz, double* q) {
  const int columns = nx * ny - 5;
  for (int block = 0; block < ny; ++block)
    fall(MIN(nx, columns - block * nx), nx, nz, (double (*)[nx]) & q[block * nz * nx]);
}

#pragma halogen stencil
void a_plane_for_each_level(int nx, int ny, int nz, double* out) {
  for (int k = 0; k < nz; ++k) {
    double plane[nx * ny];
    for (int j = 0; j < ny; ++j) {
      for (int i = 0; i < nx; ++i) plane[i + j * nx] = out[(k * ny + j) * nx + i];
    }
    for (int j = 1; j < ny; ++j) {
      for (int i = 0; i < nx; ++i) out[(k * ny + j) * nx + i] -= plane[i + (j - 1) * nx];
    }
  }
}

#pragma halogen stencil
void called_from_fortran(const int* first, const int* last, const double* speed, double* step) {
  double shortest = *step;
  for (int i = *first; i <= *last; i++) shortest = MIN(shortest, 1 / fabs(speed[i - *first]));
  *step = shortest;
}
