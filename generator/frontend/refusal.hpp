#pragma once

#include <string>
#include <utility>

#include "generator/ir/problem.hpp"

namespace halogen::frontend {

/// Gives up on lifting a function, which then runs as written.
[[noreturn]] inline void refuse(const ir::Location& where, std::string tag,
                                const std::string& message, std::string way_out) {
  throw Problem(Problem::Severity::kRefusal, std::move(tag), where, message, std::move(way_out));
}

}  // namespace halogen::frontend
