// The conditions under which each value of a stage matters, whatever they depend on.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include "generator/ir/program.hpp"

namespace halogen {

/// Conditions that all hold, outermost first. It may lack some of those that do.
using Path = llvm::SmallVector<ir::Expr, 2>;

class Paths {
 public:
  explicit Paths(const ir::Stage& stage);

  bool contains(ir::Expr value) const { return paths_.contains(value); }
  /// What holds at each of its uses.
  const Path& of(ir::Expr value) const { return paths_.at(value); }
  Path of(const ir::Store& store) const { return extended({}, store.condition, true); }

 private:
  Path extended(Path path, ir::Expr condition, bool outcome) const;
  void reach(ir::Expr value, const Path& path);

  llvm::DenseMap<ir::Expr, std::size_t> positions_;
  llvm::DenseMap<ir::Expr, Path> paths_;
};

ir::Expr all_of(const Path& path);

/// Whether it only picks the smaller or the larger of two values.
bool is_minimum_or_maximum(ir::Expr node);

}  // namespace halogen
