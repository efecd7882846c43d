#include "generator/analysis/load_masks.hpp"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <array>

#include "generator/ir/build.hpp"
#include "generator/ir/problem.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Op;

constexpr std::size_t kMaxMaskOperations = 100'000;

/// `first || second`, or `first` alone if `second` provably adds nothing to it.
Expr join_conditions(Expr first, Expr second) {
  for (Expr rest = first;; rest = rest->operands[0]) {
    const Expr alternative = rest->op == Op::kOr ? rest->operands[1] : rest;
    for (Expr term = second;; term = term->operands[1]) {
      if (term == alternative || term == rest) return first;
      if (term->op != Op::kAnd) break;
      if (term->operands[0] == alternative) return first;
    }
    if (rest->op != Op::kOr) break;
  }
  return ir::either(first, second);
}

/// An expression that is evaluated where `condition` holds, which is evaluated first.
struct GuardedRoot {
  Expr condition;
  Expr value;
};

Expr find_use_in_roots(std::span<const GuardedRoot> roots, Expr target) {
  const Expr never = ir::boolean(false);
  llvm::DenseMap<Expr, Expr> uses = {{target, ir::boolean(true)}};
  const auto get_use = [&](Expr node) { return uses.contains(node) ? uses.at(node) : never; };
  // A test is consulted only if it has not used `target`, so any value can stand in for that.
  ir::Rewriter without_target(
      [&](Expr node) { return node == target ? ir::zero(target->type) : node; });
  const auto branch = [&](Expr test, Expr if_true, Expr if_false) {
    const Expr in_test = get_use(test);
    if (in_test->is_true() || if_true == if_false) return join_conditions(in_test, if_true);
    return join_conditions(
        in_test, ir::select(in_test->is_false() ? test : without_target(test), if_true, if_false));
  };

  std::vector<Expr> tops;
  for (const auto& [condition, value] : roots) tops.insert(tops.end(), {condition, value});
  const auto is_unrelated = [&](Expr node) {
    return node == target || (target->variation & ~node->variation) != 0;
  };
  for (const Expr node : ir::post_order(tops, is_unrelated)) {
    const std::vector<Expr>& operands = node->operands;
    Expr use = never;
    if (node->op == Op::kSelect) {
      use = branch(operands[0], get_use(operands[1]), get_use(operands[2]));
    } else if (node->op == Op::kAnd) {
      use = branch(operands[0], get_use(operands[1]), never);
    } else if (node->op == Op::kOr) {
      use = branch(operands[0], never, get_use(operands[1]));
    } else {
      for (const Expr operand : operands) use = join_conditions(use, get_use(operand));
    }
    if (use != never) uses[node] = use;
  }
  Expr use = never;
  for (const auto& [condition, value] : roots)
    use = join_conditions(use, branch(condition, get_use(value), never));
  return use;
}

/// A mask may itself contain loads that need masks. Those normally get the ones that they have in
/// the stage. If that would make a cycle, a load gets a second copy, with the condition under which
/// the mask alone uses it. Each such level of nesting has one load fewer, so the recursion ends.
class LoadMasker {
 public:
  LoadMasker(const ir::Stage& stage, llvm::function_ref<bool(Expr)> needs_mask)
      : where_(stage.where), needs_mask_(needs_mask) {
    for (const auto& [target, value, condition] : stage.stores) {
      roots_.push_back({condition, value});
      for (const Expr subscript : target->operands) roots_.push_back({condition, subscript});
    }
    const std::vector<Expr> loads = ir::loads(stage.roots());
    unvisited_loads_.insert(loads.begin(), loads.end());
  }

  /// For an expression of the stage, or a mask, that is evaluated where `guard` holds.
  Expr rewrite(Expr root, Expr guard = ir::boolean(true)) {
    const std::array scope = {GuardedRoot{guard, root}};
    llvm::DenseMap<Expr, Expr> copies;  // The images that are valid only within `root`.
    const auto get_image = [&](Expr node) {
      if ((node->variation & ir::kMemory) == 0) return node;
      const Expr copy = copies.lookup(node);
      return copy != nullptr ? copy : images_.lookup(node);
    };
    const auto has_image = [&](Expr node) { return get_image(node) != nullptr; };
    for (const Expr node : ir::post_order({&root, 1}, has_image)) {
      if (has_image(node)) continue;
      std::vector<Expr> operands = node->operands;
      bool is_copy = std::ranges::any_of(operands, [&](Expr o) { return copies.contains(o); });
      std::ranges::transform(operands, operands.begin(), get_image);
      if (node->op == Op::kLoad && needs_mask_(node)) {
        is_copy = is_copy || !unvisited_loads_.erase(node);
        const Expr mask =
            is_copy ? find_use_in_roots(scope, node) : find_use_in_roots(roots_, node);
        count_operations(mask, node);
        if (!mask->is_true()) operands.push_back(rewrite(mask));
      }
      (is_copy ? copies : images_)[node] = ir::with_operands(node, std::move(operands));
    }
    return get_image(root);
  }

  Expr find_image(Expr node) const { return images_.lookup(node); }

 private:
  void count_operations(Expr mask, Expr load) {
    operation_count_ +=
        ir::post_order({&mask, 1}, [&](Expr node) { return images_.contains(node); }).size();
    if (operation_count_ <= kMaxMaskOperations) return;
    throw Problem(
        Problem::Severity::kRefusal, "too-large", where_,
        fmt::format("the conditions under which '{}' is read take more than {} operations",
                    load->name, kMaxMaskOperations),
        "read its elements outside the conditions, if they exist");
  }

  ir::Location where_;
  llvm::function_ref<bool(Expr)> needs_mask_;
  std::vector<GuardedRoot> roots_;
  llvm::DenseSet<Expr> unvisited_loads_;
  llvm::DenseMap<Expr, Expr> images_;  ///< That are valid anywhere in the stage.
  std::size_t operation_count_ = 0;
};

}  // namespace

Expr find_use_condition(Expr root, Expr node) {
  return find_use_in_roots(std::array{GuardedRoot{ir::boolean(true), root}}, node);
}

ir::Stage mask_loads(ir::Stage stage, llvm::function_ref<bool(Expr)> needs_mask) {
  LoadMasker masker(stage, needs_mask);
  for (auto& [target, value, condition] : stage.stores) {
    const Expr guard = condition;
    condition = masker.rewrite(guard);
    value = masker.rewrite(value, guard);
    std::vector<Expr> subscripts = target->operands;
    for (Expr& subscript : subscripts) subscript = masker.rewrite(subscript, guard);
    target = ir::with_operands(target, std::move(subscripts));
  }
  for (ir::Label& label : stage.labels) {
    if (const Expr image = masker.find_image(label.value)) label.value = image;
  }
  return stage;
}

}  // namespace halogen
