#include "generator/frontend/pointer_guards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "generator/analysis/region.hpp"
#include "generator/frontend/refusal.hpp"
#include "generator/ir/build.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;
using ir::Op;

constexpr int kMaxConditionDepth = 8;
constexpr std::size_t kMaxConditionLength = 1000;

bool implies_any(Expr narrow, const std::vector<Expr>& conditions) {
  return std::ranges::any_of(conditions, [&](Expr wide) { return implies(narrow, wide); });
}

}  // namespace

std::string PointerGuards::write_condition(const Input& input) const {
  std::vector<std::string> terms;
  // The address of an array or a variable is computed without following the last pointer.
  const bool is_read = input.form == Input::Form::kValue || input.form == Input::Form::kPointer;
  for (const auto& [guard, pointee] : pointees_) {
    const bool is_followed =
        input.guard == guard ? is_read : input.guard.starts_with(guard + " && ");
    if (is_followed && !get_condition(guard)->is_true()) terms.push_back('(' + pointee.text + ')');
  }
  if (is_read && !input.guard.empty() && !pointees_.contains(input.guard)) return "0";
  return fmt::format("{}", fmt::join(terms, " && "));
}

std::string PointerGuards::write_expression(Expr value, int depth) const {
  const auto cast = [&](const std::string& text) {
    return value->type == Type::kBool ? "!!" + text
                                      : fmt::format("({}){}", info(value->type).cpp, text);
  };
  if (value->is_constant()) {
    if (!is_real(value->type))
      return value->bits == INT64_MIN ? "" : cast(std::to_string(value->bits));
    return std::isfinite(value->real()) ? cast(fmt::format("{:.17e}", value->real())) : "";
  }
  if (value->op == Op::kScalar) {
    const auto input = std::ranges::find(inputs_, value->name, &Input::name);
    if (input == inputs_.end()) return "";
    Input guarded = *input;
    guarded.read_when = write_condition(guarded);
    return cast('(' + guarded.write_guarded(guarded.expression) + ')');
  }
  const bool may_trap = (value->op == Op::kDivide || value->op == Op::kRemainder) &&
                        !(value->operands[1]->is_constant() && value->operands[1]->bits > 0);
  if (depth == kMaxConditionDepth || may_trap || value->op == Op::kCall ||
      ir::is_wrapping(value->op))
    return "";
  std::vector<std::string> operands;
  for (const Expr operand : value->operands) {
    if (operands.emplace_back(write_expression(operand, depth + 1)).empty()) return "";
  }
  switch (value->op) {
    case Op::kConvert: return cast(operands[0]);
    case Op::kNot: return '!' + operands[0];
    case Op::kNegate: return "(-" + operands[0] + ')';
    case Op::kSelect: return fmt::format("({} ? {} : {})", operands[0], operands[1], operands[2]);
    default:
      return fmt::format("({} {} {})", operands[0], ir::find_binary(value->op)->symbol,
                         operands[1]);
  }
}

void PointerGuards::note_access(const std::string& guard, const Reachability& reach,
                                const ir::Location& where) {
  if (!noted_.emplace(guard, reach.condition, reach.is_certain).second) return;
  if (const auto known = pointees_.find(guard);
      known != pointees_.end() && implies_any(reach.condition, known->second.certain_conditions))
    return;
  Expr condition = ir::boolean(true);
  std::vector<std::string> terms;
  bool is_certain = reach.is_certain;
  for (const Expr term : ir::conjuncts(reach.condition)) {
    const std::string text = write_expression(term);
    if (text.empty() || text.size() > kMaxConditionLength) {
      is_certain = false;
      continue;
    }
    condition = ir::both(condition, term);
    terms.push_back(text);
  }
  Pointee& pointee = pointees_[guard];
  if (is_certain) {
    pointee.certain_conditions.push_back(condition);
  } else {
    pointee.uncertain_conditions.emplace_back(condition, where);
  }
  if (implies_any(condition, pointee.conditions)) return;
  pointee.conditions.push_back(condition);
  pointee.text += fmt::format("{}({})", pointee.text.empty() ? "" : " || ",
                              terms.empty() ? "1" : fmt::format("{}", fmt::join(terms, " && ")));
}

Expr PointerGuards::get_condition(const std::string& guard) const {
  const auto pointee = pointees_.find(guard);
  if (pointee == pointees_.end()) return ir::boolean(guard.empty());
  const std::vector<Expr>& conditions = pointee->second.conditions;
  return std::accumulate(conditions.begin(), conditions.end(), ir::boolean(false), ir::either);
}

void PointerGuards::finish() {
  for (const auto& [guard, pointee] : pointees_) {
    // To pass a pointer is to use it, so a parameter is either null or valid.
    if (guard.find_first_of(" .-:[(") == std::string::npos) continue;
    for (const auto& [condition, where] : pointee.uncertain_conditions) {
      if (implies_any(condition, pointee.certain_conditions)) continue;
      refuse(where, "unsupported",
             fmt::format("data decides whether '{}' is followed, so it cannot be read on entry",
                         guard.substr(guard.rfind(' ') + 1)),
             "copy its members to local variables before the loops");
    }
  }
  for (Input& input : inputs_) input.read_when = write_condition(input);
}

}  // namespace halogen::frontend
