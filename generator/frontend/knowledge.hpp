// A symbolic run has to decide some things before it has seen the code that settles them. So it
// notes what it finds, and the function is run again until a run finds nothing new.
#pragma once

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/SetVector.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "generator/frontend/raw_arrays.hpp"

namespace clang {
class VarDecl;
}

namespace halogen::frontend {

/// Names a variable or a loop alike in every run. It is a hash of the calls that lead there.
using Key = std::uint64_t;

/// A variable that a loop assigns, and that is declared outside it.
struct Assigned {
  ir::Type type;
  ir::Expr when;            ///< Invariant. If it does not hold, no iteration assigns the variable.
  ir::Expr step = nullptr;  ///< What each iteration adds, if that is all that it does.
  bool irregular = false;   ///< It is known to have no step.
  int order = 0;            ///< Keys differ between processes, and this does not.

  bool operator==(const Assigned&) const = default;
};

struct LoopKnowledge {
  std::map<Key, Assigned> assigned;
  bool unrolled = false;
  bool ends_on_data = false;
  bool exits = false;  ///< By break or return.
  int period = 1;      ///< After how many iterations its pointers are as they were.

  bool operator==(const LoopKnowledge&) const = default;
};

struct Knowledge {
  std::map<Key, LoopKnowledge> loops;
  std::set<Key> arrays_in_memory;  ///< Of constant length, but indexed at run time.
  std::map<std::string, Addressing> addressing;
  /// Inputs are made at their first use, but those that a loop assigns have to exist before it.
  llvm::SetVector<const clang::VarDecl*> outer_variables;
  std::set<std::string> followed_pointers;
  /// A pragma anywhere in the function can set it, and rewrites depend on it.
  std::optional<ir::FloatingPoint> floating_point;
  /// Counts the changes to the first two, and to that.
  int revision = 0;
};

/// Thrown when a run cannot go on with what it knew at its start.
struct Restart {};

}  // namespace halogen::frontend
