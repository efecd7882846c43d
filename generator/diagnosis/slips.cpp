#include "generator/diagnosis/slips.hpp"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "generator/diagnosis/rounding.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/text.hpp"

namespace halogen::diagnosis {
namespace {

using ir::Expr;
using ir::Op;

/// The nodes that one expression of the source has become, as helpers were called and loops
/// unrolled.
using Site = std::vector<std::pair<const ir::Stage*, Expr>>;

Expr with_operand(Expr node, std::size_t number, Expr operand) {
  std::vector<Expr> operands = node->operands;
  operands[number] = operand;
  return ir::with_operands(node, operands);
}

void add_other_operators(Expr node, std::vector<Expr>& others) {
  static const std::vector<std::vector<Op>> kFamilies = {
      {Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kDivide},
      {Op::kLess, Op::kLessEqual, Op::kGreater, Op::kGreaterEqual, Op::kEqual, Op::kNotEqual},
      {Op::kAnd, Op::kOr}};
  const std::vector<Expr>& operands = node->operands;
  for (const std::vector<Op>& family : kFamilies) {
    if (!std::ranges::contains(family, node->op)) continue;
    for (const Op op : family) others.push_back(ir::binary(op, operands[0], operands[1]));
    if (node->op == Op::kSubtract || node->op == Op::kDivide)
      others.push_back(ir::binary(node->op, operands[1], operands[0]));
  }
  if (node->op == Op::kSelect) others.push_back(ir::select(operands[0], operands[2], operands[1]));
  if (node->op == Op::kCall && (node->name == "fmin" || node->name == "fmax"))
    others.push_back(ir::call(node->name == "fmin" ? "fmax" : "fmin", operands));
}

/// What might have been meant in place of a load or a scalar. `leaves` are what the stage could
/// read.
std::vector<Expr> other_leaves(Expr leaf, std::span<const Expr> leaves) {
  std::vector<Expr> others;
  for (std::size_t n = 0; leaf->op == Op::kLoad && n < leaf->operands.size(); ++n) {
    for (const int step : {1, -1, 2, -2})
      others.push_back(with_operand(leaf, n, ir::plus(leaf->operands[n], step)));
  }
  constexpr std::size_t kMostLeaves = 64;
  for (Expr other : leaves) {
    if (others.size() == kMostLeaves || other->op != leaf->op || other->type != leaf->type ||
        other->operands.size() != leaf->operands.size())
      continue;
    if (other->op == Op::kLoad && other->name != leaf->name)
      other = ir::load(other->name, other->type, leaf->operands);
    if (!std::ranges::contains(others, other)) others.push_back(other);
  }
  return others;
}

/// The likelier come first. Nodes of one site get lists that correspond.
std::vector<Expr> slips_of(Expr node, std::span<const Expr> leaves) {
  std::vector<Expr> others;
  if (node->op == Op::kLoad || node->op == Op::kScalar) return other_leaves(node, leaves);
  add_other_operators(node, others);
  for (const Expr operand : node->operands) {
    if (operand->type == node->type) others.push_back(operand);
  }
  if (node->type == Type::kBool) others.push_back(ir::logical_not(node));
  if (node->type == Type::kDouble)
    others.push_back(ir::convert(ir::convert(node, Type::kFloat), Type::kDouble));
  if (is_real(node->type)) others.push_back(ir::negate(node));
  // A value with several uses may be wrong in only one.
  for (std::size_t n = 0; n < node->operands.size(); ++n) {
    const Expr operand = node->operands[n];
    if (operand->op != Op::kLoad && operand->op != Op::kScalar) continue;
    for (const Expr other : other_leaves(operand, leaves))
      others.push_back(with_operand(node, n, other));
  }
  return others;
}

class Search {
 public:
  Search(Evaluator& evaluator, std::span<const Probe> probes)
      : evaluator_(evaluator), probes_(probes) {}

  std::vector<Slip> run() {
    try {
      collect_sites();
      for (const Site& site : sites_) try_replacements(site);
      // Any two points would fit some number.
      const bool can_fit =
          std::ranges::count_if(probes_, &Probe::fails) >= 3 && std::isfinite(gap(probes_[0]));
      if (found_.empty() && can_fit) try_numbers();
    } catch (const Evaluator::TooLarge&) {  // NOLINT(bugprone-empty-catch)
    }
    std::ranges::stable_partition(found_, &Slip::exact);
    return std::move(found_);
  }

 private:
  static double gap(const Probe& probe) { return distance(probe.own, probe.other); }

  void collect_sites() {
    std::set<Site::value_type> seen;
    std::map<std::tuple<unsigned, unsigned, Op>, Site> by_place;
    evaluate(evaluator_, probes_[0]);
    for (const auto& [place, value] : trace(evaluator_)) {
      const auto [visit, node] = place;
      // Arithmetic on indices is tried where it stands in a load.
      const bool is_index = is_integer(node->type) && (node->variation & ir::kMemory) == 0;
      if (is_index || node->is_true() || !seen.emplace(visit->stage, node).second) continue;
      sites_.push_back({{visit->stage, node}});
      if (node->op == Op::kLoad || node->op == Op::kScalar) leaves_[visit->stage].push_back(node);
      const ir::Location& where = visit->stage->location_of(node);
      if (&where != &visit->stage->where && where.first_token != 0)
        by_place[{where.first_token, where.last_token, node->op}].emplace_back(visit->stage, node);
    }
    add_other_leaves();
    for (const auto& [place, site] : by_place) {
      if (site.size() > 1) sites_.push_back(site);
    }
    rank_sites();
  }

  /// The budget may not reach them all. What only the failing probes depend on comes first.
  void rank_sites() {
    std::map<Site::value_type, int> blame;
    for (const Probe& probe : probes_) {
      evaluate(evaluator_, probe);
      llvm::DenseSet<Site::value_type> used;
      for (const Visit* visit : evaluator_.unordered_visits()) {
        for (const auto& entry : visit->values) used.insert({visit->stage, entry.first});
      }
      for (const Site::value_type& node : used) blame[node] += probe.fails ? 1 : -1;
    }
    std::ranges::stable_sort(sites_, std::greater(),
                             [&](const Site& site) { return blame[site[0]]; });
  }

  /// After its own, a stage gets the program's inputs, and what the stages before it produce.
  void add_other_leaves() {
    const ir::Program& program = evaluator_.program();
    std::vector<Expr> known;
    const auto add = [&](const std::string& name, Type type, std::size_t rank) {
      known.push_back(ir::load(name, type, std::vector<Expr>(rank, ir::integer(0))));
    };
    for (const ir::Field& field : program.fields) {
      if (field.role == ir::Field::Role::kParameter) add(field.name, field.type, field.axes.size());
    }
    for (const ir::Scalar& scalar : program.scalars)
      known.push_back(ir::scalar(scalar.name, scalar.type));
    for (const ir::Stage& stage : program.stages) {
      if (leaves_.contains(&stage)) std::ranges::copy(known, std::back_inserter(leaves_[&stage]));
      for (const ir::Store& store : stage.stores) {
        if (stage.is_producer()) add(store.target->name, store.target->type, stage.axes.size());
      }
    }
  }

  void try_replacements(const Site& site) {
    std::vector<std::vector<Expr>> lists;
    for (const auto& [stage, node] : site)
      lists.push_back(slips_of(node, site.size() == 1 ? leaves_[stage] : std::span<const Expr>()));
    for (std::size_t choice = 0; choice < lists[0].size(); ++choice) {
      if (lists[0][choice] == site[0].second) continue;
      std::map<Site::value_type, Expr> changes;
      for (std::size_t n = 0; n < site.size(); ++n) {
        if (choice < lists[n].size()) changes[site[n]] = lists[n][choice];
      }
      const auto hook = [&evaluator = evaluator_, changes](Visit& visit,
                                                           Expr node) -> std::optional<Number> {
        const auto change = changes.find({visit.stage, node});
        if (change == changes.end()) return std::nullopt;
        // The other expression may contain this one.
        const Number original = evaluator.compute(visit, node);
        return evaluator.value_with(visit, change->second, node, original);
      };
      if (accept(site, hook, 0,
                 [&] { return "were " + outline(*site[0].first, lists[0][choice]); }))
        return;
    }
  }

  void try_numbers() {
    for (const bool constants : {true, false}) {
      for (const Site& site : sites_) {
        const Expr node = site[0].second;
        if (!is_real(node->type) || node->is_constant() != constants) continue;
        if (!fit(site, /*scales=*/false) && !constants) fit(site, /*scales=*/true);
      }
    }
  }

  /// Finds the amount that explains the first probe, by the secant method, and tests it on all.
  bool fit(const Site& site, bool scales) {
    const auto changed = [&](double amount) {
      return [&evaluator = evaluator_, site, scales, amount](Visit& visit,
                                                             Expr node) -> std::optional<Number> {
        if (!std::ranges::contains(site, Site::value_type(visit.stage, node))) return std::nullopt;
        const double value = evaluator.compute(visit, node).real();
        return ir::real_number(value + (scales ? value * amount : amount), node->type);
      };
    };
    constexpr int kMostSteps = 12;
    const Probe& probe = probes_[0];
    const Expr node = site[0].second;
    double before = 0;
    double miss_before = probe.own.real() - probe.other.real();
    double amount = (node->type == Type::kFloat ? 1e-3 : 1e-6) *
                    (node->is_constant() && node->real() != 0 ? node->real() : 1);
    for (int step = 0; step < kMostSteps; ++step) {
      const double miss = evaluate(evaluator_, probe, changed(amount)).real() - probe.other.real();
      if (!std::isfinite(miss) || miss == miss_before || std::abs(miss) <= probe.noise) break;
      const double next = amount - miss * (amount - before) / (miss - miss_before);
      std::tie(before, miss_before, amount) = std::tuple(amount, miss, next);
    }
    // The amount is only as good as the first probe stands out from its noise.
    const double doubt = 4 * (probe.noise + unit_in_last_place(probe.other)) / gap(probe);
    return doubt < 0.01 &&
           accept(
               site, changed(amount), doubt,
               [&] {
                 const int digits = std::clamp(static_cast<int>(-std::log10(doubt)), 2, 9);
                 if (node->is_constant() && std::abs(amount) > 1e-3 * std::abs(node->real()))
                   return fmt::format("were {:.{}g}", node->real() + amount, digits);
                 if (scales && std::abs(amount) > 1e-3)
                   return fmt::format("were multiplied by {:.{}g}", 1 + amount, digits);
                 return fmt::format(fmt::runtime(scales ? "were multiplied by 1 {} {:.{}g}"
                                                        : "had {} {:.{}g} after it"),
                                    amount < 0 ? '-' : '+', std::abs(amount), std::min(digits, 4));
               });
  }

  bool accept(const Site& site, const Evaluator::Hook& hook, double doubt,
              llvm::function_ref<std::string()> change) {
    bool exact = true;
    std::vector<const Probe*> witnesses;
    std::size_t untested = 0;
    for (const Probe& probe : probes_) {
      const Number value = evaluate(evaluator_, probe, hook);
      // Near an edge, a change may read what the call did not.
      if (evaluator_.has_guessed() && !is_near_other(value, probe)) {
        if (++untested > probes_.size() / 2) return false;
        continue;
      }
      if (probe.fails) witnesses.push_back(&probe);
      // A large change brings rounding of its own.
      const double share = doubt + (value.type == Type::kFloat ? 1e-5 : 1e-12);
      const double slack = std::isfinite(gap(probe)) ? share * gap(probe) : 0;
      if (!is_near_other(value, probe) && distance(value, probe.other) > 2 * probe.noise + slack)
        return false;
      exact = exact && same(value, probe.other);
    }
    if (witnesses.empty()) return false;
    found_.push_back({site[0].first, site[0].second, change(), hook, witnesses[0], exact});
    return true;
  }

  Evaluator& evaluator_;
  std::span<const Probe> probes_;
  std::vector<Site> sites_;
  std::map<const ir::Stage*, std::vector<Expr>> leaves_;
  std::vector<Slip> found_;
};

}  // namespace

std::vector<Slip> find_slips(Evaluator& evaluator, std::span<const Probe> probes) {
  return Search(evaluator, probes).run();
}

std::string outline(const ir::Stage& stage, Expr node) {
  constexpr std::size_t kMostNodes = 24;
  const auto shorten = [&](this const auto& self, Expr part, int depth) -> Expr {
    if (part->operands.empty() || part->op == Op::kLoad) return part;
    const auto label = std::ranges::find(stage.labels, part, &ir::Label::value);
    if (part != node && label != stage.labels.end() && !label->name.empty())
      return ir::scalar(label->name, part->type);
    if (depth == 0) return ir::scalar("(...)", part->type);
    std::vector<Expr> operands;
    for (const Expr operand : part->operands) operands.push_back(self(operand, depth - 1));
    return ir::intern(part->op, part->type, operands, part->name);
  };
  const bool is_small = ir::post_order({&node, 1}).size() <= kMostNodes;
  return ir::print(shorten(node, is_small ? 3 : 2), stage.axes);
}

}  // namespace halogen::diagnosis
