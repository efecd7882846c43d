// Lifting the parts of a function whose whole cannot be lifted, such as the nests between its calls
// of MPI, timers and I/O. What lies between them stays in the host file.
#pragma once

#include <functional>
#include <span>

#include "generator/frontend/clang.hpp"
#include "generator/frontend/lift.hpp"
#include "generator/ir/problem.hpp"

namespace halogen::frontend {

struct BlockHandlers {
  /// Takes a block that has been lifted. It may still throw a Problem.
  std::function<void(Function, const ir::Location&)> lifted;
  /// Hears of a loop that writes arrays, and stays as it is.
  std::function<void(const Problem&)> refused;
};

/// Lifts the longest runs of statements that it can. With a valid `pragma`, it looks only at the
/// statement after that. Returns how many blocks it lifted.
int lift_blocks(const clang::FunctionDecl& function, const Directions& directions,
                clang::SourceLocation pragma, const BlockHandlers& handlers);

}  // namespace halogen::frontend
