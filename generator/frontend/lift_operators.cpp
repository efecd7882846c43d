// The generator's part in the operator library, whose definitions and rules it lifts like any code.
#include <algorithm>

#include "generator/frontend/lifter.hpp"

namespace halogen::frontend {

Ref Lifter::decide_rewrite(const clang::FunctionDecl& fires, const Ref& keeps_bits) {
  const clang::QualType rule = fires.getTemplateSpecializationArgs()->get(0).getAsType();
  const ir::FloatingPoint mode = knowledge_.floating_point.value_or(directions_.floating_point);
  const ir::Rewrite rewrite{
      rule->getAsRecordDecl()->getNameAsString(), machine_.where.line,
      mode == ir::FloatingPoint::kFast || machine_.scalar(keeps_bits)->is_true()};
  if (!std::ranges::contains(result_.rewrites, rewrite)) result_.rewrites.push_back(rewrite);
  return make(ir::boolean(rewrite.has_fired));
}

void Lifter::settle_rewrites(ir::FloatingPoint mode) {
  const ir::FloatingPoint assumed = knowledge_.floating_point.value_or(directions_.floating_point);
  // Once exact, always: a rule that fires may drop the very callee that asked for it.
  if (result_.rewrites.empty() || mode == assumed ||
      knowledge_.floating_point == ir::FloatingPoint::kExact)
    return;
  knowledge_.floating_point = mode;
  ++knowledge_.revision;
}

void Lifter::refuse_depth() const {
  std::vector<std::string> cycle;
  const clang::FunctionDecl* first = nullptr;
  for (const clang::FunctionDecl* function : llvm::reverse(calls_)) {
    if (is_in_runtime(function) || function->getIdentifier() == nullptr) continue;
    cycle.insert(cycle.begin(), function->getNameAsString());
    if (function == first)
      refuse(machine_.where, "too-large",
             fmt::format("calls are nested more than {} deep, in the cycle {}", kDeepestCall,
                         fmt::join(cycle, " -> ")),
             "recursion must end on constant arguments");
    if (first == nullptr) first = function;
  }
  refuse(machine_.where, "too-large",
         fmt::format("calls are nested more than {} deep", kDeepestCall),
         "store a part of the expression in an Array first");
}

}  // namespace halogen::frontend
