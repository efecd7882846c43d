// A call through the C interface, which takes errors back to its caller.
#pragma once

#include <cstdio>

#include "halogen/c.h"
#include "halogen/errors.hpp"

namespace halogen::rt {

// Visible, so that a model's shared libraries agree on it.
__attribute__((visibility("default"))) inline thread_local halogen_call* caller = nullptr;

/// Set while a call runs on several ranks.
inline thread_local const halogen::detail::Ranks* ranks = nullptr;

/// A copy that lasts until this thread's next error.
inline const char* keep_error(const char* message) {
  thread_local char text[1024];
  std::snprintf(text, sizeof text, "%s", message);
  return text;
}

inline void report_error(const char* message) {
  if (ranks != nullptr) ranks->abort(message);
  if (caller == nullptr) return halogen::detail::error_handler.load()(message);
  if (caller->error == nullptr) caller->error = keep_error(message);
}

}  // namespace halogen::rt
