#include "generator/passes/unroll_sums.hpp"

#include <algorithm>

#include "generator/ir/build.hpp"
#include "generator/ir/names.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

/// A larger body gains little.
constexpr std::size_t kLargestBody = 32;
/// More would read too many rows at once for the memory to keep up.
constexpr int kMostLoads = 4;

bool only_accumulates(const Stage& nest) {
  const std::vector<Expr> nodes = ir::post_order(nest.roots());
  const auto moves = [](Expr node) { return (node->variation & ir::kCounters) != 0; };
  const auto is_total = [&](Expr node) {
    return std::ranges::contains(nest.stores, node, &ir::Store::target);
  };
  const auto is_fixed = [&](const ir::Store& store) {
    return std::ranges::contains(nodes, store.target) &&
           std::ranges::none_of(store.target->operands, [](Expr subscript) {
             return (subscript->variation & (ir::kCounters | ir::kMemory)) != 0;
           });
  };
  return nodes.size() <= kLargestBody && std::ranges::any_of(nodes, moves) &&
         std::ranges::count_if(ir::loads(nest.roots()), moves) <= kMostLoads &&
         std::ranges::all_of(nest.stores, is_fixed) && std::ranges::none_of(nodes, [&](Expr node) {
           // Halos follow a condition on the counter only while that counts by 1.
           return (ir::is_comparison(node->op) && is_integer(node->operands[0]->type) &&
                   moves(node)) ||
                  (node->op == ir::Op::kLoad && nest.store_to(node->name) != nullptr &&
                   !is_total(node));
         });
}

bool can_unroll_sum(const ir::Program& program, const Stage& nest) {
  if (nest.host_loops.empty() || nest.axes.empty() || !only_accumulates(nest)) return false;
  const ir::Loop& loop = nest.host_loops.back();
  const std::vector<Expr> loads = ir::loads(nest.roots());
  return !loop.descending && loop.repeats_while.empty() &&
         std::ranges::none_of(program.stages, [&](const Stage& other) {
           if (&other == &nest || other.host_loops.empty()) return false;
           // It may join the sweep that makes its terms, which keeps those to a few levels.
           return std::ranges::contains(other.host_loops, loop) ||
                  std::ranges::any_of(loads, [&](Expr load) {
                    return other.store_to(load->name) != nullptr &&
                           nest.store_to(load->name) == nullptr &&
                           program.field(load->name)->role == ir::Field::Role::kLocal;
                  });
         });
}

/// The nest in a new loop, each of whose steps makes `terms` of the old.
Stage unrolled(const Stage& nest, const std::string& counter, Expr steps, int terms) {
  const ir::Loop& loop = nest.host_loops.back();
  Stage result = nest;
  result.host_loops.back().name = counter;
  result.host_loops.back().bounds = {ir::integer(0), steps};
  result.labels.clear();
  const Expr first =
      ir::binary(ir::Op::kAdd, loop.bounds.lo,
                 ir::binary(ir::Op::kMultiply, ir::counter(counter), ir::integer(terms)));
  std::map<Expr, Expr> totals;
  for (int term = 0; term < terms; ++term) {
    ir::Rewriter step([&, before = totals](Expr node) {
      if (node == ir::counter(loop.name)) return ir::plus(first, term);
      return before.contains(node) ? before.at(node) : node;
    });
    for (std::size_t n = 0; n < nest.stores.size(); ++n) {
      const auto& [target, value, condition] = nest.stores[n];
      ir::Store& store = result.stores[n];
      const bool is_steady = step(condition) == condition;
      store.value =
          is_steady ? step(value) : ir::select(step(condition), step(value), step(target));
      store.condition =
          is_steady || term == 0 ? step(condition) : ir::either(store.condition, step(condition));
      totals[target] = is_steady && nest.stores.size() > 1
                           ? ir::select(condition, store.value, target)
                           : store.value;
    }
  }
  return result;
}

}  // namespace

ir::Program unroll_sums(const ir::Program& program, int terms) {
  ir::Program result = program;
  result.stages.clear();
  ir::Names names = ir::global_names(program);
  for (const Stage& stage : program.stages) names.reserve(stage.name);
  for (const Stage& original : program.stages) {
    Stage stage = original;
    if (can_unroll_sum(program, original)) {
      ir::Bounds& rest = stage.host_loops.back().bounds;
      const Expr length = ir::maximum(rest.length(), ir::integer(0));
      const Expr steps = ir::binary(ir::Op::kDivide, length, ir::integer(terms));
      result.stages.push_back(
          unrolled(original, names.claim(stage.host_loops.back().name + "_quad"), steps, terms));
      stage.name = names.claim(stage.name + "_rest");
      rest.lo = ir::binary(ir::Op::kAdd, rest.lo,
                           ir::binary(ir::Op::kMultiply, steps, ir::integer(terms)));
    }
    result.stages.push_back(std::move(stage));
  }
  return result;
}

}  // namespace halogen
