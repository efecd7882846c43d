// The library that a user's program loads under `halogen validate --run`. At each call it runs the
// generated code on a copy, lets the source as written run on the real data, and compares.
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <mutex>

#include "halogen/kernel/harness.hpp"
#include "support/error.hpp"
#include "validate/activity.hpp"
#include "validate/checker/tally.hpp"
#include "validate/exchange.hpp"
#include "validate/plan.hpp"
#include "validate/recording.hpp"

namespace halogen::validate {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// From the launcher, so that the checker needs no MPI library of its own.
int find_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const char* rank = std::getenv(name)) return std::atoi(rank);
  }
  return 0;
}

/// Sets the calling thread's number of OpenMP threads, and returns what that was.
int exchange_threads(int count) {
  static const auto kGet = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
  static const auto kSet =
      reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  if (kGet == nullptr || kSet == nullptr) return count;
  const int before = kGet();
  kSet(count);
  return before;
}

/// An exception must not pass through the user's code, which may be C or Fortran.
template <class Action>
auto or_exit(Action action) noexcept {
  try {
    return action();
  } catch (const std::exception& error) {
    fmt::print(stderr, "halogen: error: {}\n", error.what());
    _exit(kFailure);
  }
}

/// A call whose source has yet to finish.
struct Check {
  std::string function;
  long number;
  Recording recording;
  const void* const* branches = nullptr;
  int threads = 0;
};

thread_local std::unique_ptr<Check> pending;
thread_local bool is_in_source = false;

class Checker : public rt::Observer {
 public:
  explicit Checker(const fs::path& directory)
      : directory_(directory), plan_(read_message(directory / kPlanFile)) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    process_ = fmt::format("{}-{}", host.data(), pid_);
  }

  bool take(const rt::Call& call) override {
    if (pending) return false;
    // What the reference calls has to run as written too.
    rt::HoldBack hold_back;
    rt::Monitor nobody;
    if (is_in_source) return call.run(call.arguments, hold_back);
    if (!plan_.watch.function.empty() && !rt::is_called(call.function, plan_.watch.function))
      return call.run(call.arguments, nobody);
    or_exit([&] { begin(call); });
    return false;
  }

  void* begin_as_written(const void* const* branches) override {
    if (!pending) return nullptr;
    pending->branches = branches;
    pending->threads = exchange_threads(1);
    is_in_source = true;
    note(*pending, "the source as written");
    return pending.release();
  }

  void end_as_written(void* run) override {
    const std::unique_ptr<Check> check(static_cast<Check*>(run));
    activity().end();
    is_in_source = false;
    exchange_threads(check->threads);
    or_exit([&] { finish(*check); });
  }

  void save() {
    const std::scoped_lock lock(mutex_);
    if (getpid() == pid_) write_message(directory_ / (process_ + kTallies), tallies_);
    saved_ = Clock::now();
  }

 private:
  Activity& activity() const {
    thread_local Activity own(directory_ / fmt::format("{}-{}{}", process_, gettid(), kActivity));
    return own;
  }

  void note(const Check& check, std::string_view what) const {
    activity().begin(check.function,
                     fmt::format("in call {} on rank {}, {}", check.number, rank_, what),
                     plan_.timeout, check.recording.bytes());
  }

  void begin(const rt::Call& call) {
    std::unique_lock lock(mutex_);
    const Signature& signature =
        signatures_.try_emplace(call.description, call.description).first->second;
    lock.unlock();
    Recording recording(signature, call);
    if (!recording.can_run() && recording.fallback().empty()) return;
    lock.lock();
    Tally& tally = tallies_[call.function];
    std::tie(tally.file, tally.exact, tally.uses_float, tally.has_branches) =
        std::tie(signature.file, signature.exact, signature.uses_float, signature.has_branches);
    pending = std::make_unique<Check>(Check{call.function, ++tally.calls, std::move(recording)});
    lock.unlock();
    if (pending->number == 1) save();
    if (!pending->recording.can_run()) return;
    note(*pending, "the generated code");
    pending->recording.run_generated(call);
  }

  void finish(const Check& check) {
    const Recording& recording = check.recording;
    const std::vector<Finding> findings =
        recording.can_run() ? recording.compare(plan_.limits, plan_.draws) : std::vector<Finding>();
    std::unique_lock lock(mutex_);
    Tally& tally = tallies_[check.function];
    tally.add(findings);
    add_branches(check.branches, tally.branches);
    if (!recording.can_run()) ++tally.fallbacks[recording.fallback()];
    const bool fails_first = !all_passed(findings) && tally.failed_calls++ == 0;
    if (fails_first) tally.first_failure = {check.number, rank_};
    // A program may end without running its exit handlers.
    const bool is_due =
        fails_first || check.number == 1 || Clock::now() - saved_ > std::chrono::seconds(1);
    lock.unlock();
    if (is_due) save();

    const Watch& watch = plan_.watch;
    if (fails_first && watch.keeps_failures && (watch.rank < 0 || watch.rank == rank_))
      keep(check, fmt::format("{:x}{}", std::hash<std::string>()(check.function), kFailedCall));
    if (check.number == watch.call && rank_ == std::max(watch.rank, 0))
      keep(check, std::string("call") + kChosenCall);
  }

  /// Of all threads and processes, only the first gets to write the file.
  void keep(const Check& check, const std::string& name) const {
    if (!fs::create_directory(directory_ / (name + ".claim"))) return;
    Snapshot snapshot = check.recording.snapshot(plan_.limits);
    std::tie(snapshot.function, snapshot.call, snapshot.rank) =
        std::tie(check.function, check.number, rank_);
    write_message(directory_ / name, snapshot);
  }

  fs::path directory_;
  Plan plan_;
  int rank_ = find_rank();
  pid_t pid_ = getpid();
  std::string process_;
  std::mutex mutex_;
  std::map<const char*, Signature> signatures_;
  std::map<std::string, Tally> tallies_;
  Clock::time_point saved_;
};

}  // namespace
}  // namespace halogen::validate

HALOGEN_EXPORT halogen::rt::Observer* halogen_checker(const char* directory, int version) {
  using namespace halogen::validate;
  return or_exit([&] {
    if (version != halogen::rt::kObserverVersion)
      throw halogen::Error("this program's kernels are from another release; generate them again");
    // It is never destroyed, because other threads may still be calling it at exit.
    static Checker* const kChecker = [&] {
      std::atexit([] { or_exit([] { kChecker->save(); }); });
      return new Checker(directory);
    }();
    return kChecker;
  });
}
