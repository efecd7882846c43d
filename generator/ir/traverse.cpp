#include "generator/ir/traverse.hpp"

#include <llvm/ADT/DenseSet.h>

#include "generator/ir/build.hpp"

namespace halogen::ir {

std::vector<Expr> post_order(std::span<const Expr> roots, llvm::function_ref<bool(Expr)> skip) {
  std::vector<Expr> order;
  llvm::DenseSet<Expr> seen;
  std::vector<std::pair<Expr, std::size_t>> stack;
  const auto enter = [&](Expr node) {
    if (!(skip && skip(node)) && seen.insert(node).second) stack.emplace_back(node, 0);
  };
  for (const Expr root : roots) {
    enter(root);
    while (!stack.empty()) {
      auto& [node, next] = stack.back();
      if (next < node->operands.size()) {
        enter(node->operands[next++]);
      } else {
        order.push_back(node);
        stack.pop_back();
      }
    }
  }
  return order;
}

std::vector<Expr> loads(std::span<const Expr> roots) {
  std::vector<Expr> nodes =
      post_order(roots, [](Expr node) { return (node->variation & kMemory) == 0; });
  std::erase_if(nodes, [](Expr node) { return node->op != Op::kLoad; });
  return nodes;
}

llvm::DenseMap<Expr, int> count_uses(std::span<const Expr> roots) {
  llvm::DenseMap<Expr, int> uses;
  for (const Expr root : roots) ++uses[root];
  for (const Expr node : post_order(roots)) {
    for (const Expr operand : node->operands) ++uses[operand];
  }
  return uses;
}

Expr Rewriter::operator()(Expr root) {
  for (const Expr node :
       post_order({&root, 1}, [&](Expr seen) { return images_.contains(seen); })) {
    std::vector<Expr> operands = node->operands;
    for (Expr& operand : operands) operand = images_.at(operand);
    const Expr rebuilt = with_operands(node, std::move(operands));
    // A node may simplify to one of its rewritten operands, which must not meet the rule twice.
    const bool is_new = rebuilt->op == node->op && rebuilt->name == node->name;
    const Expr image = is_new ? rule_(rebuilt) : rebuilt;
    images_[node] = image;
  }
  return images_.at(root);
}

Rewriter substitute_indices(std::vector<Expr> values) {
  return Rewriter([values = std::move(values)](Expr node) {
    const bool replaced =
        node->op == Op::kIndex && node->bits < std::ssize(values) && values[node->bits] != nullptr;
    return replaced ? values[node->bits] : node;
  });
}

Rewriter rename_loads(const std::map<std::string, std::string>& names) {
  return Rewriter([&names](Expr node) {
    const auto found = node->op == Op::kLoad ? names.find(node->name) : names.end();
    return found == names.end() ? node : load(found->second, node->type, node->operands);
  });
}

}  // namespace halogen::ir
