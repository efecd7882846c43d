#include "generator/analysis/paths.hpp"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <ranges>

#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Op;

/// These keep the work linear in the size of the stage.
constexpr std::size_t kLongestPath = 8;
constexpr int kMostTerms = 32;

}  // namespace

Paths::Paths(const ir::Stage& stage) {
  const std::vector<Expr> nodes = ir::post_order(stage.roots());
  for (std::size_t n = 0; n < nodes.size(); ++n) positions_[nodes[n]] = n;
  for (const ir::Store& store : stage.stores) {
    if (!store.condition->is_true()) reach(store.condition, {});
    reach(store.value, of(store));
    for (const Expr subscript : store.target->operands) {
      if (positions_.contains(subscript)) reach(subscript, {});
    }
  }
  for (const Expr node : std::views::reverse(nodes)) {
    const Path here = paths_[node];
    // The first operand of each of these decides whether the others matter.
    const bool branches = node->op == Op::kSelect || node->op == Op::kAnd || node->op == Op::kOr ||
                          (node->op == Op::kCall && node->operands[0]->type == Type::kBool);
    for (std::size_t n = 0; n < node->operands.size(); ++n) {
      const bool outcome = node->op == Op::kSelect ? n == 1 : node->op != Op::kOr;
      reach(node->operands[n],
            branches && n > 0 ? extended(here, node->operands[0], outcome) : here);
    }
  }
}

Path Paths::extended(Path path, Expr condition, bool outcome) const {
  std::vector<std::pair<Expr, bool>> pending = {{condition, outcome}};
  for (int left = kMostTerms; left > 0 && !pending.empty() && path.size() < kLongestPath; --left) {
    const auto [term, holds] = pending.back();
    pending.pop_back();
    if (term->op == Op::kNot) {
      pending.emplace_back(term->operands[0], !holds);
    } else if (term->op == (holds ? Op::kAnd : Op::kOr)) {
      pending.insert(pending.end(), {{term->operands[1], holds}, {term->operands[0], holds}});
    } else if (const Expr known = holds ? term : ir::logical_not(term);
               !known->is_constant() && !std::ranges::contains(path, known)) {
      path.push_back(known);
    }
  }
  std::ranges::stable_sort(path, {}, [&](Expr term) {
    return positions_.lookup(term->op == Op::kNot ? term->operands[0] : term);
  });
  return path;
}

void Paths::reach(Expr value, const Path& path) {
  Path& common = paths_.try_emplace(value, path).first->second;
  llvm::erase_if(common, [&](Expr term) { return !std::ranges::contains(path, term); });
}

Expr all_of(const Path& path) {
  Expr all = ir::boolean(true);
  for (const Expr term : path) all = ir::both(all, term);
  return all;
}

bool is_minimum_or_maximum(Expr node) {
  if (node->op != Op::kSelect) return false;
  const Expr test = node->operands[0];
  return (test->op == Op::kLess || test->op == Op::kGreater) &&
         std::ranges::is_permutation(test->operands, std::span(node->operands).subspan(1));
}

}  // namespace halogen
