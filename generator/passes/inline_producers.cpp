#include "generator/passes/inline_producers.hpp"

#include "generator/ir/build.hpp"
#include "generator/ir/names.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

class Inliner {
 public:
  /// `producers` holds the stage behind each result that is to be inlined.
  explicit Inliner(const std::map<std::string, const Stage*>& producers) : producers_(producers) {}

  Stage expand(const Stage& host) {
    Stage result = ir::rewrite(host, rewriter_);
    for (ir::Label& label : labels_) {
      if (const Expr image = rewriter_.image_of(label.value)) label.value = image;
      result.labels.push_back(std::move(label));
    }
    ir::prune_labels(result);
    return result;
  }

 private:
  Expr expand_node(Expr node) {
    const auto producer =
        node->op == ir::Op::kLoad ? producers_.find(node->name) : producers_.end();
    if (producer == producers_.end()) return node;
    ir::Rewriter shift = ir::substitute_indices(node->operands);
    const Expr shifted = shift(producer->second->store_to(node->name)->value);
    const std::string suffix = ir::offset_suffix(node->operands);
    labels_.push_back({shifted, node->name + suffix, producer->second->where});
    for (const ir::Label& label : producer->second->labels) {
      const Expr value = shift.image_of(label.value);
      if (value == nullptr) continue;
      const bool moves = !label.name.empty() && value != label.value;
      labels_.push_back({value, moves ? label.name + suffix : label.name, label.where});
    }
    return rewriter_(shifted);
  }

  const std::map<std::string, const Stage*>& producers_;
  std::vector<ir::Label> labels_;
  ir::Rewriter rewriter_{[this](Expr node) { return expand_node(node); }};
};

}  // namespace

ir::Program inline_producers(const ir::Program& program, const InliningPlan& plan) {
  ir::Program result = program;
  result.stages.clear();
  std::map<std::string, const Stage*> producers;
  for (const Stage& stage : program.stages) {
    const auto decision = plan.find(stage.name);
    if (stage.is_nest() || (decision != plan.end() && !decision->second.inlined)) {
      result.stages.push_back(Inliner(producers).expand(stage));
      continue;
    }
    for (const ir::Store& store : stage.stores) producers[store.target->name] = &stage;
  }
  return result;
}

}  // namespace halogen
