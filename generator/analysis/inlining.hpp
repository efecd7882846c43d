#pragma once

#include <map>
#include <string>

#include "generator/analysis/choices.hpp"
#include "generator/analysis/cost.hpp"
#include "generator/ir/program.hpp"

namespace halogen {

struct InliningDecision {
  bool inlined;
  std::string reason;
  /// Where the cost model chose, the dearer way's cost over the cheaper's. Otherwise zero.
  double margin = 0;
};

/// By producer. A producer that nothing reads has no entry.
using InliningPlan = std::map<std::string, InliningDecision>;

/// Inlining that a pragma or an irregular read demands is refused past this many operations.
constexpr std::size_t kMostInlinedNodes = 200'000;

/// Decides from the last producer to the first, so each one's readers are settled and only the
/// operations that inlining would add to them count: those that they already have come free.
/// Without `costs`, only the producers that cannot be stored are inlined.
InliningPlan plan_inlining(const ir::Program& program, const CostModel* costs,
                           const Choices& choices = {});

}  // namespace halogen
