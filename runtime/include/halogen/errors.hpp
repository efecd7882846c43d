#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace halogen {

/// Receives an error that generated code found, such as a halo that is too small. It may throw.
/// If it returns, so does the stencil.
using ErrorHandler = void (*)(const char* message);

namespace detail {

inline void print_and_abort(const char* message) {
  std::fprintf(stderr, "halogen: error: %s\n", message);
  std::abort();
}

inline std::atomic<ErrorHandler> error_handler{print_and_abort};

/// For an error after which there is no way to go on.
[[noreturn]] inline void fail(const char* message) {
  error_handler.load()(message);
  std::abort();
}

/// Processes that would wait for each other for ever, if an error stopped only one.
class Ranks {
 public:
  virtual ~Ranks() = default;
  [[noreturn]] virtual void abort(const char* message) const = 0;
};

}  // namespace detail

/// Returns the previous handler. A null handler restores the default, which prints and aborts.
inline ErrorHandler set_error_handler(ErrorHandler handler) {
  return detail::error_handler.exchange(handler != nullptr ? handler : detail::print_and_abort);
}

}  // namespace halogen
