#include "generator/passes/assign_whole.hpp"

#include <algorithm>

#include "generator/analysis/footprints.hpp"
#include "generator/analysis/subscripts.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/freshness.hpp"
#include "generator/ir/names.hpp"
#include "generator/passes/remove_dead.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

bool fills(const Stage& stage) {
  return stage.is_nest() && stage.host_loops.empty() && stage.stores.size() == 1 &&
         stage.stores[0].condition->is_true() &&
         stage.stores[0].target->operands == ir::indices(stage.rank());
}

bool reads(const Stage& stage, const std::string& field) {
  return std::ranges::contains(ir::loads(stage.roots()), field, &ir::Node::name);
}

/// Whether the nests at `n - 1` and `n` are those of an `assign`, with a temporary of their own.
bool is_assignment(const ir::Program& program, std::size_t n) {
  const Stage& compute = program.stages[n - 1];
  const Stage& copy = program.stages[n];
  if (!fills(compute) || !fills(copy) || copy.stores[0].value != compute.stores[0].target ||
      box_of(compute) != box_of(copy))
    return false;
  const std::string& held = compute.stores[0].target->name;
  return program.field(held)->role == ir::Field::Role::kLocal && !reads(compute, held) &&
         std::ranges::count_if(program.stages, [&](const Stage& stage) {
           return reads(stage, held) || stage.store_to(held) != nullptr;
         }) == 2;
}

/// The condition under which the nest stores to every element that the program touches.
Expr covers(const Stage& nest, const Footprint& footprint) {
  Expr all = nest.guard;
  for (const Region* region : {&footprint.read, &footprint.written}) {
    for (const SymbolicBox& box : region->boxes()) {
      Expr inside = ir::boolean(true);
      for (int axis = 0; axis < nest.rank(); ++axis) {
        const ir::Bounds& own = nest.axes[axis].bounds;
        inside = ir::both(inside, ir::both(ir::logical_not(ir::less(box.bounds[axis].lo, own.lo)),
                                           ir::logical_not(ir::less(own.hi, box.bounds[axis].hi))));
      }
      // A box that provably sticks out is no case for a test at run time.
      all = ir::both(
          all, inside->is_constant() ? inside : ir::either(ir::logical_not(box.when), inside));
    }
  }
  return all;
}

/// Nothing if the rule does not apply to the assignment that ends at `n`.
std::optional<ir::Program> rewritten(const ir::Program& program, std::size_t n) {
  const Stage& copy = program.stages[n];
  const Expr target = copy.stores[0].target;
  const std::string& x = target->name;
  const auto before = std::span(program.stages).first(n);
  const auto after = std::span(program.stages).subspan(n + 1);
  const auto writes_x = [&](const Stage& stage) { return stage.store_to(x) != nullptr; };
  if (std::ranges::any_of(before, [&](const Stage& stage) { return reads(stage, x); }))
    return std::nullopt;
  // Elsewhere than at constant offsets, Y would be computed anew for each read.
  const bool replaces =
      program.field(x)->role == ir::Field::Role::kLocal &&
      std::ranges::none_of(after, [&](const Stage& stage) {
        return writes_x(stage) || std::ranges::any_of(ir::loads(stage.roots()), [&](Expr load) {
                 return load->name == x &&
                        (!stage.host_loops.empty() || !regular_offsets(load, stage.rank()));
               });
      });
  if (!replaces && std::ranges::none_of(before, writes_x)) return std::nullopt;
  const Expr whole = covers(copy, infer_footprints(program, Evaluation::kBothArms).fields.at(x));
  if (whole->is_false()) return std::nullopt;

  ir::Program result = program;
  const Expr otherwise = ir::logical_not(whole);
  for (Stage& stage : std::span(result.stages).first(replaces ? n + 1 : n - 1)) {
    if (!writes_x(stage) && &stage != &result.stages[n - 1]) continue;
    if (stage.stores.size() == 1) stage.guard = ir::both(stage.guard, otherwise);
    for (ir::Store& store : stage.stores) {
      if (stage.stores.size() > 1 && store.target->name == x)
        store.condition = ir::both(otherwise, store.condition);
    }
  }
  if (!replaces) return result;

  ir::Names names = ir::global_names(program);
  for (const Stage& stage : program.stages) names.reserve(stage.name);
  const Stage& compute = program.stages[n - 1];
  Stage y{.kind = Stage::Kind::kProducer,
          .name = names.claim(x + "_value"),
          .hint = copy.hint,
          .labels = compute.labels,
          .where = copy.where};
  for (const ir::Loop& axis : copy.axes) y.axes.push_back({.name = axis.name});
  y.stores = {{ir::load(y.name, target->type, target->operands),
               ir::select(whole, compute.stores[0].value, target), ir::boolean(true)}};
  const std::map<std::string, std::string> new_name = {{x, y.name}};
  ir::Rewriter rename = ir::rename_loads(new_name);
  for (Stage& stage : std::span(result.stages).subspan(n + 1)) stage = ir::rewrite(stage, rename);
  result.stages.insert(result.stages.begin() + static_cast<std::ptrdiff_t>(n) + 1, y);
  return ir::find_stale_read(result) ? std::nullopt : std::optional(result);
}

}  // namespace

ir::Program assign_whole(const ir::Program& program, std::vector<ir::Rewrite>& log) {
  ir::Program result = program;
  for (std::size_t n = result.stages.size(); n-- > 1;) {
    std::optional<ir::Program> next =
        is_assignment(result, n) ? rewritten(result, n) : std::nullopt;
    if (!next) continue;
    log.push_back({"AssignWhole", result.stages[n].where.line, true});
    result = std::move(*next);
  }
  return remove_dead(result);
}

}  // namespace halogen
