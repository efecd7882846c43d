#include "generator/schedule/skips.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "generator/analysis/cost.hpp"
#include "generator/analysis/paths.hpp"
#include "generator/ir/build.hpp"
#include "support/error.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Op;

// In the units of a CostModel.
constexpr double kCheapestArm = 16;
constexpr double kTest = 4;
constexpr double kMisprediction = 40;
constexpr double kMaskedStore = 8;
/// Without a profile. Few of the vectors are taken to lack a lane for which a condition holds.
constexpr double kUsualShareOfData = 0.9;
constexpr double kUsualShareOfFlags = 0.5;

double estimate_arm_cost(Expr node) {
  // A library call with a condition makes the same test by itself.
  return node->op == Op::kCall && node->operands[0]->type == Type::kBool ? kTest
                                                                         : kCpuCosts.of(node);
}

/// Only what the loop along a row computes from memory. The rest is hoisted, or part of addresses.
bool can_skip(Expr node) { return node->varies_along(0) && (node->variation & ir::kMemory) != 0; }

class SkipFinder {
 public:
  SkipFinder(const ir::Stage& stage, std::optional<int> least_cost)
      : stage_(stage), paths_(stage), least_cost_(least_cost) {
    for (const ir::Label& label : stage.labels) {
      if (!label.share || label.value->type != Type::kBool) continue;
      // Two branches may have become one.
      for (const auto& [term, share] : {std::pair(label.value, label.share->some_hold),
                                        {ir::logical_not(label.value), label.share->some_fail}})
        recorded_[term] = std::max(recorded_[term], share);
    }
  }

  Skips run() {
    skips_.arm_of_store.resize(stage_.stores.size());
    choose_arms();
    if (skips_.arms.empty()) return {};
    order_parts();
    return std::move(skips_);
  }

 private:
  /// What one path guards.
  struct Work {
    std::vector<Expr> values;
    std::vector<std::size_t> stores;
    double cost = 0;
  };

  /// Of the vectors that reach it, those with a lane for which it holds.
  std::optional<double> recorded_share(Expr term, int depth = 4) const {
    if (const auto found = recorded_.find(term); found != recorded_.end()) return found->second;
    const bool is_negated = term->op == Op::kNot;
    const Expr inner = is_negated ? term->operands[0] : term;
    if (depth == 0 || (inner->op != Op::kAnd && inner->op != Op::kOr)) return std::nullopt;
    const auto share_of = [&](Expr side) {
      return recorded_share(is_negated ? ir::logical_not(side) : side, depth - 1);
    };
    const std::optional<double> left = share_of(inner->operands[0]);
    const std::optional<double> right = share_of(inner->operands[1]);
    if (!left && !right) return std::nullopt;
    return (inner->op == Op::kAnd) != is_negated
               ? left.value_or(1) * right.value_or(1)
               : std::min(1.0, left.value_or(1) + right.value_or(1));
  }

  double share_of(std::span<const Expr> terms) const {
    double share = 1;
    for (const Expr term : terms)
      share *=
          recorded_share(term).value_or(can_skip(term) ? kUsualShareOfData : kUsualShareOfFlags);
    return share;
  }

  /// Rather than leave its work to the path that is one shorter.
  bool pays(const Path& path, double cost) const {
    if (least_cost_) return cost >= *least_cost_;
    const double share = share_of(path);
    const double surprises = can_skip(path.back()) ? std::min(share, 1 - share) : 0;
    return cost >= kCheapestArm &&
           cost * (share_of(std::span(path).first(path.size() - 1)) - share) >
               kTest + kMisprediction * surprises;
  }

  void choose_arms() {
    std::map<std::size_t, llvm::MapVector<Path, Work, std::map<Path, unsigned>>> by_length;
    for (const Expr node : ir::post_order(stage_.roots())) {
      if (!can_skip(node)) continue;
      Work& work = by_length[paths_.of(node).size()][paths_.of(node)];
      work.values.push_back(node);
      work.cost += estimate_arm_cost(node);
    }
    for (std::size_t n = 0; n < stage_.stores.size() && !by_length.empty(); ++n) {
      const Path path = paths_.of(stage_.stores[n]);
      Work& work = by_length[path.size()][path];
      work.stores.push_back(n);
      work.cost += kMaskedStore;
    }
    for (std::size_t length = by_length.empty() ? 0 : by_length.rbegin()->first; length > 0;
         --length) {
      for (const auto& [path, work] : by_length[length]) {
        if (pays(path, work.cost) && !all_of(path)->is_constant()) {
          add_arm(path, work);
          continue;
        }
        Work& outer = by_length[length - 1][Path(path.begin(), path.end() - 1)];
        llvm::append_range(outer.values, work.values);
        llvm::append_range(outer.stores, work.stores);
        outer.cost += work.cost;
      }
    }
    // An arm may use its own test.
    for (const Expr test : tests_) arm_of_.erase(test);
  }

  void add_arm(const Path& path, const Work& work) {
    for (const Expr value : work.values) arm_of_[value] = skips_.arms.size();
    for (const std::size_t store : work.stores) skips_.arm_of_store[store] = skips_.arms.size();
    for (auto term = path.begin(); term != path.end(); ++term) {
      if (term != path.begin()) tests_.push_back(all_of({path.begin(), term + 1}));
      if ((*term)->op == Op::kNot) tests_.push_back(*term);
    }
    const bool is_recorded =
        std::ranges::any_of(path, [&](Expr term) { return recorded_share(term).has_value(); });
    skips_.arms.push_back(
        {all_of(path), work.cost, is_recorded ? std::optional(share_of(path)) : std::nullopt});
  }

  std::optional<std::size_t> arm_of(Expr node) const {
    const auto found = arm_of_.find(node);
    return found == arm_of_.end() ? std::nullopt : std::optional(found->second);
  }

  std::vector<Expr> inputs_of(Expr node) const {
    std::vector<Expr> inputs = node->operands;
    if (const auto arm = arm_of(node)) inputs.push_back(skips_.arms[*arm].test);
    return inputs;
  }

  /// Each value comes as late as it can, which keeps the parts of an arm few.
  void order_parts() {
    std::vector<Expr> roots = stage_.roots();
    std::ranges::transform(skips_.arms, std::back_inserter(roots), &Skips::Arm::test);
    llvm::DenseMap<Expr, int> waiting;
    const std::vector<Expr> nodes = ir::post_order(roots);
    for (const Expr node : nodes) {
      for (const Expr input : inputs_of(node)) ++waiting[input];
    }
    std::vector<Expr> ready;
    std::ranges::copy_if(nodes, std::back_inserter(ready), [&](Expr n) { return waiting[n] == 0; });
    // How many times an arm has to be left between it and the stores.
    llvm::DenseMap<Expr, int> lead;
    for (const Expr root : roots) lead[root] = arm_of(root) ? 1 : 0;
    std::map<std::pair<int, std::optional<std::size_t>>, std::vector<Expr>> parts;
    while (!ready.empty()) {
      const Expr node = ready.back();
      ready.pop_back();
      parts[{-lead[node], arm_of(node)}].push_back(node);
      for (const Expr input : inputs_of(node)) {
        const int least = lead[node] + (arm_of(input) && arm_of(input) != arm_of(node) ? 1 : 0);
        lead[input] = std::max(lead.lookup(input), least);
        if (--waiting[input] == 0) ready.push_back(input);
      }
    }
    for (const auto& [key, values] : parts) {
      for (const Expr value : values) skips_.part_of[value] = skips_.parts.size();
      skips_.parts.push_back(key.second);
    }
    if (skips_.part_of.size() != nodes.size())
      throw Error("internal error: an arm waits for itself");
  }

  const ir::Stage& stage_;
  Paths paths_;
  std::optional<int> least_cost_;
  llvm::DenseMap<Expr, double> recorded_;
  llvm::DenseMap<Expr, std::size_t> arm_of_;
  std::vector<Expr> tests_;
  Skips skips_;
};

}  // namespace

Skips find_skips(const ir::Stage& stage, std::optional<int> least_cost) {
  return SkipFinder(stage, least_cost).run();
}

}  // namespace halogen
