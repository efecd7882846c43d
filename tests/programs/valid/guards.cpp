// Conditions are all that keeps these functions inside their arrays.
#include <algorithm>
#include <halogen/halogen.hpp>
#include <span>

#include "support.hpp"

using namespace halogen;

namespace {

#pragma halogen stencil
void add_wet_neighbours(double* out, const double* in, const bool* has_west, const int* is_wet,
                        int n) {
  for (int i = 0; i < n; ++i) {
    if (is_wet[i] == 0) out[i] += has_west[i] ? in[i - 1] + in[i] : in[i];
  }
}

// Each array decides whether the other is read.
#pragma halogen stencil
void compare_in_either_order(double* out, const double* a, const double* b, const int* order,
                             int n) {
  for (int i = 0; i < n; ++i) {
    const bool holds = order[i] == 0 ? a[i] > 1.5 && b[i] > 1.5 : b[i] > 1.2 && a[i] > 1.2;
    out[i] = holds ? 1 : 2;
  }
}

#pragma halogen stencil
void sum_until_negative(double& total, const double* in, int capacity) {
  for (int i = 0; i < capacity; ++i) {
    if (in[i] < 0) break;
    total += in[i];
  }
}

#pragma halogen stencil
void find_negative(bool& is_found, const double* in, int capacity) {
  for (int i = 0; i < capacity; ++i) is_found = is_found || in[i] < 0;
}

#pragma halogen stencil
void fill_triangle(double* out, int n) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n - j; ++i) out[i + j * n] *= 3;
  }
}

// The corners of the box around a cross do not exist.
#pragma halogen stencil
void apply_cross_twice(double* out, const double* in, int n) {
  const int pitch = n + 4;
  const auto cross = stage([=](int i, int j) {
    const int at = i + j * pitch;
    return in[at - 1] + in[at + 1] + in[at - pitch] + in[at + pitch];
  });
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i)
      out[i + j * n] = cross(i - 1, j) + cross(i + 1, j) + cross(i, j - 1) + cross(i, j + 1);
  }
}

#pragma halogen stencil
void subtract_first(double* out, const double* in, const int* options, bool has_options, int n) {
  for (int i = 0; i < n; ++i) out[i] = in[i] - in[0] + (has_options ? options[3] : 0);
}

#pragma halogen stencil
void clip_negative(double* values, int n) {
  for (int i = 0; i < n; ++i) {
    if (values[i] < 0) values[i] = 0;
  }
}

#pragma halogen stencil
void clip_interior(double* values, double* copy, int n) {
  for (int i = 0; i < n; ++i) copy[i] = values[i];
  for (int i = 1; i < n - 1; ++i) {
    if (values[i] < 0) values[i] = 0;
  }
}

// Each total exists only if a term is added to it.
#pragma halogen stencil
void add_to_totals(double* sums, int* counts, double* tails, const double* values, int nx, int ny,
                   bool is_enabled) {
  for (int j = 0; j < ny; ++j) {
    for (int i = 0; i < nx; ++i) {
      if (is_enabled) sums[1] += values[i + j * nx];
      counts[1] += values[i + j * nx] > 1 ? 1 : 0;
      if (i > 4) tails[1] += values[i + j * nx];
    }
  }
  sums[0] = tails[0] = counts[0] = 1;
}

// On a GPU, each thread has `scratch` in a register, under a mask.
#pragma halogen stencil
void update_checkerboard(double* out, const double* in, double* scratch, int nx, int ny, int nz,
                         int first_row) {
#pragma halogen scratch(scratch)
  for (int k = nz - 1; k >= 0; --k) {
    for (int j = 0; j < ny; ++j) {
      for (int i = 0; i < nx; ++i) scratch[i + j * nx] = in[i + (j + k * ny) * nx];
    }
    for (int j = first_row; j < ny; ++j) {
      for (int i = 0; i < nx; ++i) {
        if ((i + j) % 2 == 0) out[i + (j + k * ny) * nx] += scratch[i + j * nx];
      }
    }
  }
}

struct Snow {
  double depth;
  const double* cover;
  double melted;
};
struct Land {
  int scheme;
  Snow* snow;
};

#pragma halogen stencil
void melt_snow(const Land& land, double* out, int n) {
  for (int i = 0; i < n; ++i) {
    out[i] += 1;
    if (land.scheme < 2) continue;
    out[i] *= land.snow->depth * land.snow->cover[i];
    land.snow->melted += 1;
  }
}

#pragma halogen stencil
void advect_upwind(Box box, Field<double> out, Field<const double> in, Field<const double> wind) {
  for_each(box, [&](int i, int j, int k) {
    out(i, j, k) = wind(i, j, k) > 0 ? in(i - 1, j, k) : in(i + 1, j, k);
    if (wind(i, j, k) > 1) out(i, j, k) += in(i - 1, j, k);
  });
}

#pragma halogen stencil
void coarsen_row(Box box, Field<double> coarse, Field<const double> fine, int last) {
  for_each(box,
           [&](int i, int j, int k) { coarse(i, j, k) = fine(std::min(3 * i + 1, last), j, k); });
}

}  // namespace

int main(int argc, char** /*argv*/) {
  constexpr int kCount = 21;
  std::vector<double> out = make_values(kCount * kCount);
  const std::span row(out.data(), kCount);

  bool has_west[kCount] = {};
  std::fill(has_west + 1, has_west + kCount, true);
  std::vector<int> flags(kCount, 0);
  add_wet_neighbours(out.data(), copy_to_guarded_memory(make_values(kCount), false), has_west,
                     flags.data(), kCount);
  std::fill(flags.begin() + 9, flags.end(), 1);
  double* short_output = copy_to_guarded_memory(make_values(9), true);
  add_wet_neighbours(short_output, copy_to_guarded_memory(make_values(9), true), has_west,
                     flags.data(), kCount);
  print_values("short output", std::span(short_output, 9));
  add_wet_neighbours(nullptr, nullptr, nullptr, flags.data() + 9, kCount - 9);
  print_values("neighbours", row);

  std::vector<double> small_tail = make_values(kCount);
  std::fill(small_tail.begin() + 9, small_tail.end(), 1);
  compare_in_either_order(out.data(), copy_to_guarded_memory(make_values(9), true),
                          small_tail.data(), flags.data(), kCount);
  print_values("either order", row);

  const double* terminated = copy_to_guarded_memory(std::vector<double>{1, 2, 3, 4, 5, -1}, true);
  double total = 0;
  bool is_found = false;
  sum_until_negative(total, terminated, 500);
  find_negative(is_found, terminated, 500);
  print_values("sentinel", std::vector<double>{total, is_found ? 1.0 : 0.0});

  double* read_only = copy_to_guarded_memory(make_values(kCount), false);
  mprotect(read_only, kCount * sizeof(double), PROT_READ);
  clip_negative(read_only, kCount);
  clip_interior(read_only, out.data(), 2);
  print_values("no interior", row);

  double* short_sums = copy_to_guarded_memory(make_values(1), true);
  double* short_tails = copy_to_guarded_memory(make_values(1), true);
  int counts[2] = {};
  add_to_totals(short_sums, counts, short_tails, out.data(), 3, 2, false);
  add_to_totals(short_sums, copy_to_guarded_memory(std::vector{0}, true), short_tails, out.data(),
                0, 2, true);
  double sums[4] = {};
  add_to_totals(sums, counts, sums + 2, out.data(), 7, 2, true);
  print_values("totals", std::vector<double>{sums[1], sums[3], counts[1] * 1.0});

  std::vector<double> scratch(9);
  update_checkerboard(out.data(), small_tail.data(), scratch.data(), 3, 3, 2, 1);
  print_values("checkerboard", row);

  double* triangle = copy_to_guarded_memory(make_values(kCount * (kCount - 1) + 1), true);
  fill_triangle(triangle, kCount);
  print_values("triangle", std::span(triangle, kCount * (kCount - 1) + 1));

  constexpr int kPitch = kCount + 4;
  for (const bool ends_at_guard : {false, true}) {
    apply_cross_twice(
        out.data(),
        copy_to_guarded_memory(make_values((kCount + 3) * kPitch + kCount), ends_at_guard) +
            2 * kPitch,
        kCount);
    print_values("cross", out);
  }

  subtract_first(out.data(), make_dangling_pointer<double>(), make_dangling_pointer<int>(), true,
                 0);
  subtract_first(out.data(), small_tail.data(), make_dangling_pointer<int>(), false, kCount);
  Snow snow{0.5, small_tail.data(), 0};
  melt_snow({2, &snow}, out.data(), kCount);
  melt_snow({1, make_dangling_pointer<Snow>()}, out.data(), kCount);
  melt_snow({2, make_dangling_pointer<Snow>()}, out.data(), 0);
  out[0] += snow.melted;
  print_values("entry values", row);

  const Box box{kCount, 1, 1};
  std::vector<double> wind = make_values(kCount);
  // With an argument, the wind does blow in from outside.
  if (argc == 1) wind[0] = -1;
  const Field<const double> tight(copy_to_guarded_memory(make_values(kCount), false), box);
  advect_upwind(box, {out.data(), box}, tight, {wind.data(), box});
  print_values("upwind", row);
  coarsen_row({8, 1, 1}, {out.data(), box}, tight, kCount - 1);
  print_values("coarse", row);
}
