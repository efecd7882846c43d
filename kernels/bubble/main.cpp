// A warm bubble rises in a dry atmosphere, on one rank or many.
#include <mpi.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <halogen/mpi.hpp>
#include <optional>
#include <stdexcept>
#include <vector>

#include "atmosphere.hpp"
#include "history.hpp"

namespace bubble {
namespace {

using halogen::Box;
using halogen::Field;

struct Options {
  std::array<int, 3> cells = {96, 96, 96};
  double dx = 100;
  double dz = 100;
  double viscosity = 20;
  int steps = 4000;
  int every = 1000;
  std::string output;
  halogen::DecompositionOptions decomposition;
};

class Run {
 public:
  explicit Run(const Options& options)
      : options_(options),
        whole_{options.cells[0], options.cells[1], options.cells[2]},
        // Sound along x and y sets the step. The limit is about 0.6 of a cell.
        settings_{static_cast<Real>(0.5 * options.dx / Atmosphere::speed_of_sound()),
                  static_cast<Real>(options.dx), static_cast<Real>(options.dz),
                  static_cast<Real>(options.viscosity)},
        ranks_(MPI_COMM_WORLD, whole_, options.decomposition),
        air_(whole_, ranks_.block(), settings_) {}

  void run() {
    constexpr int kProgressLines = 20;
    // Before there is a file to leave behind.
    const Box block = ranks_.block();
    const auto [along_x, along_y] = ranks_.ranks();
    if ((along_x > 1 && block.i.size() < kHalo) || (along_y > 1 && block.j.size() < kHalo))
      ranks_.abort("its block is narrower than the halo of 3; use fewer ranks");
    const double first_mass = mass();
    if (is_root() && !options_.output.empty()) history_.emplace(options_.output, whole_, settings_);
    if (is_root())
      std::printf("%d x %d ranks\n%8s %9s %11s %11s %11s %9s\n", ranks_.ranks()[0],
                  ranks_.ranks()[1], "step", "time (s)", "warmest (K)", "most rho w", "mass drift",
                  "ms a step");
    write(0);
    for (int step = 0; step < options_.steps;) {
      const int count = std::min({options_.steps - step, options_.every - step % options_.every,
                                  std::max(options_.steps / kProgressLines, 1)});
      const double start = MPI_Wtime();
      advance(ranks_.domain(), air_.state(), air_.rest(), settings_, count);
      report(step += count, (MPI_Wtime() - start) / count, mass() / first_mass - 1);
      if (step % options_.every == 0 || step == options_.steps) write(step);
    }
    if (history_) history_->close();
    const halogen::Traffic& sent = ranks_.sent();
    if (is_root() && sent.messages > 0)
      std::printf("In each step, rank 0 sent %ld messages and %ld bytes.\n",
                  sent.messages / options_.steps, sent.bytes / options_.steps);
  }

 private:
  bool is_root() const { return ranks_.rank() == 0; }

  double mass() {
    return totals(ranks_.domain(), [&](int i, int j, int k) { return air_.density(i, j, k); })
        .sum();
  }

  void report(int step, double seconds, double drift) {
    const double warmest =
        totals(ranks_.domain(), [&](int i, int j, int k) { return air_.theta(i, j, k); }).max();
    const double fastest = totals(ranks_.domain(), air_.state().w).max();
    if (!is_root()) return;
    if (!std::isfinite(warmest))
      throw std::runtime_error("the flow has blown up; try a lower viscosity, or thicker levels");
    std::printf("%8d %9.1f %11.3f %11.3f %11.1e %9.2f\n", step, step * settings_.dt, warmest,
                fastest, drift, 1e3 * seconds);
    std::fflush(stdout);
  }

  void write(int step) {
    if (options_.output.empty()) return;
    const halogen::Array<Real> theta(ranks_.block());
    for_each(theta.box(), [&](int i, int j, int k) { theta(i, j, k) = air_.theta(i, j, k); });
    std::vector<Real> all(is_root() ? whole_.size() : 0);
    if (history_) history_->start_record(step * settings_.dt);
    const State s = air_.state();
    for (int n = 0; const Field<Real> own : {s.rho, s.heat, s.u, s.v, s.w, Field<Real>(theta)}) {
      ranks_.gather(Field<Real>(all.data(), whole_), own);
      if (history_) history_->write(n++, all.data());
    }
  }

  Options options_;
  Box whole_;
  Settings settings_;
  halogen::Decomposition ranks_;
  Atmosphere air_;
  std::optional<History> history_;
};

int run(int argc, char** argv, bool is_root) {
  Options options;
  CLI::App app("A warm bubble rises in a dry atmosphere. For several ranks, start it with mpirun.");
  app.option_defaults()->always_capture_default();
  app.add_option("--cells", options.cells, "Along x, y and z")->check(CLI::Range(1, 1 << 20));
  app.add_option("--dx", options.dx, "Their width in metres")->check(CLI::Range(0.01, 1e6));
  app.add_option("--dz", options.dz, "Their height in metres")->check(CLI::Range(0.01, 1e4));
  app.add_option("--viscosity", options.viscosity, "In kg/(m s)")->check(CLI::Range(0.0, 1e9));
  app.add_option("--steps", options.steps)->check(CLI::Range(1, 1 << 30));
  app.add_option("--output", options.output, "A new NetCDF file");
  app.add_option("--every", options.every, "Steps between its records")
      ->check(CLI::Range(1, 1 << 30));
  app.add_option("--ranks", options.decomposition.ranks, "Along x and y; 0 leaves it open");
  try {
    app.parse(argc, argv);
    if (options.cells[2] < kHalo || options.cells[2] * options.dz > 0.9 * Atmosphere::top())
      throw CLI::ValidationError("--cells", "it takes at least 3 levels, up to at most 27 km");
  } catch (const CLI::ParseError& error) {
    if (is_root) app.exit(error);
    return error.get_exit_code() == 0 ? 0 : 2;
  }
  Run(options).run();
  return 0;
}

}  // namespace
}  // namespace bubble

int main(int argc, char** argv) {
  int threading = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 2;
  try {
    status = bubble::run(argc, argv, rank == 0);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bubble: error: %s\n", error.what());
  }
  MPI_Finalize();
  return status;
}
