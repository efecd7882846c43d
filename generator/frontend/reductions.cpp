#include "generator/frontend/reductions.hpp"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>

#include "generator/analysis/load_masks.hpp"
#include "generator/ir/build.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;
using ir::Op;

constexpr std::size_t kMostTerms = 3;
constexpr std::size_t kMostLoops = 3;

Expr replaced(Expr root, Expr from, Expr to) {
  return ir::Rewriter([&](Expr node) { return node == from ? to : node; })(root);
}

bool has_subexpression(Expr root, Expr part) {
  return std::ranges::contains(ir::post_order({&root, 1}), part);
}

/// Neither loads nor moves with the loops from this one inwards.
bool holds_still(Expr value, std::size_t slot) {
  return (value->variation & (ir::kMemory | (ir::kIndices >> slot << slot))) == 0;
}

/// The term that changes nothing, if `step(total, term)` may be applied to partial results.
Expr identity_of(Expr step, Expr total, Expr term, ir::FloatingPoint mode) {
  const Type type = step->type;
  const std::vector<Expr>& operands = step->operands;
  const std::array pair = {total, term};
  if (step->op == Op::kSelect) {
    const Expr test = operands[0];
    // With reals, only a test that the term has to win ignores NaN and keeps the rule for ties.
    if (test->op < Op::kLess || test->op > Op::kGreaterEqual ||
        !std::ranges::is_permutation(test->operands, pair) ||
        !std::ranges::is_permutation(std::span(operands).subspan(1), pair) ||
        (is_real(type) && operands[1] != term))
      return nullptr;
    const bool is_minimum = (test->op <= Op::kLessEqual) == (test->operands[0] == operands[1]);
    if (is_real(type)) return ir::real(is_minimum ? INFINITY : -INFINITY, type);
    const std::int64_t most = type == Type::kInt32 ? INT32_MAX : INT64_MAX;
    return ir::integer(is_minimum ? most : -most - 1, type);
  }
  if (!std::ranges::is_permutation(operands, pair)) return nullptr;
  if (step->op == Op::kCall && (step->name == "fmin" || step->name == "fmax"))
    return ir::real(NAN, type);
  if (step->op == Op::kOr || step->op == Op::kAnd) return ir::boolean(step->op == Op::kAnd);
  if (step->op != Op::kAdd && step->op != Op::kWrappingAdd) return nullptr;
  if (is_integer(type)) return ir::zero(type);
  return mode == ir::FloatingPoint::kFast ? ir::real(-0.0, type) : nullptr;
}

class Separator {
 public:
  Separator(ir::Program& program, LoopTree& tree, ir::Names& names, const Footprints& certain)
      : program_(program), tree_(tree), names_(names), certain_(certain) {}

  void run() {
    // Backwards, because the folds come after their loops.
    for (std::size_t n = program_.stages.size(); n-- > 0;) {
      for (std::size_t number = program_.stages[n].stores.size(); number-- > 0;) {
        if (program_.stages[n].is_nest() && !tree_.nestings[n].empty()) separate(n, number);
      }
    }
  }

 private:
  struct Site {
    std::size_t stage;
    ir::Store store;
  };
  /// The loops of a stage from `slot` on do nothing with `total` but accumulate. Each of them may
  /// hold it in a variable of its own.
  struct Chain {
    std::size_t slot;
    Expr total;
    std::set<std::string> copies;
    Expr guard = ir::boolean(true);  ///< Under which the folds access `total`.
  };

  /// The stages inside a loop around this one.
  auto members(std::size_t stage, std::size_t slot) const {
    const auto is_inside = [&](std::size_t n) {
      return tree_.nestings[n].size() > slot &&
             tree_.nestings[n][slot] == tree_.nestings[stage][slot];
    };
    std::size_t first = stage;
    std::size_t end = stage;
    while (first > 0 && is_inside(first - 1)) --first;
    while (end < program_.stages.size() && is_inside(end)) ++end;
    return std::views::iota(first, end);
  }

  /// The stores in that loop which write the field, or read it.
  std::vector<Site> sites(std::size_t stage, std::size_t slot, const std::string& field) const {
    std::vector<Site> found;
    for (const std::size_t n : members(stage, slot)) {
      for (const ir::Store& store : program_.stages[n].stores) {
        if (std::ranges::contains(ir::loads(std::array{store.target, store.value, store.condition}),
                                  field, &ir::Node::name))
          found.push_back({n, store});
      }
    }
    return found;
  }

  bool is_fresh_in(const std::string& field, std::size_t slot) const {
    return tree_.scopes.contains(field) && tree_.scopes.at(field).size() > slot;
  }

  /// Whether an array of the source has an element for each iteration of the loops from `slot` on.
  /// Then an array of terms takes no more memory than that does.
  bool is_spanned_by_an_array(std::size_t stage, std::size_t slot) const {
    const std::size_t depth = tree_.nestings[stage].size();
    const std::uint32_t folded = (1U << depth) - (1U << slot);
    return std::ranges::any_of(program_.stages[stage].accesses(), [&](Expr access) {
      std::uint32_t spanned = 0;
      for (const Expr subscript : access->operands) {
        const std::uint32_t indices = subscript->variation & folded;
        if (std::has_single_bit(indices)) spanned |= indices;
      }
      // Each iteration has its own copy of a variable in the loops already.
      return spanned == folded || is_fresh_in(access->name, depth - 1);
    });
  }

  /// Takes in the next loop out, if that adds nothing but copies of the total.
  bool extend(Chain& chain, std::size_t stage) const {
    const std::size_t slot = chain.slot - 1;
    const std::vector<Site> uses = sites(stage, slot, chain.total->name);
    const std::size_t inside = sites(stage, chain.slot, chain.total->name).size();
    if (!is_fresh_in(chain.total->name, slot)) {
      if (uses.size() > inside ||
          std::ranges::any_of(chain.total->operands, [&](Expr s) { return !holds_still(s, slot); }))
        return false;
    } else {
      const ir::Store& in = uses.front().store;
      const ir::Store& out = uses.back().store;
      // The accumulation's own condition includes those of the copies.
      const Expr outer = in.value;
      const bool copies_back =
          out.value == chain.total || out.value == ir::select(in.condition, chain.total, outer);
      if (uses.size() != inside + 2 || in.target != chain.total || outer->op != Op::kLoad ||
          !tree_.variables.contains(outer->name) || out.target != outer || !copies_back ||
          sites(stage, slot, outer->name).size() != 2)
        return false;
      chain.copies.insert(chain.total->name);
      chain.total = outer;
    }
    chain.slot = slot;
    return true;
  }

  Expr add_local(const std::string& name, Type type, const Nesting& scope,
                 std::vector<Expr> subscripts) {
    const std::string field = names_.claim(name);
    program_.fields.push_back({.name = field,
                               .type = type,
                               .axes = ir::first_axes(subscripts.size()),
                               .role = ir::Field::Role::kLocal});
    tree_.scopes[field] = scope;
    return ir::load(field, type, std::move(subscripts));
  }

  /// The largest parts of an accumulation that vary, and do not depend on its total.
  static std::vector<Expr> terms_of(Expr step, Expr total, std::size_t slot) {
    llvm::DenseSet<Expr> dependent = {total};
    llvm::SetVector<Expr> terms;
    for (const Expr node : ir::post_order({&step, 1})) {
      if (std::ranges::none_of(node->operands,
                               [&](Expr operand) { return dependent.contains(operand); }))
        continue;
      dependent.insert(node);
      for (const Expr operand : node->operands) {
        if (!dependent.contains(operand) && !holds_still(operand, slot)) terms.insert(operand);
      }
    }
    return {terms.begin(), terms.end()};
  }

  void separate(std::size_t stage, std::size_t number) {
    const ir::Store store = program_.stages[stage].stores[number];
    const Nesting nesting = tree_.nestings[stage];
    const Expr total = store.target;
    Chain chain{nesting.size() - 1, total, {}};
    if (is_fresh_in(total->name, chain.slot) ||
        std::ranges::any_of(total->operands, [&](Expr s) { return !holds_still(s, chain.slot); }))
      return;
    const Expr step = ir::select(store.condition, store.value, total);
    const std::vector<Expr> accesses = ir::loads({&step, 1});
    if (std::ranges::count(accesses, total->name, &ir::Node::name) != 1 ||
        !has_subexpression(step, total) || sites(stage, chain.slot, total->name).size() != 1)
      return;
    std::uint32_t moving = 0;
    for (const Expr access : accesses) {
      moving |= access->variation & ir::kIndices;
      if (access != total && is_fresh_in(access->name, 0))
        moving |= 1U << (tree_.scopes.at(access->name).size() - 1);
    }
    // A total that only data leads to may not exist.
    if (const ir::Field* field = program_.field(total->name);
        field->needs_masks || !is_spanned_by_an_array(stage, chain.slot))
      return;
    while (chain.slot > 0 && (moving >> (chain.slot - 1) & 1U) != 0) {
      if (Chain wider = chain;
          !is_spanned_by_an_array(stage, chain.slot - 1) && extend(wider, stage)) {
        // As in a sum over all pairs. The outer loops stay sequential, and reuse the terms' array.
        moving &= ~0U << chain.slot;
        break;
      }
      // Otherwise each column has a total of its own, and the columns can run in parallel as they
      // are.
      if (nesting.size() - chain.slot == kMostLoops || !extend(chain, stage)) return;
    }
    for (std::size_t slot = 0; slot < nesting.size(); ++slot) {
      const bool is_folded = slot >= chain.slot;
      if (((moving >> slot & 1U) != 0) != is_folded ||
          !tree_.loops[nesting[slot]].header.repeats_while.empty())
        return;
    }
    if (!tree_.scopes.contains(total->name)) {
      chain.guard = find_guard(store, nesting);
      if (chain.guard == nullptr) return;
      for (const ir::Field& field : program_.fields)
        tree_.distinct.emplace(total->name, field.name);
    }
    rewrite(stage, number, chain, step);
  }

  /// A caller's total need not exist unless the source accumulates in it. Returns an invariant
  /// condition that holds if it does, and under which the total exists. Null if there is none.
  Expr find_guard(const ir::Store& store, const Nesting& nesting) const {
    SymbolicBox points{ir::boolean(true), {}};
    for (const int loop : nesting) {
      const auto& [lo, hi] = points.bounds.emplace_back(tree_.loops[loop].header.bounds);
      points.when = ir::both(points.when, ir::less(lo, hi));
    }
    for (const Expr part : ir::conjuncts(store.condition)) {
      if (part->is_invariant()) points.when = ir::both(points.when, part);
    }
    if (store.condition->is_invariant() || !program_.field(store.target->name)->placement)
      return points.when;
    Region elements;
    elements.add(image(points, store.target));
    return certain_.fields.at(store.target->name).existing.contains(elements) ? points.when
                                                                              : nullptr;
  }

  /// Returns the step on a single term, if skipping a point is the same as folding in its identity.
  std::pair<Expr, Expr> without_conditions(Expr step, Expr total, std::size_t slot,
                                           Expr& identity) const {
    if (step->op == Op::kSelect && !has_subexpression(step->operands[0], total) &&
        (step->operands[1] == total || step->operands[2] == total)) {
      const bool skips_if_true = step->operands[1] == total;
      auto [plain, term] =
          without_conditions(step->operands[skips_if_true ? 2 : 1], total, slot, identity);
      if (identity != nullptr)
        term = ir::select(step->operands[0], skips_if_true ? identity : term,
                          skips_if_true ? term : identity);
      return {plain, term};
    }
    const std::vector<Expr> terms = terms_of(step, total, slot);
    const auto operand = std::ranges::find_if(
        step->operands, [&](Expr o) { return o != total && o->type == total->type; });
    if (terms.size() > 1 || operand == step->operands.end() || has_subexpression(*operand, total))
      return {};
    identity = identity_of(step, total, *operand, program_.floating_point);
    // Any load of the right type can stand for the term.
    const Expr slot_for_term = ir::load("", total->type, {});
    return {replaced(step, *operand, slot_for_term), *operand};
  }

  void rewrite(std::size_t stage, std::size_t number, const Chain& chain, Expr step) {
    const Nesting nesting = tree_.nestings[stage];
    const Nesting outer(nesting.begin(), nesting.begin() + static_cast<std::ptrdiff_t>(chain.slot));
    const Expr total = program_.stages[stage].stores[number].target;
    const std::string name = ir::identifier(
        tree_.variables.contains(total->name) ? tree_.variables.at(total->name) : total->name);
    Expr identity = nullptr;
    const auto [plain, only_term] = without_conditions(step, total, chain.slot, identity);
    const std::vector<Expr> terms =
        identity != nullptr ? std::vector{only_term} : terms_of(step, total, chain.slot);
    const auto inside = members(stage, chain.slot);
    if (terms.empty() || terms.size() > kMostTerms) return;
    std::vector<Expr> values;
    for (const Expr term : terms) {
      // `||` and `&&` do not evaluate their term once the total is settled.
      const bool is_short_circuited = identity != nullptr && identity->type == Type::kBool;
      values.push_back(identity == nullptr ? guard_term(term, step, total)
                       : is_short_circuited && has_masked_field(term) ? nullptr
                                                                      : term);
      if (values.back() == nullptr) return;
    }

    std::vector<Expr> subscripts;
    for (std::size_t slot = nesting.size(); slot-- > chain.slot;)
      subscripts.push_back(ir::index(static_cast<int>(slot)));
    std::vector<ir::Store>& stores = program_.stages[stage].stores;
    stores.erase(stores.begin() + static_cast<std::ptrdiff_t>(number));
    std::map<Expr, Expr> stored = {{total, chain.total}};
    for (const auto [term, value] : std::views::zip(terms, values)) {
      stored[term] = add_local(name + "_terms", term->type, outer, subscripts);
      stores.push_back({stored[term], value, ir::boolean(true)});
    }
    for (const std::size_t n : inside) {
      // Emptied stores go later, so that the numbers of the others hold.
      for (ir::Store& store : program_.stages[n].stores) {
        if (chain.copies.contains(store.target->name) || store.target == chain.total)
          store = {store.target, store.target, ir::boolean(false)};
      }
    }

    Folds folds{inside.back() + 1, program_.stages[stage].where, nesting, chain.slot};
    if (identity == nullptr) {
      // A total of the fold's own can stay in a register.
      stored[total] = add_local(name + "_total", total->type, outer, {});
      add_ordered_fold(folds, chain, stored[total], substituted(step, stored));
      return;
    }
    Expr from = stored[only_term];
    for (std::size_t depth = nesting.size(); depth > chain.slot; --depth) {
      subscripts.erase(subscripts.begin());
      const Expr to = subscripts.empty()
                          ? chain.total
                          : add_local(name + "_parts", total->type, outer, subscripts);
      if (!subscripts.empty()) add_fold(folds, depth - 1, {to, identity, ir::boolean(true)}, "");
      add_fold(folds, depth,
               {to, substituted(plain, {{total, to}, {ir::load("", total->type, {}), from}}),
                subscripts.empty() ? chain.guard : ir::boolean(true)},
               fmt::format("it folds '{}' row by row, with the rows in parallel", name));
      from = to;
    }
  }

  static Expr substituted(Expr root, const std::map<Expr, Expr>& images) {
    llvm::DenseMap<Expr, Expr> made(images.begin(), images.end());
    for (const Expr node :
         ir::post_order({&root, 1}, [&](Expr part) { return images.contains(part); })) {
      std::vector<Expr> operands;
      for (const Expr operand : node->operands) operands.push_back(made.at(operand));
      made[node] = ir::with_operands(node, operands);
    }
    return made.at(root);
  }

  bool has_masked_field(Expr value) const {
    return std::ranges::any_of(ir::loads({&value, 1}), [&](Expr load) {
      const ir::Field* field = program_.field(load->name);
      return field != nullptr && field->needs_masks;
    });
  }

  /// The term under the conditions of its uses, less those that depend on the total. Null if it
  /// would then load an element that may not exist.
  Expr guard_term(Expr term, Expr step, Expr total) const {
    Expr condition = ir::boolean(true);
    bool is_exact = true;
    for (const Expr part : ir::conjuncts(find_use_condition(step, term))) {
      if (!has_subexpression(part, total)) {
        condition = ir::both(condition, part);
        continue;
      }
      const Expr test = part->op == Op::kNot ? part->operands[0] : part;
      if (test->op == Op::kAnd || test->op == Op::kOr) return nullptr;
      is_exact = false;
    }
    const Expr value = ir::select(condition, term, ir::zero(term->type));
    return is_exact || !has_masked_field(value) ? value : nullptr;
  }

  struct Folds {
    std::size_t position;
    ir::Location where;
    Nesting original;
    std::size_t slot;
  };

  /// Folds from the same loops share theirs, so that each hides the others' latency.
  void add_ordered_fold(Folds& folds, const Chain& chain, Expr own, Expr step) {
    const ir::Store stores[] = {{own, chain.total, chain.guard},
                                {own, step, ir::boolean(true)},
                                {chain.total, own, chain.guard}};
    const auto [known, is_new] = ordered_folds_.try_emplace({folds.original.back(), folds.slot});
    if (is_new) {
      add_fold(folds, folds.slot, stores[0], "");
      add_fold(folds, folds.original.size(), stores[1],
               "it folds terms in the source's order, after they are computed in parallel");
      known->second = tree_.nestings[folds.position - 1];
      add_fold(folds, folds.slot, stores[2], "");
      return;
    }
    auto stage = program_.stages.begin() +
                 (std::ranges::find(tree_.nestings, known->second) - tree_.nestings.begin() - 1);
    for (const ir::Store& store : stores) stage++->stores.push_back(store);
  }

  /// Adds a stage inside copies of the original loops, down to `depth`.
  void add_fold(Folds& folds, std::size_t depth, const ir::Store& store,
                const std::string& reason) {
    Nesting nesting(folds.original.begin(),
                    folds.original.begin() + static_cast<std::ptrdiff_t>(folds.slot));
    for (std::size_t slot = folds.slot; slot < depth; ++slot) {
      LoopTree::Loop loop = tree_.loops[folds.original[slot]];
      loop.outer = nesting;
      if (!std::ranges::contains(store.target->operands, ir::index(static_cast<int>(slot))))
        loop.header.reason = reason;
      nesting.push_back(static_cast<int>(tree_.loops.size()));
      tree_.loops.push_back(std::move(loop));
    }
    const auto position = static_cast<std::ptrdiff_t>(folds.position++);
    program_.stages.insert(program_.stages.begin() + position,
                           {.stores = {store}, .where = folds.where});
    tree_.nestings.insert(tree_.nestings.begin() + position, std::move(nesting));
  }

  ir::Program& program_;
  LoopTree& tree_;
  ir::Names& names_;
  const Footprints& certain_;
  std::map<std::pair<int, std::size_t>, Nesting>
      ordered_folds_;  ///< By innermost loop and first slot.
};

}  // namespace

void separate_reductions(ir::Program& program, LoopTree& tree, ir::Names& names,
                         const Footprints& certain) {
  Separator(program, tree, names, certain).run();
}

}  // namespace halogen::frontend
