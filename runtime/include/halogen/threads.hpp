// How Halogen starts a team of OpenMP threads.
#pragma once

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <cfenv>

namespace halogen::detail {

/// A child of `fork` has none of its parent's threads, and libgomp would wait for them for ever.
inline std::atomic<bool> is_forked_child{false};
inline const int kForkHandlerStatus =
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });

/// Inside a caller's parallel region, the calling thread does all the work itself.
inline int get_team_size() {
  return omp_get_level() > 0 || is_forked_child ? 1 : omp_get_max_threads();
}

/// Calls `body(thread_number, thread_count)` on each thread of a new team. The workers compute in
/// the caller's floating-point environment, and the caller receives their exception flags.
template <class Body>
void run_in_team(const Body& body) {
  std::fenv_t callers;
  std::fegetenv(&callers);
  const int old_flags = std::fetestexcept(FE_ALL_EXCEPT);
  std::atomic<int> new_flags{0};
#pragma omp parallel num_threads(get_team_size())
  {
    const int thread_number = omp_get_thread_num();
    std::fenv_t own;
    if (thread_number > 0) {
      std::fegetenv(&own);
      std::fesetenv(&callers);
    }
    body(thread_number, omp_get_num_threads());
    if (thread_number > 0) {
      if (const int flags = std::fetestexcept(FE_ALL_EXCEPT) & ~old_flags) new_flags |= flags;
      std::fesetenv(&own);
    }
  }
  if (new_flags != 0) fesetexcept(new_flags);
}

}  // namespace halogen::detail

#endif
