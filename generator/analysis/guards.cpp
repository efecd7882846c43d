#include "generator/analysis/guards.hpp"

#include <algorithm>
#include <ranges>

#include "generator/analysis/subscripts.hpp"
#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Op;
using Bound = Guards::Bound;
using Kind = Constraint::Kind;

/// Past this many cases, an upper bound becomes all points, and a lower bound stops growing.
constexpr std::size_t kMostCases = 64;

Cases always() { return {Case{}}; }

Constraint opposite(const Constraint& constraint) {
  if (constraint.kind == Kind::kHolds) return {Kind::kHolds, 0, ir::logical_not(constraint.value)};
  return {constraint.kind == Kind::kBelow ? Kind::kAtLeast : Kind::kBelow, constraint.axis,
          constraint.value};
}

bool has(const Case& constraints, const Constraint& constraint) {
  return std::ranges::find(constraints, constraint) != constraints.end();
}

bool case_implies(const Case& narrow, const Case& wide) {
  return std::ranges::all_of(wide, [&](const Constraint& c) { return has(narrow, c); });
}

/// (a && c) || (b && !c) is a || (b && !c) if a implies b. So both arms of a branch make a whole.
bool drop_one_constraint(Case& candidate, const Cases& others) {
  for (auto constraint = candidate.begin(); constraint != candidate.end(); ++constraint) {
    Case flipped = candidate;
    flipped[constraint - candidate.begin()] = opposite(*constraint);
    if (std::ranges::any_of(others,
                            [&](const Case& other) { return case_implies(flipped, other); })) {
      candidate.erase(constraint);
      return true;
    }
  }
  return false;
}

void unite(Cases& cases, Cases pending, Bound bound) {
  while (!pending.empty()) {
    Case next = std::move(pending.back());
    pending.pop_back();
    if (std::ranges::any_of(cases, [&](const Case& known) { return case_implies(next, known); }))
      continue;
    while (drop_one_constraint(next, cases)) {
    }
    std::erase_if(cases, [&](Case& known) {
      if (case_implies(known, next)) return true;
      if (!drop_one_constraint(known, {next})) return false;
      pending.push_back(known);
      return true;
    });
    cases.push_back(std::move(next));
    if (cases.size() <= kMostCases) continue;
    if (bound == Bound::kUpper) cases = always();
    if (bound == Bound::kLower) cases.pop_back();
  }
}

Cases intersect(const Cases& left, const Cases& right, Bound bound) {
  Cases result;
  for (const Case& a : left) {
    for (const Case& b : right) {
      if (std::ranges::any_of(b, [&](const Constraint& c) { return has(a, opposite(c)); }))
        continue;
      Case merged = a;
      for (const Constraint& constraint : b) {
        if (!has(a, constraint)) merged.push_back(constraint);
      }
      unite(result, {merged}, bound);
    }
  }
  return result;
}

/// Nothing if it is undecided.
std::optional<Cases> comparison_cases(Expr comparison, bool outcome) {
  if (comparison->operands[0]->type != ir::Type::kInt32) return std::nullopt;
  std::optional<Subscript> moving = analyse_subscript(comparison->operands[0]);
  std::optional<Subscript> fixed = analyse_subscript(comparison->operands[1]);
  if (!moving || !fixed || (moving->axis && fixed->axis)) return std::nullopt;
  const bool mirrored = !moving->axis;
  if (mirrored) std::swap(moving, fixed);

  const int axis = moving->axis.value_or(0);
  const Expr pivot = ir::binary(Op::kSubtract, fixed->shift, moving->shift);
  const Constraint below{Kind::kBelow, axis, pivot};
  const Constraint above{Kind::kAtLeast, axis, ir::plus(pivot, 1)};
  // The comparison is constant on each side of the pivot, and at it.
  const auto selected = [&](int side) {
    return ir::binary(comparison->op, ir::integer(mirrored ? -side : side), ir::integer(0)) ==
           ir::boolean(outcome);
  };
  Cases result;
  if (selected(-1)) result.push_back({selected(0) ? opposite(above) : below});
  if (selected(1)) result.push_back({selected(0) ? opposite(below) : above});
  if (result.empty()) result.push_back({opposite(below), opposite(above)});
  return result;
}

}  // namespace

Guards::Guards(const ir::Stage& stage, const Region& points, Bound bound)
    : points_(points), bound_(bound) {
  for (const ir::Store& store : stage.stores) {
    reach(store.condition, always());
    reach(store.value, of_store(store));
    for (const Expr subscript : store.target->operands) reach(subscript, of_store(store));
  }
  const std::vector<Expr> nodes =
      ir::post_order(stage.roots(), [](Expr node) { return (node->variation & ir::kMemory) == 0; });
  for (const Expr node : std::views::reverse(nodes)) {
    const Cases here = reached_[node];
    const bool branches = node->op == Op::kSelect || node->op == Op::kAnd || node->op == Op::kOr;
    for (std::size_t n = 0; n < node->operands.size(); ++n) {
      const bool outcome = n == 1 && node->op != Op::kOr;
      reach(node->operands[n],
            branches && n > 0 ? intersect(here, cases(node->operands[0], outcome), bound_) : here);
    }
  }
}

void Guards::reach(Expr node, const Cases& where) {
  if ((node->variation & ir::kMemory) != 0) unite(reached_[node], where, bound_);
}

bool Guards::always_holds(const Constraint& constraint) const {
  return std::ranges::all_of(points_.boxes(), [&](const SymbolicBox& box) {
    const auto& [lo, hi] = box.bounds[constraint.axis];
    return constraint.kind == Kind::kAtLeast ? at_most(constraint.value, lo, box.when)
                                             : at_most(hi, constraint.value, box.when);
  });
}

Cases Guards::cases(Expr condition, bool outcome) {
  auto& known = known_[outcome ? 1 : 0];
  if (const auto found = known.find(condition); found != known.end()) return found->second;
  Cases result = bound_ == Bound::kUpper ? always() : Cases();
  if (condition->is_constant()) {
    result = condition == ir::boolean(outcome) ? always() : Cases();
  } else if (condition->is_invariant()) {
    result = {{{Kind::kHolds, 0, outcome ? condition : ir::logical_not(condition)}}};
  } else if (condition->op == Op::kNot) {
    result = cases(condition->operands[0], !outcome);
  } else if (condition->op == Op::kAnd || condition->op == Op::kOr) {
    result = cases(condition->operands[0], outcome);
    const Cases right = cases(condition->operands[1], outcome);
    if ((condition->op == Op::kAnd) == outcome) {
      result = intersect(result, right, bound_);
    } else {
      unite(result, right, bound_);
    }
  } else if (ir::is_comparison(condition->op)) {
    result = comparison_cases(condition, outcome).value_or(result);
    // So that `i != lo` is one case and not two.
    std::erase_if(result, [&](const Case& constraints) {
      return std::ranges::any_of(constraints,
                                 [&](const Constraint& c) { return always_holds(opposite(c)); });
    });
    for (Case& constraints : result)
      std::erase_if(constraints, [&](const Constraint& c) { return always_holds(c); });
  }
  return known[condition] = result;
}

}  // namespace halogen
