#include "generator/schedule/carries.hpp"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>

#include "generator/analysis/cost.hpp"
#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;

/// The search is quadratic, and each carry takes a register and a second copy of its code.
constexpr std::size_t kLargestStage = 1000;
constexpr std::size_t kMostCarries = 8;
constexpr double kShuffle = 3;
constexpr double kLeastSaving = 0.1;

/// For a carried value, the same value one index on.
using Sources = llvm::DenseMap<Expr, Expr>;

double cost_with(const Sources& sources, std::vector<Expr> pending) {
  llvm::DenseSet<Expr> seen;
  double cost = 0;
  while (!pending.empty()) {
    const Expr node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    const Expr source = sources.lookup(node);
    cost += source != nullptr ? kShuffle : kCpuCosts.of(node);
    if (source != nullptr) {
      pending.push_back(source);
    } else {
      pending.insert(pending.end(), node->operands.begin(), node->operands.end());
    }
  }
  return cost;
}

class Marker {
 public:
  explicit Marker(const Sources& sources) : sources_(sources) {}

  Carries run(ir::Stage stage) {
    for (ir::Store& store : stage.stores) {
      store.condition = mark(store.condition);
      store.value = mark(store.value);
    }
    for (ir::Label& label : stage.labels) {
      if (const Expr image = images_.lookup(label.value)) label.value = image;
    }
    return {std::move(stage), std::move(values_)};
  }

 private:
  Expr mark(Expr node) {
    if (const Expr image = images_.lookup(node)) return image;
    Expr image = nullptr;
    if (const Expr source = sources_.lookup(node)) {
      const Expr operand = mark(source);
      image = ir::intern(ir::Op::kCall, node->type, {operand}, std::string(kCarried),
                         std::ssize(values_));
      values_.push_back(node);
    } else {
      std::vector<Expr> operands = node->operands;
      for (Expr& operand : operands) operand = mark(operand);
      image = ir::with_operands(node, std::move(operands));
    }
    return images_[node] = image;
  }

  const Sources& sources_;
  llvm::DenseMap<Expr, Expr> images_;
  std::vector<Expr> values_;
};

}  // namespace

std::optional<Carries> find_carries(const ir::Stage& stage) {
  const std::vector<Expr> roots = stage.roots();
  const std::vector<Expr> nodes = ir::post_order(roots);
  if (nodes.size() > kLargestStage || stage.rank() == 0) return std::nullopt;
  const llvm::DenseSet<Expr> present(nodes.begin(), nodes.end());
  ir::Rewriter next = ir::substitute_indices({ir::plus(ir::index(0), 1)});
  std::vector<std::pair<Expr, Expr>> candidates;
  for (const Expr node : nodes) {
    // A load is as quick as a shuffle.
    if (is_real(node->type) && node->op != ir::Op::kLoad && next(node) != node &&
        present.contains(next(node)))
      candidates.emplace_back(node, next(node));
  }

  Sources sources;
  const double plain = cost_with(sources, roots);
  double cost = plain;
  while (sources.size() < kMostCarries) {
    std::optional<std::pair<Expr, Expr>> best;
    for (const auto& candidate : candidates) {
      if (!sources.insert(candidate).second) continue;
      if (const double lower = cost_with(sources, roots); lower < cost) {
        cost = lower;
        best = candidate;
      }
      sources.erase(candidate.first);
    }
    if (!best) break;
    sources.insert(*best);
  }
  if (plain - cost <= kLeastSaving * plain) return std::nullopt;
  return Marker(sources).run(stage);
}

}  // namespace halogen
