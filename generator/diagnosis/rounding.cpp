#include "generator/diagnosis/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace halogen::diagnosis {
namespace {

using ir::Expr;
using ir::Op;

bool is_sum(Expr node) {
  return is_real(node->type) && (node->op == Op::kAdd || node->op == Op::kSubtract);
}

bool compares_reals(Expr node) {
  return is_comparison(node->op) && is_real(node->operands[0]->type);
}

/// How far off another compiler or library may leave a node. A sum may have been reordered, so it
/// is only as good as its terms.
double leeway(Evaluator& evaluator, Place place, Number value) {
  constexpr double kUnitsOfALibraryCall = 4;
  const Expr node = place.node;
  if (is_sum(node))
    return std::max(unit_in_last_place(evaluator.value(*place.visit, node->operands[0])),
                    unit_in_last_place(evaluator.value(*place.visit, node->operands[1])));
  if (node->op == Op::kCall && !ir::find_math_function(node->name)->native)
    return kUnitsOfALibraryCall * unit_in_last_place(value);
  const bool rounds = node->op == Op::kMultiply || node->op == Op::kDivide || node->name == "sqrt";
  return rounds ? unit_in_last_place(value) : 0;
}

Number moved(Number value, double by) {
  return by == 0 ? value : ir::real_number(value.real() + by, value.type);
}

double margin(Evaluator& evaluator, Place comparison) {
  const auto side = [&](int n) {
    return evaluator.value(*comparison.visit, comparison.node->operands[n]).real();
  };
  return side(0) - side(1);
}

/// For each sum, the operand that is fused into it.
using Fusions = std::map<std::pair<const ir::Stage*, Expr>, int>;
constexpr int kNeither = -1;

bool is_product(Expr sum, int operand) { return sum->operands[operand]->op == Op::kMultiply; }

Evaluator::Hook fusing(Evaluator& evaluator, Fusions fusions) {
  return
      [&evaluator, fusions = std::move(fusions)](Visit& visit, Expr node) -> std::optional<Number> {
        const auto choice = is_sum(node) ? fusions.find({visit.stage, node}) : fusions.end();
        if (choice == fusions.end() || choice->second == kNeither) return std::nullopt;
        const Expr product = node->operands[choice->second];
        std::array terms = {evaluator.value(visit, product->operands[0]),
                            evaluator.value(visit, product->operands[1]),
                            evaluator.value(visit, node->operands[1 - choice->second])};
        if (node->op == Op::kSubtract) {
          Number& subtracted = terms[choice->second == 0 ? 2 : 0];
          subtracted = ir::real_number(-subtracted.real(), node->type);
        }
        return ir::find_math_function("fma")->evaluate(terms);
      };
}

/// What a compiler does that prefers one side, and may leave shared products alone.
Fusions habit(const ir::Program& program, int preferred, bool fuses_shared) {
  Fusions fusions;
  for (const ir::Stage& stage : program.stages) {
    const llvm::DenseMap<Expr, int> uses = ir::count_uses(stage.roots());
    for (const auto& [node, count] : uses) {
      if (!is_sum(node) || (!is_product(node, 0) && !is_product(node, 1))) continue;
      int& choice = fusions[{&stage, node}] = kNeither;
      for (const int operand : {1 - preferred, preferred}) {
        if (is_product(node, operand) &&
            (fuses_shared || uses.lookup(node->operands[operand]) == 1))
          choice = operand;
      }
    }
  }
  return fusions;
}

}  // namespace

std::vector<Place> measure_noise(Evaluator& evaluator, Probe& probe) {
  constexpr int kTries = 12;
  struct Comparison {
    Number outcome;
    double margin;
    double noise = 0;
  };
  std::map<Place, Comparison> comparisons;
  std::vector<Place> in_order;
  evaluate(evaluator, probe);
  for (const auto& [place, value] : trace(evaluator)) {
    if (!compares_reals(place.node)) continue;
    comparisons[place] = {value, margin(evaluator, place)};
    in_order.push_back(place);
  }
  std::mt19937 random(1);
  const auto shake = [&](Visit& visit, Expr node) -> std::optional<Number> {
    const Place place{&visit, node};
    if (const auto known = compares_reals(node) ? comparisons.find(place) : comparisons.end();
        known != comparisons.end()) {
      Comparison& comparison = known->second;
      comparison.noise =
          std::max(comparison.noise, std::abs(margin(evaluator, place) - comparison.margin));
      return comparison.outcome;
    }
    if (!is_real(node->type)) return std::nullopt;
    const Number value = evaluator.compute(visit, node);
    return moved(value, leeway(evaluator, place, value) * (random() % 2 == 0 ? 1 : -1));
  };
  for (int n = 0; n < kTries; ++n) {
    const double gap = distance(evaluate(evaluator, probe, shake), probe.own);
    if (std::isfinite(gap)) probe.noise = std::max(probe.noise, gap);
  }
  evaluator.restart();
  std::erase_if(in_order, [&](Place place) {
    const Comparison& comparison = comparisons.at(place);
    return !(comparison.noise > 0 && std::abs(comparison.margin) <= 2 * comparison.noise);
  });
  return in_order;
}

bool is_near_other(Number value, const Probe& probe) {
  return distance(value, probe.other) <= 2 * probe.noise + 4 * unit_in_last_place(probe.other);
}

std::optional<Place> find_flipped_branch(Evaluator& evaluator, const Probe& probe,
                                         std::span<const Place> close) {
  const auto explains = [&](std::span<const Place> flipped) {
    const Number value =
        evaluate(evaluator, probe, [&](Visit& visit, Expr node) -> std::optional<Number> {
          if (!compares_reals(node) || !std::ranges::contains(flipped, Place{&visit, node}))
            return std::nullopt;
          return Number{Type::kBool, 1 - evaluator.compute(visit, node).bits};
        });
    evaluator.restart();
    return is_near_other(value, probe);
  };
  for (const Place& place : close) {
    if (explains({&place, 1})) return place;
  }
  constexpr std::size_t kMostForPairs = 24;
  for (std::size_t second = 1; second < std::min(close.size(), kMostForPairs); ++second) {
    for (const Place& first : close.first(second)) {
      if (explains(std::array{first, close[second]})) return first;
    }
  }
  return std::nullopt;
}

std::optional<Place> find_cancellation(Evaluator& evaluator, const Probe& probe) {
  constexpr double kLeastLoss = 16;
  constexpr std::size_t kMostTries = 32;
  const double gap = distance(probe.own, probe.other);
  if (gap <= kLeastLoss * unit_in_last_place(probe.own)) return std::nullopt;
  std::vector<std::tuple<double, double, Place>> sums;
  evaluate(evaluator, probe);
  for (const auto& [place, value] : trace(evaluator)) {
    if (!is_sum(place.node)) continue;
    const double step = leeway(evaluator, place, value);
    const double loss = step / unit_in_last_place(value);
    if (loss >= kLeastLoss) sums.emplace_back(loss, step, place);
  }
  std::ranges::stable_sort(sums, std::greater(), [](const auto& sum) { return std::get<0>(sum); });
  sums.resize(std::min(sums.size(), kMostTries));
  std::optional<Place> worst;
  double largest = gap / kLeastLoss;
  for (const auto& [loss, step, place] : sums) {
    const auto nudge = [&, by = step, at = place](Visit& visit, Expr node) {
      return Place{&visit, node} == at ? std::optional(moved(evaluator.compute(visit, node), by))
                                       : std::nullopt;
    };
    const double effect = distance(evaluate(evaluator, probe, nudge), probe.own);
    if (effect > largest) std::tie(largest, worst) = std::pair(effect, place);
  }
  evaluator.restart();
  return worst;
}

Evaluator::Hook find_fusion(Evaluator& evaluator, std::span<const Probe> probes) {
  const auto misses = [&](const Fusions& fusions) {
    evaluator.restart(fusing(evaluator, fusions));
    return std::ranges::count_if(probes, [&](const Probe& probe) {
      return !same(evaluator.result(probe.field, probe.element).value_or(probe.own), probe.other);
    });
  };
  Fusions best;
  auto fewest = std::ssize(probes) + 1;
  const auto improves = [&](Fusions fusions) {
    const auto count = misses(fusions);
    if (count >= fewest) return false;
    std::tie(best, fewest) = std::pair(std::move(fusions), count);
    return true;
  };
  for (const int preferred : {0, 1}) {
    for (const bool fuses_shared : {false, true})
      improves(habit(evaluator.program(), preferred, fuses_shared));
  }
  // No compiler keeps to one habit, so each sum that the probes depend on may go its own way.
  std::vector<Fusions::key_type> sums;
  for (const auto& [place, value] : trace(evaluator)) {
    const Fusions::key_type sum{place.visit->stage, place.node};
    if (best.contains(sum) && !std::ranges::contains(sums, sum)) sums.push_back(sum);
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Fusions::key_type& sum : sums) {
      for (const int choice : {kNeither, 0, 1}) {
        if (fewest == 0 || choice == best.at(sum) ||
            (choice != kNeither && !is_product(sum.second, choice)))
          continue;
        Fusions other = best;
        other[sum] = choice;
        changed = improves(std::move(other)) || changed;
      }
    }
  }
  return fewest == 0 ? fusing(evaluator, best) : nullptr;
}

Evaluator::Hook without_fusion(Evaluator& evaluator) {
  return [&evaluator](Visit& visit, Expr node) -> std::optional<Number> {
    if (node->op != Op::kMultiplyAdd) return std::nullopt;
    const auto operand = [&](int n) { return evaluator.value(visit, node->operands[n]); };
    return ir::apply(Op::kAdd, ir::apply(Op::kMultiply, operand(0), operand(1)), operand(2));
  };
}

}  // namespace halogen::diagnosis
