#include "generator/frontend/loop_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "generator/analysis/dependences.hpp"
#include "generator/frontend/refusal.hpp"
#include "generator/frontend/reused_arrays.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/names.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;
using ir::Stage;

constexpr std::size_t kMaxNestRank = 3;

bool is_inside(const Nesting& nesting, int loop) { return std::ranges::contains(nesting, loop); }

/// Moves the invariant conditions that all of a nest's stores share into its guard.
void extract_guard(Stage& nest) {
  std::vector<Expr> shared = ir::conjuncts(nest.stores[0].condition);
  const auto among = [](const std::vector<Expr>& terms, Expr term) {
    return std::ranges::contains(terms, term);
  };
  for (const ir::Store& store : nest.stores) {
    const std::vector<Expr> terms = ir::conjuncts(store.condition);
    std::erase_if(shared, [&](Expr term) { return !term->is_invariant() || !among(terms, term); });
  }
  nest.guard = std::accumulate(shared.begin(), shared.end(), ir::boolean(true), ir::both);
  for (ir::Store& store : nest.stores) {
    std::vector<Expr> terms = ir::conjuncts(store.condition);
    std::erase_if(terms, [&](Expr term) { return among(shared, term); });
    store.condition = std::accumulate(terms.begin(), terms.end(), ir::boolean(true), ir::both);
  }
}

class AxisFinder {
 public:
  AxisFinder(ir::Program& program, LoopTree& tree)
      : program_(program),
        tree_(tree),

        axes_(tree_.loops.size()),
        members_(tree_.loops.size()) {
    for (std::size_t n = 0; n < program.stages.size(); ++n) {
      for (const int loop : tree_.nestings[n]) members_[loop].push_back(n);
    }
  }

  void run() {
    std::vector<int> inner_first(tree_.loops.size());
    std::iota(inner_first.rbegin(), inner_first.rend(), 0);
    std::ranges::stable_sort(inner_first, std::greater(), [&](int loop) { return slot_of(loop); });
    for (const int loop : inner_first) classify(loop);
    for (const int loop : held_back_) {
      if (!axes_of(tree_.loops[loop].outer).empty()) continue;
      refuse(tree_.loops[loop].where, "outer-loop", "this loop around nests ends on data",
             "annotate the block inside it");
    }
    ir::Names names = ir::global_names(program_);
    for (std::size_t loop = 0; loop < axes_.size(); ++loop) {
      std::string& name = tree_.loops[loop].header.name;
      if (!axes_[loop] && !members_[loop].empty()) name = names.claim(name);
    }
    for (ir::Field& field : program_.fields) expand(field);
    for (std::size_t n = 0; n < program_.stages.size(); ++n)
      place(program_.stages[n], tree_.nestings[n]);
  }

 private:
  struct Axis {
    int position = kMaxNestRank;  ///< Among a field's, where the loop's variable stands.
    std::int64_t shift = 0;       ///< Makes that subscript's offset 0.
    bool holds_sweep = false;
  };

  int slot_of(int loop) const { return static_cast<int>(tree_.loops[loop].outer.size()); }

  bool is_private(const std::string& field, int loop) const {
    const auto scope = tree_.scopes.find(field);
    return scope != tree_.scopes.end() && is_inside(scope->second, loop);
  }

  /// In the order of the nest's axes.
  std::vector<int> axes_of(const Nesting& nesting) const {
    std::vector<int> loops;
    std::ranges::copy_if(std::views::reverse(nesting), std::back_inserter(loops),
                         [&](int loop) { return axes_[loop].has_value(); });
    std::ranges::stable_sort(loops, {}, [&](int loop) { return axes_[loop]->position; });
    // The axes that tell columns apart come first, such as a loop over blocks of them.
    if (loops.size() == kMaxNestRank && axes_[loops[2]]->holds_sweep &&
        !axes_[loops[1]]->holds_sweep)
      std::swap(loops[1], loops[2]);
    return loops;
  }

  /// Why the loop's iterations must run in order; empty if they need not.
  std::string obstacle(int loop) const {
    std::vector<Stage> shared;
    for (const std::size_t n : members_[loop]) {
      const Stage& stage = program_.stages[n];
      if (stage.is_producer())
        return fmt::format("the stage '{}' is defined inside it", stage.name);
      if (axes_of(tree_.nestings[n]).size() == kMaxNestRank)
        return "the nest inside it has three axes";
      // A private field's store is left as a use of what it reads.
      Stage& copy = shared.emplace_back();
      for (ir::Store store : stage.stores) {
        if (is_private(store.target->name, loop)) {
          const ir::Field& field = *program_.field(store.target->name);
          if (field.axes.size() + axes_of(tree_.scopes.at(field.name)).size() == kMaxNestRank)
            return fmt::format("'{}' would need more than three axes", field.name);
          for (const Expr subscript : store.target->operands)
            copy.stores.push_back({nowhere(loop), subscript, ir::boolean(true)});
          store.target = nowhere(loop);
        }
        copy.stores.push_back(store);
      }
    }
    const int slot = slot_of(loop);
    const auto dependence = carried_dependence(shared, slot, ir::kIndices >> slot << slot);
    return dependence ? describe(*dependence, loop) : "";
  }

  /// An element that no two iterations share.
  Expr nowhere(int loop) const { return ir::load("", Type::kBool, {ir::index(slot_of(loop))}); }

  std::string describe(const Dependence& dependence, int loop) const {
    const auto locate = [&](Expr access) {
      const auto n = *std::ranges::find_if(members_[loop], [&](std::size_t member) {
        return std::ranges::contains(program_.stages[member].accesses(), access);
      });
      return fmt::format("'{}' (line {})", tree_.spell(access, tree_.nestings[n]),
                         program_.stages[n].location_of(access).line);
    };
    if (dependence.store->operands.empty())
      return fmt::format("{} carries a value from one iteration to the next",
                         locate(dependence.store));
    if (dependence.store == dependence.other)
      return fmt::format("several iterations may write {}", locate(dependence.store));
    return fmt::format("it writes {} and uses {}", locate(dependence.store),
                       locate(dependence.other));
  }

  /// Goes by the store with the most subscripts, or else by the load with the most.
  Axis choose_axis(int loop) const {
    Axis axis;
    bool holds_sweep = false;
    std::pair<bool, std::size_t> best;
    for (const std::size_t n : members_[loop]) {
      const Stage& stage = program_.stages[n];
      holds_sweep |= std::ranges::any_of(tree_.nestings[n], [&](int inner) {
        return slot_of(inner) > slot_of(loop) && !axes_[inner];
      });
      for (const Expr access : stage.accesses()) {
        const ir::Field* field = program_.field(access->name);
        const std::pair rank(std::ranges::contains(stage.stores, access, &ir::Store::target),
                             access->operands.size());
        const auto subscript = std::ranges::find_if(
            access->operands, [&](Expr s) { return s->varies_along(slot_of(loop)); });
        if (field == nullptr || rank <= best || subscript == access->operands.end()) continue;
        best = rank;
        axis = {field->axes[subscript - access->operands.begin()],
                ir::difference(*subscript, ir::index(slot_of(loop))).value_or(0)};
      }
    }
    axis.holds_sweep = holds_sweep;
    return axis;
  }

  /// Gives each iteration its own copy of the arrays that it reuses, if that frees the loop.
  bool make_arrays_private(int loop) {
    // The copies for the steps of a time loop would gain nothing.
    const auto is_swept = [&](std::size_t n) {
      return std::ranges::any_of(program_.stages[n].stores, [&](const ir::Store& store) {
        return store.target->varies_along(slot_of(loop));
      });
    };
    if (std::ranges::none_of(members_[loop], is_swept)) return false;
    const std::set<std::string> reused = reused_arrays(program_, tree_, loop);
    if (reused.empty()) return false;
    ir::Names names = ir::global_names(program_);
    std::map<std::string, std::string> copies;
    for (const std::string& name : reused) {
      ir::Field copy = *program_.field(name);
      copy.name = copies[name] = names.claim(name + "_own");
      copy.role = ir::Field::Role::kLocal;
      copy.needs_masks = false;
      (tree_.scopes[copy.name] = tree_.loops[loop].outer).push_back(loop);
      program_.fields.push_back(std::move(copy));
    }
    ir::Rewriter rename([&](Expr node) {
      return node->op == ir::Op::kLoad && copies.contains(node->name)
                 ? ir::load(copies.at(node->name), node->type, node->operands)
                 : node;
    });
    std::vector<Stage> originals;
    for (const std::size_t n : members_[loop]) {
      Stage& stage = program_.stages[n];
      originals.push_back(stage);
      for (ir::Store& store : stage.stores) store.target = rename(store.target);
      stage = ir::rewrite(std::move(stage), rename);
    }
    if (obstacle(loop).empty()) return true;
    for (const auto& [name, copy] : copies) tree_.scopes.erase(copy);
    program_.fields.resize(program_.fields.size() - copies.size());
    for (std::size_t n = 0; n < originals.size(); ++n)
      program_.stages[members_[loop][n]] = std::move(originals[n]);
    return false;
  }

  void classify(int loop) {
    LoopTree::Loop& own = tree_.loops[loop];
    own.header.line = own.where.line;
    if (!own.header.reason.empty()) return;
    own.header.reason = own.header.repeats_while.empty() ? obstacle(loop) : "it ends on data";
    if (!own.header.reason.empty() && own.header.repeats_while.empty() && make_arrays_private(loop))
      own.header.reason.clear();
    if (!own.header.reason.empty() || members_[loop].empty()) return;
    // The nests inside a loop that ends on data all have the axes of its flag.
    for (const int outer : own.outer) {
      if (tree_.loops[outer].header.repeats_while.empty()) continue;
      own.header.reason = "it is inside a loop that ends on data";
      held_back_.insert(outer);
      return;
    }
    axes_[loop] = choose_axis(loop);
    note_distinct_fields(loop);
  }

  /// Those that would make the loop sequential if they were twins.
  void note_distinct_fields(int loop) {
    std::set<Expr> targets;
    std::set<Expr> accesses;
    for (const std::size_t n : members_[loop]) {
      for (const ir::Store& store : program_.stages[n].stores) targets.insert(store.target);
      for (const Expr access : program_.stages[n].accesses()) accesses.insert(access);
    }
    for (auto* set : {&targets, &accesses})
      std::erase_if(*set, [&](Expr access) { return tree_.scopes.contains(access->name); });
    const int slot = slot_of(loop);
    for (const Expr target : targets) {
      for (const Expr other : accesses) {
        if (!are_apart(target, other, slot, ir::kIndices >> slot << slot))
          tree_.distinct.emplace(target->name, other->name);
      }
    }
  }

  void expand(ir::Field& field) {
    const auto scope = tree_.scopes.find(field.name);
    if (scope == tree_.scopes.end()) return;
    const std::vector<int> loops = axes_of(scope->second);
    field.depth = static_cast<int>(scope->second.size() - loops.size());
    if (loops.empty() && !field.axes.empty()) return;
    // The subscript that vectors run along comes first.
    expansions_[field.name] = {
        loops, !field.axes.empty() && is_first_axis_inside(field.name, scope->second)};
    if (field.placement) {
      std::vector<Expr>& strides = field.placement->strides;
      strides.insert(expansions_[field.name].second ? strides.end() : strides.begin(), loops.size(),
                     ir::zero(Type::kInt64));
    }
    field.axes = ir::first_axes(std::max<std::size_t>(1, field.axes.size() + loops.size()));
    field.bounds.clear();
  }

  bool is_first_axis_inside(const std::string& field, const Nesting& scope) const {
    for (const std::size_t n : members_[scope.back()]) {
      const std::vector<int> loops = axes_of(tree_.nestings[n]);
      if (program_.stages[n].store_to(field) != nullptr && !is_inside(scope, loops[0])) return true;
    }
    return false;
  }

  void place(Stage& stage, const Nesting& nesting) const {
    std::vector<Expr> positions(nesting.size() + stage.axes.size());
    for (int axis = 0; axis < stage.rank(); ++axis)
      positions[nesting.size() + axis] = ir::index(axis);
    std::map<int, Expr> indices;
    for (const int loop : axes_of(nesting)) {
      const auto& [name, bounds] =
          std::tie(tree_.loops[loop].header.name, tree_.loops[loop].header.bounds);
      const std::int64_t shift = axes_[loop]->shift;
      positions[slot_of(loop)] = ir::plus(indices[loop] = ir::index(stage.rank()), -shift);
      stage.axes.push_back({name, {ir::plus(bounds.lo, shift), ir::plus(bounds.hi, shift)}});
    }
    for (const int loop : nesting) {
      if (axes_[loop]) continue;
      positions[slot_of(loop)] = ir::counter(tree_.loops[loop].header.name);
      if (stage.is_nest()) stage.host_loops.push_back(tree_.loops[loop].header);
    }

    ir::Rewriter rewriter([&](Expr node) {
      if (node->op == ir::Op::kIndex) return positions[node->bits];
      const auto expansion =
          node->op == ir::Op::kLoad ? expansions_.find(node->name) : expansions_.end();
      if (expansion == expansions_.end()) return node;
      const auto& [loops, at_end] = expansion->second;
      std::vector<Expr> subscripts = node->operands;
      auto next = at_end ? subscripts.end() : subscripts.begin();
      for (const int loop : loops) next = subscripts.insert(next, indices.at(loop)) + 1;
      if (subscripts.empty()) subscripts.push_back(ir::integer(0));
      return ir::load(node->name, node->type, subscripts);
    });
    for (ir::Store& store : stage.stores)
      store = {rewriter(store.target), rewriter(store.value), rewriter(store.condition)};
    for (ir::Label& label : stage.labels) label.value = rewriter(label.value);
    if (stage.is_nest()) return extract_guard(stage);
    for (const Expr load : ir::loads(stage.roots())) {
      if ((load->variation & ir::kCounters) == 0) continue;
      refuse(stage.location_of(load), "loop",
             fmt::format("what the stage '{}' reads moves with a loop around it", stage.name),
             "define it before the loop, with an index for that axis");
    }
  }

  ir::Program& program_;
  LoopTree& tree_;

  std::vector<std::optional<Axis>> axes_;          ///< By loop. Empty for a host loop.
  std::vector<std::vector<std::size_t>> members_;  ///< The stages inside each loop.
  std::set<int> held_back_;  ///< Loops that end on data, and hold loops that could be axes.
  /// The loops that give a local field subscripts, and whether those follow its own.
  std::map<std::string, std::pair<std::vector<int>, bool>> expansions_;
};

}  // namespace

void find_axes(ir::Program& program, LoopTree& tree) { AxisFinder(program, tree).run(); }

}  // namespace halogen::frontend
