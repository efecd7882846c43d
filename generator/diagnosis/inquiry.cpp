#include "generator/diagnosis/inquiry.hpp"

#include <cmath>
#include <limits>

namespace halogen::diagnosis {

bool same(Number a, Number b) {
  return a.bits == b.bits || (std::isnan(a.real()) && std::isnan(b.real()));
}

double distance(Number a, Number b) {
  if (same(a, b)) return 0;
  const double gap = std::abs(a.real() - b.real());
  return std::isnan(gap) ? std::numeric_limits<double>::infinity() : gap;
}

double unit_in_last_place(Number number) {
  if (!is_real(number.type) || !std::isfinite(number.real())) return 0;
  return std::abs(number.real()) * (number.type == Type::kFloat
                                        ? std::numeric_limits<float>::epsilon()
                                        : std::numeric_limits<double>::epsilon());
}

Number evaluate(Evaluator& evaluator, const Probe& probe, Evaluator::Hook hook) {
  evaluator.restart(std::move(hook));
  return evaluator.result(probe.field, probe.element).value_or(probe.own);
}

std::vector<std::pair<Place, Number>> trace(const Evaluator& evaluator) {
  std::vector<std::pair<Place, Number>> values;
  for (Visit* visit : evaluator.visits()) {
    for (const ir::Expr node : ir::post_order(visit->stage->roots())) {
      if (const auto known = visit->values.find(node); known != visit->values.end())
        values.push_back({{visit, node}, known->second});
    }
  }
  return values;
}

}  // namespace halogen::diagnosis
