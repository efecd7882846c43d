// Loops over raw arrays, as models have them. The tests set nx, ny and nz, and arrays have room for
// the rest.
#include <algorithm>
#include <cmath>
#include <initializer_list>

#define CELL(i, j, k) ((i) + (j) * (nx + 4) + (k) * (nx + 4) * (ny + 4))
#define EACH_CELL                \
  for (int k = 0; k < nz; ++k)   \
    for (int j = 0; j < ny; ++j) \
      for (int i = 0; i < nx; ++i)

struct Physics {
  double drag;
  double weights[3];
};
const Physics* physics;
double viscosity = 0.25;
double energy = 1;

#pragma halogen stencil
void an_index_variable_and_a_scratch_array(double* out, const double* in, double* flux, int nx,
                                           int ny, int nz) {
#pragma halogen scratch(flux)
  const int jj = nx + 4;
  const int kk = jj * (ny + 4);
  int ijk = 0;
  for (int k = 0; k < nz; ++k) {
    for (int j = 0; j <= ny; ++j) {
      for (int i = 0; i < nx; ++i) {
        ijk = i + j * jj + k * kk;
        flux[ijk] = viscosity * (in[ijk] - in[ijk - jj]);
      }
    }
  }
  EACH_CELL {
    ijk = i + j * jj + k * kk;
    out[ijk] = flux[ijk + jj] - flux[ijk] + in[ijk - kk - 1];
  }
}

#pragma halogen stencil
void levels_are_contiguous(float* out, const float* in, int nx, int ny, int nz) {
  EACH_CELL out[(i * ny + j) * nz + k] =
      in[((i + 1) * ny + j) * nz + k] - in[(i * ny + j) * nz + k];
}

#pragma halogen stencil
void components_interleave(double* wind, const double* in, int nx, int ny, int nz) {
  EACH_CELL {
    for (int c = 0; c < 3; ++c)
      wind[3 * CELL(i, j, k) + c] += physics->drag * physics->weights[c] * in[CELL(i + c, j, k)];
  }
}

#pragma halogen stencil
void one_scratch_column_serves_two_solves(double* x, double* y, double* ratio, int nx, int ny,
                                          int nz) {
#pragma halogen scratch(ratio)
  for (double* field : {x, y}) {
    for (int j = 0; j < ny; ++j) {
      for (int i = 0; i < nx; ++i) {
        ratio[0] = 0.25;
        for (int k = 1; k < nz; ++k) ratio[k] = 1 / (4 + field[CELL(i, j, k)] - ratio[k - 1]);
        for (int k = nz - 2; k >= 0; --k)
          field[CELL(i, j, k)] += ratio[k] * field[CELL(i, j, k + 1)];
      }
    }
  }
}

#pragma halogen stencil
void a_scratch_row_carries_values(double* out, const double* in, double* now, double* before,
                                  int nx, int ny) {
#pragma halogen scratch(now, before)
  for (int j = 0; j < ny; ++j) {
    for (int i = 0; i < nx; ++i) before[i] = now[i];
    for (int i = 0; i < nx; ++i) now[i] = in[CELL(i, j, 0)];
    for (int i = 0; i < nx; ++i) out[CELL(i, j, 0)] = j > 0 ? now[i] - before[i] : 0;
  }
}

#pragma halogen stencil
void a_counter_indexes_a_buffer(double* buffer, const double* in, int nx, int ny, int nz) {
  int next = 0;
  EACH_CELL buffer[next++] = in[CELL(i, j, k)];
}

#pragma halogen stencil
void a_factor_for_each_level(double* out, const double* depth, const int* size, int ny, int nz) {
  const int nx = *size;
  double factor = 0;
  for (int k = 0; k < nz; ++k) {
    factor = 1 / (depth[k + 1] - depth[k] + 4);
    for (int j = 0; j < ny; ++j) {
      for (int i = 0; i < nx; ++i) out[CELL(i, j, k)] = k == 0 || k == nz - 1 ? 0 : factor * i;
    }
  }
}

#pragma halogen stencil
void boundaries_are_copied(double* a, int nx, int ny) {
  for (int j = 0; j < ny; ++j) {
    a[CELL(-1, j, 0)] = a[CELL(nx - 1, j, 0)];
    a[CELL(nx, j, 0)] = a[CELL(0, j, 0)];
  }
  for (int depth = 1; depth <= 2; ++depth) {
    for (int i = 0; i < nx; ++i) a[CELL(i, -depth, 0)] = -a[CELL(i, depth - 1, 0)];
  }
  a[CELL(-1, -1, 0)] = (a[CELL(0, -1, 0)] + a[CELL(-1, 0, 0)]) / 2;
}

#pragma halogen stencil
void data_chooses_offsets(double* out, const double* q, const double* wind, const double* table,
                          int nx, int ny, int nz) {
#pragma halogen extent(table[0 : 8])
  constexpr double kShares[] = {0.1, 0.2, 0.3, 0.4};
  EACH_CELL {
    const double u = wind[CELL(i, j, k)];
    const int donor = u > 0 ? i - 1 : i;
    const int level = std::clamp(k + static_cast<int>(2 * u), 0, nz - 1);
    out[CELL(i, j, k)] = q[CELL(donor, j, k)] * kShares[static_cast<int>(u + 2)] +
                         q[CELL(i, j, level)] * table[static_cast<int>(2 * u + 4)];
  }
}

#pragma halogen stencil
void an_assumption_bounds_an_offset(double* out, const double* q, const double* wind, int nx,
                                    int ny, int nz) {
  EACH_CELL {
    const int cells = static_cast<int>(2 * wind[CELL(i, j, k)]);
#pragma halogen assume(cells >= -2 && cells <= 2)
    out[CELL(i, j, k)] = q[CELL(i - cells, j, k)];
  }
}

#pragma halogen stencil
void a_search_down_each_column(int* top, const double* cloud, int nx, int ny, int nz) {
  for (int j = 0; j < ny; ++j) {
    for (int i = 0; i < nx; ++i) {
      int k = 0;
      for (; k < nz; ++k) {
        if (cloud[CELL(i, j, k)] < 0) continue;
        if (cloud[CELL(i, j, k)] > 1.2) break;
      }
      top[CELL(i, j, 0)] = k;
    }
  }
}

#pragma halogen stencil
void reductions(double* out, double* sum, double& least, int& count, const double* in, int nx,
                int ny, int nz) {
  double most = -1;
  least = 9;
  count = 0;
  EACH_CELL {
    const double x = in[CELL(i, j, k)];
    out[CELL(i, j, k)] = x / 3;
    energy += x * x;
    *sum += x;
    most = std::fmax(most, x);
    if (x < least) least = x;
    if (x > 1) ++count;
  }
  out[-1] = most;
}

#pragma halogen stencil
void minima_keep_their_rule_for_nan(double* out, const double* in, int nx, int ny, int nz) {
  double ignores = 9;
  double restarts = 9;
  EACH_CELL {
    const double x = std::sqrt(in[CELL(i, j, k)] + 1.45);
    ignores = std::min(ignores, x);
    restarts = restarts < x ? restarts : x;
  }
  out[0] = ignores;
  out[1] = restarts;
}

#pragma halogen stencil
void every_point_waits_for_the_last(double* a, int nx, int ny) {
  for (int j = 0; j < ny; ++j) {
    for (int i = 0; i < nx; ++i)
      a[CELL(i, j, 0)] =
          (a[CELL(i - 1, j, 0)] + a[CELL(i, j - 1, 0)] + a[CELL(i + 1, j + 1, 0)]) / 3;
  }
}

#pragma halogen stencil
void red_and_black_rows(double* a, int nx, int ny) {
  for (int colour = 0; colour < 2; ++colour) {
    for (int j = colour; j < ny; j += 2) {
      for (int i = 0; i < nx; ++i)
        a[CELL(i, j, 0)] = (a[CELL(i, j - 1, 0)] + a[CELL(i, j + 1, 0)]) / 2;
    }
  }
}

#pragma halogen stencil
void three_time_levels_take_turns(double* past, double* now, double* next, int nx, int steps) {
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < nx; ++i) next[i] = past[i] + 0.1 * (now[i + 1] - now[i - 1]);
    double* spare = past;
    past = now;
    now = next;
    next = spare;
  }
  for (int i = 0; i < nx; ++i) next[i] = now[i - 1] - now[i + 1];
}

// One scalar is assigned under a flag, and one keeps its value unless the option is in range.
#pragma halogen stencil
void options_leave_columns_independent(double* out, const double* in, int nx, int nz, int option,
                                       bool flag) {
  double fall = 1;
  double limit = 0;
  for (int k = 0; k < nz; ++k) {
    for (int i = 0; i < nx; ++i) {
      if (flag) fall = in[i + k * nx];
      if (option == 0) {
        limit = 2 * in[i + k * nx];
      } else if (option == 1) {
        limit = in[i + k * nx] / 3;
      }
      out[i + k * nx] = out[i + (k - 1) * nx] * fall + limit;
    }
  }
}

// The dot products run in parallel once they have a loop of their own.
#pragma halogen stencil
void a_loop_splits(double* y, double* t, const double* a, const double* x, int nx, int ny) {
  for (int j = 0; j < ny; ++j) {
    t[j] = 0;
    for (int i = 0; i < nx; ++i) t[j] += a[i + j * nx] * x[i];
    for (int i = 0; i < nx; ++i) y[i] += a[i + j * nx] * t[j];
  }
}
