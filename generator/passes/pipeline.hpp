#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "generator/passes/pass.hpp"

namespace halogen {

/// One pass, or else a list of steps.
struct Pipeline {
  std::string name;  ///< Of the pass, or of the phase if it is one.
  std::shared_ptr<const Pass> pass;
  Pass::Settings settings;
  std::vector<Pipeline> steps;
  int rounds = 1;  ///< The steps run until they change nothing, at most this often.

  /// Of the passes and phases inside it.
  std::set<std::string> names() const;
  /// Puts what `replacement` returns in the place of each step of that name.
  void replace(const std::string& wanted,
               const std::function<std::vector<Pipeline>(Pipeline)>& replacement);
  void drop(const std::string& unwanted);
  /// The steps, as they would be written.
  std::string text() const;
};

/// Sees the end of each pass and each phase.
using PassWatcher = std::function<void(const Pipeline& step, const ir::Program& before,
                                       const ir::Program& after, double seconds)>;

/// Runs the passes, and before and after them those that every schedule relies on. The program is
/// verified after each.
[[nodiscard]] ir::Program run_pipeline(ir::Program program, const Pipeline& pipeline,
                                       PassContext& context, const PassWatcher& watch = nullptr);

struct PassResult {
  std::string pass;
  ir::Program program;
};

}  // namespace halogen
