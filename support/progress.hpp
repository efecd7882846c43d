#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <string>

namespace halogen {

/// A terminal gets one line that changes, and a log a line for each step.
inline void show_progress(const std::string& text, std::size_t done, std::size_t all) {
  constexpr std::size_t kWidth = 30;
  const bool live = isatty(STDERR_FILENO) != 0;
  fmt::print(stderr, "{}[{:.<{}}] {}{}", live ? "\r\x1b[K" : "",
             std::string(all == 0 ? kWidth : kWidth * done / all, '#'), kWidth, text,
             live && done < all ? "" : "\n");
}

}  // namespace halogen
