// Usage: filling CELLS SPREADS SHARES. A field starts sparse, and fills in if it spreads.
#include <cstdio>
#include <cstdlib>
#include <vector>

#pragma halogen stencil
void grow(double* q, double* next, const double* food, double* eaten, int cells, int steps,
          bool spreads) {
  for (int step = 0; step < steps; ++step) {
    for (int i = 1; i < cells - 1; ++i)
      next[i] = spreads ? q[i] + 0.25 * (q[i - 1] + q[i + 1]) : q[i];
    for (int i = 1; i < cells - 1; ++i) {
      q[i] = next[i];
      if (next[i] > 0) q[i] = 1 / (1 + 2 / (3 + next[i] / (4 + 5 / (food[i] + next[i]))));
    }
  }
  for (int i = 0; i < cells; ++i) eaten[i] = food[i] * q[i];
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const int cells = std::atoi(argv[1]);
  double totals[2] = {};
#pragma omp parallel for num_threads(2)
  for (double& total : totals) {
    std::vector<double> q(cells), next(cells), food(cells, 2), other(cells);
    std::vector<double>& eaten = argv[3][0] == 'y' ? food : other;
    for (int i = 20; i < cells; i += 40) q[i] = 1;
    grow(q.data(), next.data(), food.data(), eaten.data(), cells, 40, argv[2][0] == 'y');
    for (const double value : eaten) total += value;
  }
  std::printf("%a\n", totals[0] + totals[1]);
}
