#pragma once

#include <vector>

#include "generator/ir/program.hpp"

namespace halogen::frontend {

/// The conditions of the branches that lead to a statement, outermost first.
using Path = std::vector<ir::Expr>;

/// The assignments that one pass through a loop body has made to fields so far. They become one
/// store for each element, without a condition where every path assigns it.
class PendingStores {
 public:
  void assign(ir::Expr element, ir::Expr value, const Path& path);

  /// What a read of the element gives on this path, if it held `before`.
  ir::Expr read(ir::Expr element, ir::Expr before, const Path& path) const;

  /// An assigned element that may be this one under another name, or null.
  ir::Expr alias_of(ir::Expr element) const;

  /// The fields that may have been assigned on the way to this path.
  std::vector<std::string> fields_before(const Path& path) const;

  std::vector<ir::Store> take();

 private:
  struct Assignment {
    Path path;
    ir::Expr value;
  };
  struct Element {
    ir::Expr access;
    std::vector<Assignment> assignments;
  };

  std::vector<Element> elements_;
};

}  // namespace halogen::frontend
