#include "generator/passes/remove_dead.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

std::set<std::string> live_names(const ir::Program& program) {
  std::set<std::string> outputs;
  for (const ir::Field& field : program.fields) {
    if (field.role == ir::Field::Role::kParameter) outputs.insert(field.name);
  }
  return ir::needed_by(program, outputs);
}

void remove_unmentioned(ir::Program& program) {
  std::vector<Expr> roots;
  std::set<std::string> mentioned = {program.partition};
  const auto mention_roots = [&] {
    for (const Expr node : ir::post_order(std::exchange(roots, {}))) {
      if (node->op == ir::Op::kLoad || node->op == ir::Op::kScalar) mentioned.insert(node->name);
    }
  };
  for (const ir::Assumption& assumption : program.assumptions)
    roots.push_back(assumption.condition);
  roots.insert(roots.end(), program.expectations.begin(), program.expectations.end());
  for (const Stage& stage : program.stages) {
    for (const ir::Store& store : stage.stores) {
      roots.insert(roots.end(), {store.target, store.condition, store.value});
    }
    if (stage.is_producer()) continue;
    roots.push_back(stage.guard);
    for (const auto* loops : {&stage.axes, &stage.host_loops}) {
      for (const ir::Loop& loop : *loops)
        roots.insert(roots.end(), {loop.bounds.lo, loop.bounds.hi});
    }
  }
  mention_roots();
  std::erase_if(program.fields,
                [&](const ir::Field& field) { return !mentioned.contains(field.name); });
  for (const ir::Field& field : program.fields) {
    for (const ir::Bounds& bounds : field.bounds) roots.insert(roots.end(), {bounds.lo, bounds.hi});
    if (!field.placement) continue;
    roots.push_back(field.placement->offset);
    roots.insert(roots.end(), field.placement->strides.begin(), field.placement->strides.end());
    if (const auto& extent = field.placement->extent)
      roots.insert(roots.end(), {extent->lo, extent->hi});
  }
  mention_roots();
  for (const ir::Scalar& scalar : std::views::reverse(program.scalars)) {
    if (scalar.read_when == nullptr || !mentioned.contains(scalar.name)) continue;
    roots.push_back(scalar.read_when);
    mention_roots();
  }
  for (const ir::Scalar& scalar : program.scalars) {
    if (!scalar.locates.empty() && mentioned.contains(scalar.locates))
      mentioned.insert(scalar.name);
  }
  std::erase_if(program.scalars,
                [&](const ir::Scalar& scalar) { return !mentioned.contains(scalar.name); });
  std::erase_if(program.facts, [&](const ir::Fact& fact) {
    if (fact.value == nullptr) return !mentioned.contains(fact.field);
    return std::ranges::any_of(ir::post_order({&fact.value, 1}), [&](Expr node) {
      return node->op == ir::Op::kScalar && !mentioned.contains(node->name);
    });
  });
}

}  // namespace

ir::Program remove_dead(const ir::Program& program) {
  ir::Program result = program;
  std::erase_if(result.stages,
                [](const Stage& stage) { return stage.is_nest() && ir::runs(stage)->is_false(); });
  for (Stage& stage : result.stages) {
    std::erase_if(stage.stores, [](const ir::Store& store) { return store.condition->is_false(); });
  }
  const std::set<std::string> live = live_names(result);
  for (Stage& stage : result.stages) {
    std::erase_if(stage.stores,
                  [&](const ir::Store& store) { return !live.contains(store.target->name); });
  }
  std::erase_if(result.stages, [](const Stage& stage) { return stage.stores.empty(); });
  remove_unmentioned(result);
  return result;
}

}  // namespace halogen
