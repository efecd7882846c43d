#include "validate/memory.hpp"

#include <malloc.h>

#include <fstream>
#include <future>
#include <string>

namespace halogen::validate {
namespace {

long peak_bytes() {
  std::ifstream status("/proc/self/status");
  long kibibytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  status >> kibibytes;
  return kibibytes << 10;
}

}  // namespace

long extra_memory(const std::function<void()>& action) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // The peak starts afresh.
  const long before = peak_bytes();
  std::async(std::launch::async, action).get();
  return peak_bytes() - before;
}

}  // namespace halogen::validate
