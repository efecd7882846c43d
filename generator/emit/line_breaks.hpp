#pragma once

#include <string>

namespace halogen {

/// Breaks the lines of C++ `source` that exceed `column_limit`, in linear time. `source` has one
/// space on each side of a binary operator, as clang-format prints it. Literals, comments and
/// preprocessor directives stay as they are.
std::string break_long_lines(const std::string& source, std::size_t column_limit);

}  // namespace halogen
