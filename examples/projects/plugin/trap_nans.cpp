// A plug-in that makes a call fail if it stores a NaN, and names the stage that the NaN came from.
#include <algorithm>
#include <generator/analysis/sides.hpp>
#include <generator/plugin.hpp>

namespace {

using namespace halogen;
using ir::Expr;
using ir::Op;

Expr none() { return ir::integer(0); }
Expr is_none(Expr culprit) { return ir::binary(Op::kEqual, culprit, none()); }
Expr is_nan(Expr value) { return ir::binary(Op::kNotEqual, value, value); }

/// A culprit is the number of a stage's message, or zero. Each stage gets one beside each result.
class Trapper {
 public:
  explicit Trapper(const ir::Program& program)
      : program_(program), names_(ir::global_names(program)) {}

  ir::Program run() {
    for (ir::Stage& stage : program_.stages) {
      // A copy to a boundary makes no NaN.
      if (!sides_of(program_, stage).empty()) continue;
      messages_.push_back(fmt::format("NaN from '{}' on line {}", stage.name, stage.where.line));
      for (const ir::Store& store : std::vector(stage.stores)) {
        if (is_real(store.value->type)) stage.is_nest() ? trap(stage, store) : trace(stage, store);
      }
    }
    for (auto& [name, alarm] : alarms_) {
      for (const std::string& message : messages_)
        alarm.alarms.push_back(fmt::format("{}, in '{}'", message, name));
      program_.fields.push_back(alarm);
    }
    return program_;
  }

 private:
  /// It follows the arms of each select, so it reads nothing that the value does not.
  Expr inherited(Expr value) {
    llvm::DenseMap<Expr, Expr> found;
    for (const Expr node : ir::post_order({&value, 1})) {
      Expr culprit = none();
      if (node->op == Op::kLoad && culprits_.contains(node->name)) {
        culprit = ir::load(culprits_.at(node->name), Type::kInt32, node->operands);
      } else if (node->op == Op::kSelect && is_real(node->type)) {
        culprit = ir::select(node->operands[0], found[node->operands[1]], found[node->operands[2]]);
      } else if (is_real(node->type)) {
        for (const Expr operand : node->operands) culprit = first_of(culprit, found[operand]);
      }
      found[node] = culprit;
    }
    return found[value];
  }

  static Expr first_of(Expr a, Expr b) { return b == none() ? a : ir::select(is_none(a), b, a); }

  Expr blame(Expr value) { return first_of(inherited(value), ir::integer(std::ssize(messages_))); }

  void trace(ir::Stage& producer, const ir::Store& result) {
    const std::string& name = culprits_[result.target->name] =
        names_.claim(result.target->name + "_culprit");
    producer.stores.push_back({ir::load(name, Type::kInt32, result.target->operands),
                               ir::select(is_nan(result.value), blame(result.value), none()),
                               ir::boolean(true)});
  }

  void trap(ir::Stage& nest, const ir::Store& store) {
    const ir::Field& field = *program_.field(store.target->name);
    // A variable may hold anything until it is assigned.
    if (field.role == ir::Field::Role::kLocal && field.bounds.empty()) return;
    if (!alarms_.contains(field.name))
      alarms_[field.name] = {names_.claim(field.name + "_nans"), Type::kInt32, field.axes};
    const Expr mark = ir::load(alarms_.at(field.name).name, Type::kInt32, store.target->operands);
    nest.stores.push_back(
        {mark, blame(store.value),
         ir::both(ir::both(store.condition, is_nan(store.value)), is_none(mark))});
  }

  ir::Program program_;
  ir::Names names_;
  std::vector<std::string> messages_;
  std::map<std::string, std::string> culprits_;  ///< By result.
  std::map<std::string, ir::Field> alarms_;      ///< By the field that each watches.
};

}  // namespace

HALOGEN_PLUGIN(registry) {
  registry.add({"trap-nans",
                "fails a call that stores a NaN, and names the stage that it came from",
                [](const ir::Program& program, PassContext&, const Pass::Settings&) {
                  return Trapper(program).run();
                }});
  // By then temporaries are stages, and no stage is inlined yet.
  registry.read("trapping = default with trap-nans after expose");
}
