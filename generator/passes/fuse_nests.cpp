#include "generator/passes/fuse_nests.hpp"

#include <algorithm>
#include <array>

#include "generator/analysis/dependences.hpp"
#include "generator/analysis/sides.hpp"
#include "generator/analysis/subscripts.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/freshness.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;
using ir::Store;

bool same_points(const Stage& a, const Stage& b) {
  // In a sequential loop, values that stay in registers are worth computing both arms of a guard.
  return (a.guard == b.guard || ir::is_sequential(a)) && a.host_loops == b.host_loops &&
         std::ranges::equal(a.axes, b.axes, {}, &ir::Loop::bounds, &ir::Loop::bounds);
}

bool writes_any(const Stage& nest, const std::set<std::string>& fields) {
  return std::ranges::any_of(
      nest.stores, [&](const Store& store) { return fields.contains(store.target->name); });
}

/// Whether `second` has an access that may, but need not, be an element that `first` stores.
bool ambiguous(const Stage& first, const Stage& second) {
  const std::vector<Expr> accesses = second.accesses();
  return std::ranges::any_of(first.stores, [&](const Store& store) {
    return std::ranges::any_of(accesses, [&](Expr access) {
      return access != store.target && may_coincide(access, store.target);
    });
  });
}

/// `between` holds the fields behind the producers that stand between the nests.
bool can_fuse(const Stage& first, const Stage& second, const ir::Sources& sources,
              const std::set<std::string>& between, int most_stores) {
  // A subscript that comes from data may change between the two.
  const auto scatters = [](const Store& store) {
    return std::ranges::any_of(store.target->operands,
                               [](Expr s) { return (s->variation & ir::kMemory) != 0; });
  };
  if (!same_points(first, second) || std::ranges::any_of(first.stores, scatters) ||
      std::ranges::any_of(second.stores, scatters) ||
      (std::ssize(first.stores) + std::ssize(second.stores) > most_stores &&
       !ir::is_sequential(first)) ||
      writes_any(first, between) || writes_any(second, sources.behind_producers(first.roots())) ||
      ambiguous(first, second)) {
    return false;
  }
  const std::array pair = {first, second};
  for (int axis = 0; axis < first.rank(); ++axis) {
    if (carried_dependence(pair, axis)) return false;
  }
  return true;
}

Stage unguarded(Stage nest) {
  for (Store& store : nest.stores) store.condition = ir::both(nest.guard, store.condition);
  nest.guard = ir::boolean(true);
  return nest;
}

Stage fuse(Stage first, const Stage& second) {
  if (first.guard != second.guard) return fuse(unguarded(std::move(first)), unguarded(second));
  // Substitution goes bottom up, so a forwarded value's own loads still mean the old contents.
  ir::Rewriter forward([earlier = first.stores](Expr node) {
    const auto store = std::ranges::find(earlier, node, &Store::target);
    return store == earlier.end() ? node : ir::select(store->condition, store->value, node);
  });
  const Stage later = ir::rewrite(second, forward);
  for (const Store& store : later.stores) {
    const auto same = std::ranges::find(first.stores, store.target, &Store::target);
    if (same == first.stores.end()) {
      first.stores.push_back(store);
      continue;
    }
    same->value = ir::select(store.condition, store.value, same->value);
    same->condition = ir::either(same->condition, store.condition);
  }
  first.labels.insert(first.labels.end(), later.labels.begin(), later.labels.end());
  ir::prune_labels(first);
  return first;
}

}  // namespace

ir::Program fuse_nests(const ir::Program& program, int most_stores) {
  ir::Program result = program;
  std::vector<Stage>& stages = result.stages;
  stages.clear();
  ir::Sources sources;
  std::set<std::string> between;
  std::optional<std::size_t> previous;
  for (const Stage& stage : program.stages) {
    if (stage.is_producer()) {
      sources.add(stage);
      between.merge(sources.of(stage.roots()));
      stages.push_back(stage);
      continue;
    }
    // The runtime makes the copies to boundaries.
    if (previous && can_fuse(stages[*previous], stage, sources, between, most_stores) &&
        sides_of(program, stages[*previous]).empty() && sides_of(program, stage).empty() &&
        may_share_ranks(program, stages[*previous], stage)) {
      const auto first = stages.begin() + static_cast<std::ptrdiff_t>(*previous);
      *first = fuse(std::move(*first), stage);
      std::rotate(first, first + 1, stages.end());
    } else {
      stages.push_back(stage);
    }
    previous = stages.size() - 1;
    between.clear();
  }
  return result;
}

}  // namespace halogen
