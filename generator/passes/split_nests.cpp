#include "generator/passes/split_nests.hpp"

#include <algorithm>

#include "generator/analysis/cost.hpp"
#include "generator/ir/names.hpp"

namespace halogen {

ir::Program split_nests(const ir::Program& program, int most_registers) {
  ir::Program result = program;
  result.stages.clear();
  ir::Names names;
  for (const ir::Stage& stage : program.stages) names.reserve(stage.name);
  for (const ir::Stage& stage : program.stages) {
    if (stage.is_producer() || count_registers(stage) <= most_registers ||
        std::ranges::any_of(ir::loads(stage.roots()),
                            [&](ir::Expr load) { return stage.store_to(load->name) != nullptr; })) {
      result.stages.push_back(stage);
      continue;
    }
    ir::Stage part = stage;
    part.stores.clear();
    for (const ir::Store& store : stage.stores) {
      part.stores.push_back(store);
      if (part.stores.size() == 1 || count_registers(part) <= most_registers) continue;
      part.stores.pop_back();
      ir::prune_labels(result.stages.emplace_back(part));
      part.name = names.claim(stage.name);
      part.stores = {store};
    }
    ir::prune_labels(result.stages.emplace_back(part));
  }
  return result;
}

}  // namespace halogen
