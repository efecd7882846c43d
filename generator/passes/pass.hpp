// What a pass is. Those of a plug-in have the same form as Halogen's own.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "generator/analysis/inlining.hpp"
#include "generator/ir/program.hpp"
#include "generator/ir/rewrite.hpp"

namespace halogen {

/// What the passes over one function share.
struct PassContext {
  const CostModel* costs = &kCpuCosts;
  bool inlines = true;     ///< If not, only what cannot be stored is inlined.
  InliningPlan decisions;  ///< What the passes decided, for `explain`.
  Choices choices;         ///< The schedule gets them as the passes leave them.
  std::vector<ir::Rewrite> rewrites;
};

struct Pass {
  /// A whole number.
  struct Option {
    std::string name;
    int usual;
    int least;
    int most;
  };
  /// It holds every option of the pass.
  using Settings = std::map<std::string, int>;

  std::string name;
  std::string job;
  std::function<ir::Program(const ir::Program&, PassContext&, const Settings&)> run;
  std::vector<Option> options;
};

}  // namespace halogen
