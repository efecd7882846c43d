#include "generator/passes/simplify_selects.hpp"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "generator/analysis/cost.hpp"
#include "generator/analysis/paths.hpp"
#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Op;

bool is_flag(Expr node) {
  return node->op == Op::kSelect && node->operands[1]->is_constant() &&
         node->operands[2]->is_constant();
}

/// A select with an arm that is a flag, or null if that makes more than two values in all.
Expr flatten(Expr condition, Expr if_true, Expr if_false) {
  if (if_true == nullptr || if_false == nullptr) return nullptr;
  std::vector<Expr> values;
  for (const Expr arm : {if_true, if_false}) {
    if (arm->type == Type::kBool) return ir::select(condition, if_true, if_false);
    if (!is_flag(arm) && !arm->is_constant()) return nullptr;
    for (const Expr value :
         is_flag(arm) ? std::vector{arm->operands[1], arm->operands[2]} : std::vector{arm}) {
      if (!std::ranges::contains(values, value)) values.push_back(value);
    }
  }
  if (values.size() > 2) return nullptr;
  const auto gives_first = [&](Expr arm) {
    if (!is_flag(arm)) return ir::boolean(arm == values[0]);
    return arm->operands[1] == values[0] ? arm->operands[0] : ir::logical_not(arm->operands[0]);
  };
  return ir::select(ir::select(condition, gives_first(if_true), gives_first(if_false)),
                    values.front(), values.back());
}

bool is_logic(Expr node) {
  return node->op == Op::kAnd || node->op == Op::kOr || node->op == Op::kNot;
}

/// A flag or its condition, where `test` is known to give `outcome`. Long chains of logic are left
/// as they are, which loses only the rewrite.
Expr given(Expr node, Expr test, bool outcome, int depth = 6) {
  if (node == test) return ir::boolean(outcome);
  if (depth == 0 || !(is_flag(node) || is_logic(node))) return node;
  std::vector<Expr> operands = node->operands;
  for (Expr& operand : operands) operand = given(operand, test, outcome, depth - 1);
  return ir::with_operands(node, std::move(operands));
}

/// The operation for each outcome of the tests behind its operands; null if that is no flag again.
Expr fold_flags(Expr node, std::vector<Expr> operands, int tests_left = 4) {
  const auto flag = std::ranges::find_if(operands, is_flag);
  if (flag == operands.end()) {
    const Expr value = ir::with_operands(node, std::move(operands));
    return value->is_constant() && (!is_real(value->type) || std::isfinite(value->real()))
               ? value
               : nullptr;
  }
  if (tests_left == 0) return nullptr;
  // The test that the source makes first.
  Expr test = (*flag)->operands[0];
  while (is_logic(test)) test = test->operands[0];
  const auto arm = [&](bool outcome) {
    std::vector<Expr> known = operands;
    for (Expr& operand : known) operand = given(operand, test, outcome);
    return fold_flags(node, std::move(known), tests_left - 1);
  };
  return flatten(test, arm(true), arm(false));
}

Expr simplify_flags(Expr node) {
  if ((node->variation & ir::kMemory) == 0) return node;
  const auto is_known = [](Expr operand) { return operand->is_constant() || is_flag(operand); };
  Expr result = nullptr;
  if (node->op == Op::kSelect) {
    result = flatten(node->operands[0], node->operands[1], node->operands[2]);
  } else if (node->op != Op::kLoad && node->op != Op::kCall &&
             std::ranges::all_of(node->operands, is_known)) {
    result = fold_flags(node, node->operands);
  }
  return result != nullptr ? result : node;
}

/// Drops the selects on data whose outcome is known wherever their value matters.
ir::Stage drop_decided_selects(const ir::Stage& stage) {
  const Paths paths(stage);
  // The range of a subscript may rest on any select in it.
  const std::vector<Expr> addressing = ir::post_order(stage.accesses());
  const llvm::DenseSet<Expr> kept(addressing.begin(), addressing.end());
  const auto is_known = [&](Expr node, Expr outcome) {
    return std::ranges::all_of(ir::conjuncts(outcome), [&](Expr term) {
      return (term->variation & ir::kMemory) != 0 && std::ranges::contains(paths.of(node), term);
    });
  };
  // Nodes come in order, so each use of the rewriter has one that is new to it.
  Expr original = nullptr;
  ir::Rewriter rewriter([&](Expr node) {
    if (original == nullptr || original->op != Op::kSelect || kept.contains(original)) return node;
    const std::vector<Expr>& parts = original->operands;
    if (is_known(original, parts[0])) return rewriter.image_of(parts[1]);
    return is_known(original, ir::logical_not(parts[0])) ? rewriter.image_of(parts[2]) : node;
  });
  for (const Expr node : ir::post_order(stage.roots())) rewriter(original = node);
  original = nullptr;
  return ir::rewrite(stage, rewriter);
}

using Uses = llvm::DenseMap<Expr, int>;

/// Lays the two arms of one select over each other.
class Factoring {
 public:
  Factoring(Expr select, const Uses& uses) : select_(select) {
    Uses lost;
    std::vector<Expr> pending = {select->operands[1], select->operands[2]};
    while (!pending.empty() && own_.size() < kLargestArms) {
      const Expr node = pending.back();
      pending.pop_back();
      if (++lost[node] < uses.lookup(node) || node->op == Op::kLoad) continue;
      own_.insert(node);
      pending.insert(pending.end(), node->operands.begin(), node->operands.end());
    }
  }

  /// The nodes that only this select needs.
  const llvm::DenseSet<Expr>& own() const { return own_; }

  /// Null unless it saves work.
  Expr run(const Uses& uses) {
    const Expr result = merge(select_->operands[1], select_->operands[2]);
    double saving = kCpuCosts.of(select_);
    for (const Expr node : own_) saving += kCpuCosts.of(node);
    const auto stays = [&](Expr n) {
      return n != select_ && uses.contains(n) && !own_.contains(n);
    };
    for (const Expr node : ir::post_order({&result, 1}, stays)) saving -= kCpuCosts.of(node);
    return saving > 0 ? result : nullptr;
  }

 private:
  /// It bounds the depth of `merge`, and the time for each select.
  static constexpr std::size_t kLargestArms = 2000;

  Expr merge(Expr a, Expr b) {
    if (const Expr known = merged_.lookup({a, b})) return known;
    Expr result = ir::select(select_->operands[0], a, b);
    if (a != b && can_share(a, b) && merged_.size() < kLargestArms) {
      std::vector<Expr> others = b->operands;
      if ((a->op == Op::kAdd || a->op == Op::kMultiply) &&
          (a->operands[0] == others[1] || a->operands[1] == others[0]))
        std::swap(others[0], others[1]);
      for (std::size_t n = 0; n < others.size(); ++n) others[n] = merge(a->operands[n], others[n]);
      result = ir::with_operands(a, std::move(others));
    }
    return merged_[{a, b}] = result;
  }

  /// Integers may be subscripts, whose ranges must stay known. Selects on different conditions
  /// would hide which loads the source makes.
  bool can_share(Expr a, Expr b) const {
    return own_.contains(a) && own_.contains(b) && a->op == b->op && a->name == b->name &&
           is_real(a->type) && (a->variation & b->variation & ir::kMemory) != 0 &&
           std::ranges::equal(a->operands, b->operands, {}, &ir::Node::type, &ir::Node::type) &&
           (a->op != Op::kSelect || a->operands[0] == b->operands[0]);
  }

  Expr select_;
  llvm::DenseSet<Expr> own_;
  llvm::DenseMap<std::pair<Expr, Expr>, Expr> merged_;
};

ir::Stage factor_selects(const ir::Stage& stage) {
  const std::vector<Expr> nodes = ir::post_order(stage.roots());
  const Uses uses = ir::count_uses(stage.roots());
  llvm::DenseMap<Expr, Expr> factored;
  llvm::DenseSet<Expr> consumed;
  for (const Expr node : std::views::reverse(nodes)) {
    if (node->op != Op::kSelect || consumed.contains(node) ||
        node->operands[1]->op != node->operands[2]->op)
      continue;
    Factoring factoring(node, uses);
    if (const Expr result = factoring.run(uses)) {
      factored[node] = result;
      consumed.insert(factoring.own().begin(), factoring.own().end());
    }
  }

  // The rewriter shows each node with new operands, which is therefore how it is looked up.
  llvm::DenseMap<Expr, Expr> replacements;
  ir::Rewriter rewriter([&](Expr node) {
    const Expr replacement = replacements.lookup(node);
    return replacement != nullptr ? replacement : node;
  });
  for (const Expr node : nodes) {
    const Expr result = factored.lookup(node);
    if (result == nullptr) continue;
    std::vector<Expr> operands;
    for (const Expr operand : node->operands) operands.push_back(rewriter(operand));
    const Expr image = rewriter(result);
    replacements[ir::with_operands(node, std::move(operands))] = image;
  }
  return ir::rewrite(stage, rewriter);
}

}  // namespace

ir::Program simplify_selects(const ir::Program& program) {
  ir::Program result = program;
  ir::Rewriter flags(simplify_flags);
  for (ir::Stage& stage : result.stages)
    stage = factor_selects(drop_decided_selects(ir::rewrite(stage, flags)));
  return result;
}

}  // namespace halogen
