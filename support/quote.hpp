#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace halogen {

/// A C or C++ string literal. It is safe inside a `//` comment too.
inline std::string quote(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    // Two question marks could start a trigraph.
    if (c == '"' || c == '\\' || (c == '?' && literal.ends_with('?'))) literal += '\\';
    literal += c >= 0 && c < ' ' ? fmt::format("\\{:03o}", int{c}) : std::string(1, c);
  }
  return literal + '"';
}

}  // namespace halogen
