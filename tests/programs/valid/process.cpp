// Calls under the states that a process can be in. The argument names one.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <string_view>

#include "support.hpp"

namespace {

constexpr int kSide = 200;

#pragma halogen stencil
void divide_nonzero(double* out, const double* a, const double* b, int nx, int ny) {
  for (int j = 0; j < ny; ++j) {
    for (int i = 0; i < nx; ++i) {
      const int at = i + j * nx;
      out[at] = b[at] != 0 ? a[at] / b[at] : 0;
    }
  }
}

#pragma halogen stencil
void invert_in_place(double* values, int n) {
  for (int i = 0; i < n; ++i) values[i] = 1 / values[i];
}

#pragma halogen stencil
void sum_distances(double& total, const double* x, int n) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) total += (x[i] - x[j]) * x[j];
  }
}

void print_quotients(double last_dividend = 1, double last_divisor = 3) {
  static double out[kSide * kSide];
  std::vector<double> a = make_values(kSide * kSide);
  std::vector<double> b = make_values(kSide * kSide);
  a.back() = last_dividend;
  b.back() = last_divisor;
  divide_nonzero(out, a.data(), b.data(), kSide, kSide);
  print_values("quotients", std::vector<double>(std::end(out) - 20, std::end(out)));
}

void print_distances(int count) {
  double total = 0;
  sum_distances(total, make_values(count).data(), count);
  print_values("distances", std::vector{total});
}

struct Finalizer {
  ~Finalizer() { print_distances(50); }
} finalizer;

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view scenario = argv[1];
  if (scenario == "rounding") {
    for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
      std::fesetround(mode);
      print_quotients();
    }
  } else if (scenario == "traps" || scenario == "overflow") {
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    print_quotients();
    print_quotients(1, 0);
    std::vector<double> values = make_values(3);
    invert_in_place(values.data(), 3);
    print_values("inverses", values);
    if (scenario == "overflow") print_quotients(1e300, 1e-300);
  } else if (scenario == "fork") {
    print_quotients();
    if (fork() == 0) {
      alarm(60);
      print_quotients();
      _exit(0);
    }
    int status = 0;
    wait(&status);
    print_values("child", std::vector{status});
  } else {
    // An array of all the terms would take 122 MiB.
    print_distances(4000);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::printf("is small: %d\n", usage.ru_maxrss < 60 << 10 ? 1 : 0);
  }
  print_distances(50);
}
