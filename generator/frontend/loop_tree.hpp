// A function as it runs: loops that are all sequential, around stages that are single points.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "generator/ir/program.hpp"

namespace halogen::frontend {

/// Loops by number, outermost first. The variable of the nth is index(n).
using Nesting = std::vector<int>;

struct LoopTree {
  struct Loop {
    ir::Loop header;
    ir::Location where;
    Nesting outer;
    std::int64_t step;  ///< Of the source's variable, for each step of the index.
  };

  /// Loops are numbered as they open.
  std::vector<Loop> loops;
  /// For each of the program's stages. A producer's own indices follow those of its loops.
  std::vector<Nesting> nestings;
  /// For each local field. Every iteration of these loops has a field of its own.
  std::map<std::string, Nesting> scopes;
  /// The fields of the variables that loops assign, with the source's name for each.
  std::map<std::string, std::string> variables;
  /// The program is right only if these are different arrays. Each pair is listed in one order.
  ir::FieldPairs distinct;
  /// Spells an access for a message, given its loops.
  std::function<std::string(ir::Expr, const Nesting&)> spell;
};

/// Turns each loop whose iterations are independent into an axis of the nests inside it, and every
/// other loop into a host loop. Local fields gain a subscript for each axis that they are inside.
///
///     for j: { s = 0;  for k: s += a[j, k] }
///     =>    nest(j) { s[j] = 0 }    nest(j) during(k) { s[j] = s[j] + a[j, k] }
void find_axes(ir::Program& program, LoopTree& tree);

}  // namespace halogen::frontend
