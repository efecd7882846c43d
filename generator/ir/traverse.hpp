// Walking and rewriting expression graphs. Nothing here recurses, so depth is no limit.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "generator/ir/expr.hpp"

namespace halogen::ir {

/// Each node once, operands first. Nodes that satisfy `skip` are neither listed nor entered.
std::vector<Expr> post_order(std::span<const Expr> roots,
                             llvm::function_ref<bool(Expr)> skip = nullptr);

/// The distinct loads under `roots`, in order of evaluation.
std::vector<Expr> loads(std::span<const Expr> roots);

/// How often each node under `roots` is an operand or a root.
llvm::DenseMap<Expr, int> count_uses(std::span<const Expr> roots);

/// Rewrites expressions from the leaves up, and remembers the result for each node.
class Rewriter {
 public:
  /// Receives each node with its operands already rewritten, and returns its replacement. It may
  /// use the rewriter itself.
  using Rule = std::function<Expr(Expr)>;

  explicit Rewriter(Rule rule) : rule_(std::move(rule)) {}

  Expr operator()(Expr root);

  /// What a node became, or null if no root so far contained it.
  Expr image_of(Expr node) const { return images_.lookup(node); }

 private:
  Rule rule_;
  llvm::DenseMap<Expr, Expr> images_;
};

/// Replaces index(n) with `values[n]`, unless that is null or missing.
Rewriter substitute_indices(std::vector<Expr> values);

/// Gives the loads of each key the name that it has in `names`, which must outlive the rewriter.
Rewriter rename_loads(const std::map<std::string, std::string>& names);

}  // namespace halogen::ir
