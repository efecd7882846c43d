#include "validate/workers.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <deque>
#include <fstream>

#include "support/error.hpp"
#include "validate/commands.hpp"

namespace halogen::validate {
namespace {

/// A file without a name, which a child inherits.
class SharedFile {
 public:
  ~SharedFile() { close(descriptor_); }
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

 private:
  int descriptor_ = memfd_create("halogen", MFD_CLOEXEC);
};

/// The subjects that one process is to run.
struct Share {
  std::size_t first;
  std::size_t end;
};

struct Worker {
  Share share;
  SharedFile lines;  ///< One for each subject that is done.
  SharedFile activity;
};

std::string fate_of(int status) {
  if (!WIFSIGNALED(status))
    return fmt::format("ended its process with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGILL) return fmt::format("crashed: {}", kIllegalInstruction);
  return fmt::format("crashed: {}", strsignal(WTERMSIG(status)));
}

[[noreturn]] void work(const Plan& plan, const Task& task, const Worker& worker) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGILL, SIG_DFL);
  std::ofstream lines(worker.lines.path());
  for (std::size_t n = worker.share.first; n < worker.share.end; ++n) {
    Json entries;
    try {
      Activity activity(worker.activity.path());
      entries = task(n, activity);
    } catch (const std::exception& error) {
      entries =
          Json::array({error_entry(plan.subjects[n].file, plan.subjects[n].name, describe(error))});
    }
    lines << entries.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n' << std::flush;
  }
  std::exit(kSuccess);
}

std::size_t most_workers(const Plan& plan) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  // They would share one GPU.
  return plan.jobs > 0 ? plan.jobs : plan.target == "cuda" ? 1 : std::max(1, CPU_COUNT(&cores));
}

}  // namespace

void run_in_workers(const Plan& plan, const Task& task, const std::function<void(Json)>& take) {
  const std::vector<Subject>& subjects = plan.subjects;
  std::deque<Share> waiting;
  for (std::size_t n = 0; n < subjects.size(); ++n) {
    if (n == 0 || subjects[n].variants[0].library != subjects[n - 1].variants[0].library)
      waiting.push_back({n, n});
    ++waiting.back().end;
  }
  std::map<pid_t, std::unique_ptr<Worker>> running;
  std::vector<Json> results(subjects.size());
  for (std::size_t taken = 0; taken < results.size();) {
    for (; !waiting.empty() && running.size() < most_workers(plan); waiting.pop_front()) {
      auto worker = std::make_unique<Worker>();
      worker->share = waiting.front();
      std::fflush(nullptr);
      const pid_t child = fork();
      if (child < 0) throw Error("cannot start a process: {}", std::strerror(errno));
      if (child == 0) work(plan, task, *worker);
      running[child] = std::move(worker);
    }
    int status = 0;
    const auto ended = running.extract(wait(&status));
    if (!ended) continue;
    const Worker& worker = *ended.mapped();
    auto [next, end] = worker.share;
    std::ifstream lines(worker.lines.path());
    for (std::string line; std::getline(lines, line) && !lines.eof();)
      results[next++] = Json::parse(line);
    if (next < end || status != 0) {
      const std::size_t culprit = std::min(next, end - 1);
      const Subject& subject = subjects[culprit];
      const auto interruption = Activity::interruption(worker.activity.path())
                                    .value_or(Activity::Interruption{"", "the validation"});
      results[culprit].push_back(
          error_entry(subject.file, subject.name,
                      subject.name + ": " + interruption.describe(fate_of(status))));
      if (culprit + 1 < end) waiting.push_front({culprit + 1, end});
    }
    for (; taken < results.size() && !results[taken].is_null(); ++taken) {
      for (Json& entry : results[taken]) take(std::move(entry));
    }
  }
}

}  // namespace halogen::validate
