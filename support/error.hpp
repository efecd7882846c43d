#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace halogen {

/// A failure that ends the command with this message.
class Error : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace halogen
