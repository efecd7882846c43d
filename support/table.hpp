#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

namespace halogen {

using Row = std::vector<std::string>;

/// Spells out the control characters, which a terminal would act on.
inline std::string printable(const std::string& text) {
  std::string shown;
  for (const char c : text)
    shown +=
        (c >= 0 && c < ' ') || c == '\x7f' ? fmt::format("\\x{:02x}", int{c}) : std::string(1, c);
  return shown;
}

/// Lines up rows of text, each indented by two spaces.
inline std::string format_table(std::vector<Row> rows) {
  for (Row& row : rows) std::ranges::transform(row, row.begin(), printable);
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t n = 0; n < row.size(); ++n) widths[n] = std::max(widths[n], row[n].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t n = 0; n < row.size(); ++n) text += fmt::format("  {:<{}}", row[n], widths[n]);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace halogen
