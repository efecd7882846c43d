#include "validate/activity.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fstream>

#include "support/error.hpp"

namespace halogen::validate {
namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

void set_timer(timer_t timer, double seconds) {
  itimerspec time{};
  time.it_value = {static_cast<time_t>(seconds), static_cast<long>(std::fmod(seconds, 1) * 1e9)};
  timer_settime(timer, 0, &time, nullptr);
}

}  // namespace

struct Activity::Record {
  double start;
  double seconds;
  char function[1024];
  char what[256];
};

Activity::Activity(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  void* memory =
      ftruncate(descriptor, sizeof(Record)) == 0
          ? mmap(nullptr, sizeof(Record), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
          : MAP_FAILED;
  close(descriptor);
  // No handler of the user's can stand in the way of this signal.
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGKILL;
  if (memory == MAP_FAILED || timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
    throw Error("cannot write '{}'", file.string());
  record_ = static_cast<Record*>(memory);
}

Activity::~Activity() {
  timer_delete(timer_);
  munmap(record_, sizeof(Record));
}

void Activity::begin(const std::string& function, const std::string& what, double timeout,
                     long bytes) {
  *record_ = {now(), timeout >= 0 ? timeout : 60 + static_cast<double>(bytes >> 20), {}, {}};
  function.copy(record_->function, sizeof record_->function - 1);
  what.copy(record_->what, sizeof record_->what - 1);
  set_timer(timer_, record_->seconds);
}

void Activity::end() {
  set_timer(timer_, 0);
  record_->what[0] = '\0';
}

std::optional<Activity::Interruption> Activity::interruption(const std::filesystem::path& file) {
  Record record{};
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(&record), sizeof record);
  if (record.what[0] == '\0') return std::nullopt;
  const bool is_late = record.seconds > 0 && now() >= record.start + record.seconds;
  return Interruption{record.function, record.what,
                      is_late ? std::optional(record.seconds) : std::nullopt};
}

std::string Activity::Interruption::describe(const std::string& fate) const {
  if (!timeout) return what + ' ' + fate;
  return fmt::format("{} did not finish within {:g} s; if it needs longer, give --timeout", what,
                     *timeout);
}

}  // namespace halogen::validate
