#include "generator/passes/specialise.hpp"

#include <algorithm>

#include "generator/ir/build.hpp"
#include "generator/passes/observe.hpp"
#include "generator/passes/remove_dead.hpp"

namespace halogen {
namespace {

using ir::Expr;

/// So little data stays in the caches between calls, and prefetches only take time.
constexpr double kCachedBytes = 1 << 20;

std::string along(const char* property, int axis) {
  return std::string(property) + ir::kAxisNames[axis];
}

/// Of the fields that calls have touched.
double most_bytes(const ir::Program& program) {
  double total = 0;
  for (const ir::Field& field : program.fields) {
    double bytes = info(field.type).bytes;
    for (const int axis : field.axes) {
      const ir::Fact* size = program.fact(field.name, along("size_", axis));
      bytes *= size != nullptr ? size->most : 0;
    }
    total += bytes;
  }
  return total;
}

/// The points of the nest that has had most, and how many that was.
std::pair<Expr, double> most_points(const ir::Program& program) {
  std::pair<Expr, double> largest = {nullptr, 0};
  for (const ir::Stage& stage : program.stages) {
    if (stage.is_producer()) continue;
    Expr points = ir::real(1);
    double most = 1;
    for (const ir::Loop& axis : stage.axes) {
      const Expr length = axis.bounds.length();
      const ir::Fact* fact = program.fact(length);
      if (length->is_constant()) continue;
      most *= fact != nullptr ? fact->most : 0;
      const Expr factor = ir::convert(length, Type::kDouble);
      points = points->is_constant() ? factor : ir::binary(ir::Op::kMultiply, points, factor);
    }
    if (most > largest.second && !points->is_constant()) largest = {points, most};
  }
  return largest;
}

}  // namespace

ir::Program fix_flags(const ir::Program& program) {
  if (program.facts.empty()) return program;
  ir::Program result = program;
  llvm::DenseMap<Expr, Expr> outcomes;
  ir::Rewriter decide(
      [&](Expr node) { return outcomes.contains(node) ? outcomes.at(node) : node; });
  for (const Expr flag : flags_of(program)) {
    const ir::Fact* fact = program.fact(flag);
    if (fact == nullptr || fact->least != fact->most) continue;
    outcomes[flag] = ir::boolean(fact->least != 0);
    result.expectations.push_back(fact->least != 0 ? flag : ir::logical_not(flag));
  }
  for (ir::Stage& stage : result.stages) {
    stage = ir::rewrite(std::move(stage), decide);
    if (stage.is_nest()) stage.guard = decide(stage.guard);
  }
  return remove_dead(result);
}

ir::Program fix_strides(const ir::Program& program) {
  // All ranks have to take the same kernel.
  if (!program.partition.empty()) return program;
  ir::Program result = program;
  bool is_unusual = false;
  for (ir::Field& field : result.fields) {
    const auto unit = std::ranges::find_if(field.axes, [&](int axis) {
      const ir::Fact* stride = program.fact(field.name, along("stride_", axis));
      return stride != nullptr && stride->least == 1 && stride->most == 1;
    });
    if (unit == field.axes.end() ||
        (field.placement && field.placement->strides[unit - field.axes.begin()]->is_constant()))
      continue;
    field.unit_axis = *unit;
    is_unusual = is_unusual || (unit != field.axes.begin() && !field.placement);
  }
  return program.is_special() || is_unusual ? result : program;
}

ir::Program fit_sizes(const ir::Program& program, Choices& choices) {
  const double bytes = most_bytes(program);
  const auto [points, most] = most_points(program);
  if (points == nullptr || bytes == 0 || bytes > kCachedBytes || choices.prefetch_bytes ||
      !program.partition.empty())
    return program;
  ir::Program result = program;
  choices.prefetch_bytes = 0;
  result.expectations.push_back(ir::binary(ir::Op::kLessEqual, points, ir::real(2 * most)));
  return result;
}

}  // namespace halogen
