#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "generator/ir/text.hpp"
#include "generator/ir/writer.hpp"

namespace halogen::ir {
namespace {

class TextWriter : public Writer {
 public:
  using Writer::Writer;

  std::string load(Expr value) const override {
    return fmt::format("{}[{}]", value->name, write(value->operands));
  }

  std::string range(const Bounds& bounds) const {
    return fmt::format("{} .. {}", write(bounds.lo), write(bounds.hi));
  }

  std::string loops(const std::vector<Loop>& list) const {
    std::vector<std::string> items;
    for (const Loop& loop : list) {
      items.push_back(loop.name);
      if (!loop.repeats_while.empty()) {
        items.back() += " while " + loop.repeats_while;
        continue;
      }
      if (loop.bounds.lo != nullptr) items.back() += " in " + range(loop.bounds);
      if (loop.descending) items.back() += " descending";
    }
    return fmt::format("({})", fmt::join(items, ", "));
  }

 private:
  std::string constant(Expr value) const override {
    if (value->type == Type::kBool) return value->is_true() ? "true" : "false";
    if (is_integer(value->type)) {
      return fmt::format("{}{}", value->bits, value->type == Type::kInt64 ? "L" : "");
    }
    if (std::isfinite(value->real())) return digits(value);
    return fmt::format("{}({})", info(value->type).name, value->real());
  }

  std::optional<std::string> function(Expr value) const override {
    switch (value->op) {
      case Op::kCall: return value->name;
      case Op::kConvert: return std::string(info(value->type).name);
      case Op::kSelect: return "select";
      case Op::kMultiplyAdd: return "multiply_add";
      default: return std::nullopt;
    }
  }
};

void print_field(const Field& field, std::ostream& out) {
  constexpr std::string_view kRoles[] = {"field", "scratch", "local"};
  std::vector<std::string> axes;
  for (std::size_t n = 0; n < field.axes.size(); ++n) {
    axes.emplace_back(1, kAxisNames[field.axes[n]]);
    if (!field.bounds.empty()) axes.back() += " in " + TextWriter().range(field.bounds[n]);
  }
  out << fmt::format("  {} {}: {}[{}]", kRoles[static_cast<int>(field.role)], field.name,
                     info(field.type).name, fmt::join(axes, ", "));
  if (const std::optional<Placement>& place = field.placement)
    out << fmt::format(" at {}[{}] by ({})", place->array, print(place->offset),
                       TextWriter().write(place->strides));
  if (field.needs_masks) out << " masked";
  if (field.unit_axis) out << " unit " << kAxisNames[*field.unit_axis];
  for (const std::string& message : field.alarms) out << "\n    alarm " << std::quoted(message);
  out << '\n';
}

void print_stage(const Stage& stage, const Names& globals, std::ostream& out) {
  Names names(&globals);
  const std::vector<Loop> axes = claim_axes(stage, names);
  TextWriter writer(axes);
  out << (stage.is_nest() ? "  nest " : "  stage ") << stage.name << writer.loops(axes);
  if (!stage.host_loops.empty()) out << " during " << writer.loops(stage.host_loops);
  if (stage.is_nest() && !stage.guard->is_true()) out << " when " << writer.write(stage.guard);
  constexpr std::string_view kHints[] = {"", " inline", " buffer", " lazy"};
  out << kHints[static_cast<int>(stage.hint)];
  out << " {\n";
  for (const auto& definition : writer.define(stage.roots(), stage.labels, names)) {
    out << "    let " << definition.name << " = " << definition.text << "\n";
  }
  for (const Store& store : stage.stores) {
    out << "    " << writer.load(store.target) << " = " << writer.write(store.value);
    if (!store.condition->is_true()) out << " when " << writer.write(store.condition);
    out << "\n";
  }
  const std::vector<Expr> nodes = post_order(stage.roots());
  llvm::DenseSet<Expr> present(nodes.begin(), nodes.end());
  for (const Label& label : stage.labels) {
    if (!label.share || !present.erase(label.value)) continue;
    out << fmt::format("    seen ({}) at {:.3g}, {:.3g}, {:.3g}\n", writer.write(label.value),
                       label.share->points, label.share->some_hold, label.share->some_fail);
  }
  out << "  }\n";
}

bool is_offset(Expr node) {
  return node->op == Op::kAdd && node->operands[0]->operands.empty() &&
         node->operands[1]->is_constant();
}

Expr top_of(Expr node, int depth) {
  if (node->operands.empty()) return node;
  if (depth <= 0 && (node->op != Op::kLoad || depth < 0) && !is_offset(node))
    return intern(Op::kScalar, node->type, {}, "...");
  std::vector<Expr> operands;
  for (const Expr operand : node->operands) operands.push_back(top_of(operand, depth - 1));
  return intern(node->op, node->type, std::move(operands), node->name, node->bits);
}

}  // namespace

std::string print(Expr value, const std::vector<Loop>& axes) {
  return TextWriter(axes).write(value);
}

std::string abridge(Expr value) { return print(top_of(value, 3), {{"i"}, {"j"}, {"k"}}); }

std::string print(const Program& program) {
  std::ostringstream out;
  out << "stencil " << program.name
      << (program.floating_point == FloatingPoint::kFast ? " fast {\n" : " {\n");
  for (const Scalar& scalar : program.scalars) {
    out << fmt::format("  scalar {}: {}{}{}\n", scalar.name, info(scalar.type).name,
                       !scalar.array.empty()
                           ? fmt::format(" at {}[{}]", scalar.array, scalar.element)
                       : scalar.by_address ? "&"
                                           : "",
                       scalar.read_when != nullptr ? " when " + print(scalar.read_when) : "");
  }
  if (!program.partition.empty()) out << "  partition " << program.partition << "\n";
  for (const Field& field : program.fields) print_field(field, out);
  for (const Assumption& assumption : program.assumptions) {
    out << "  assume " << print(assumption.condition) << "\n";
  }
  for (const Fact& fact : program.facts) {
    if (program.recorded_as) continue;
    out << fmt::format("  seen {} in {} .. {}\n",
                       fact.value != nullptr ? '(' + print(fact.value) + ')'
                                             : fmt::format("{} of {}", fact.property, fact.field),
                       fact.least, fact.most);
  }
  for (const Expr condition : program.expectations) out << "  expect " << print(condition) << "\n";
  const Names globals = global_names(program);
  for (const Stage& stage : program.stages) print_stage(stage, globals, out);
  out << "}\n";
  return out.str();
}

}  // namespace halogen::ir
