#include "generator/analysis/dependences.hpp"

#include <llvm/ADT/SetVector.h>

#include <algorithm>
#include <map>

#include "generator/ir/build.hpp"
#include "generator/ir/linear.hpp"

namespace halogen {
namespace {

using ir::Expr;

bool any_subscript(Expr a, Expr b, auto predicate) {
  for (std::size_t n = 0; n < a->operands.size(); ++n) {
    if (predicate(a->operands[n], b->operands[n])) return true;
  }
  return false;
}

/// Whether two subscripts differ whenever the position along `axis` does.
bool separates(Expr a, Expr b, int axis, std::uint32_t free) {
  const std::optional<std::int64_t> gap = ir::difference(a, b);
  if (!gap) return false;
  std::int64_t step = 0;
  for (const auto& [part, factor] : ir::Linear(a).terms) {
    if (part == ir::index(axis)) {
      step = factor;
    } else if ((part->variation & (free | ir::kMemory)) != 0) {
      return false;
    }
  }
  return step == 0 ? *gap != 0 : *gap == 0 || *gap % step != 0;
}

}  // namespace

bool may_coincide(Expr a, Expr b) {
  return a->name == b->name &&
         !any_subscript(a, b, [](Expr x, Expr y) { return ir::difference(x, y).value_or(0) != 0; });
}

bool are_apart(Expr a, Expr b, int axis, std::uint32_t free) {
  return a->operands.size() == b->operands.size() &&
         any_subscript(a, b, [&](Expr x, Expr y) { return separates(x, y, axis, free); });
}

std::optional<Dependence> carried_dependence(std::span<const ir::Stage> stages, int axis,
                                             std::uint32_t free) {
  std::map<std::string, llvm::SetVector<Expr>> accesses;
  llvm::SetVector<Expr> targets;
  for (const ir::Stage& stage : stages) {
    for (const Expr access : stage.accesses()) accesses[access->name].insert(access);
    for (const ir::Store& store : stage.stores) targets.insert(store.target);
  }
  for (const Expr target : targets) {
    for (const Expr other : accesses[target->name]) {
      if (!are_apart(target, other, axis, free)) return Dependence{target, other};
    }
  }
  return std::nullopt;
}

}  // namespace halogen
