#include "generator/passes/unify_producers.hpp"

#include <map>

#include "generator/ir/build.hpp"

namespace halogen {

ir::Program unify_producers(const ir::Program& program) {
  ir::Program result = program;
  result.stages.clear();
  std::map<std::tuple<ir::Expr, int, ir::Stage::Hint>, std::string> firsts;
  std::map<std::string, std::string> names;
  ir::Rewriter rename = ir::rename_loads(names);
  for (const ir::Stage& original : program.stages) {
    ir::Stage stage = ir::rewrite(original, rename);
    if (stage.is_nest()) firsts.clear();
    if (stage.is_producer() && stage.stores.size() == 1) {
      const auto& [target, value, condition] = stage.stores[0];
      const auto [first, is_new] =
          firsts.try_emplace({value, stage.rank(), stage.hint}, target->name);
      if (!is_new) {
        names[target->name] = first->second;
        continue;
      }
    }
    result.stages.push_back(std::move(stage));
  }
  return result;
}

}  // namespace halogen
