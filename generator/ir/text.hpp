// The text form of the IR, which docs/architecture.md describes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "generator/ir/program.hpp"

namespace halogen::ir {

std::string print(const Program& program);

/// For messages. `axes` gives the names of the indices.
std::string print(Expr value, const std::vector<Loop>& axes = {});

/// The top few operations only, with "..." for the rest, and the indices as i, j and k.
std::string abridge(Expr value);

/// Throws an Error that starts with "file:line:column". The programs are not yet verified.
std::vector<Program> parse(std::string_view text, const std::string& file = "<text>");

}  // namespace halogen::ir
