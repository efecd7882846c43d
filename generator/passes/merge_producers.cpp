#include "generator/passes/merge_producers.hpp"

#include <algorithm>
#include <ranges>

#include "generator/analysis/footprints.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

/// More results than this take more registers than sharing saves.
constexpr std::size_t kMostResults = 6;

/// Each reader, with the subscripts at which it reads.
using Reads = std::set<std::pair<const Stage*, std::vector<Expr>>>;

bool share_a_load(const Stage& a, const Stage& b) {
  const std::vector<Expr> others = ir::loads(b.roots());
  return std::ranges::any_of(ir::loads(a.roots()), [&](Expr load) {
    return load->varies_along(0) && std::ranges::contains(others, load);
  });
}

}  // namespace

ir::Program merge_producers(const ir::Program& program) {
  ir::Program result = program;
  std::optional<Footprints> footprints;
  // Conditions may keep the source from computing a stage at some of the points that are read.
  const auto points_of = [&](const Stage& stage) {
    if (!footprints) footprints = infer_footprints(program, Evaluation::kAsWritten);
    return footprints->stages.at(stage.name).boxes();
  };
  std::map<std::string, Reads> reads;
  std::multimap<Reads, Stage*> hosts;
  for (Stage& stage : std::views::reverse(result.stages)) {
    Stage* home = &stage;
    if (stage.is_producer()) {
      Reads own;
      for (const ir::Store& store : stage.stores) own.merge(reads[store.target->name]);
      for (auto [host, end] = hosts.equal_range(own); host != end && home == &stage; ++host) {
        Stage& later = *host->second;
        if (later.stores.size() + stage.stores.size() <= kMostResults && !own.empty() &&
            share_a_load(stage, later) && points_of(stage) == points_of(later))
          home = &later;
      }
      if (home == &stage) hosts.emplace(std::move(own), home);
    }
    for (const Expr load : ir::loads(stage.roots()))
      reads[load->name].emplace(home, load->operands);
    if (home == &stage) continue;
    home->stores.insert(home->stores.begin(), stage.stores.begin(), stage.stores.end());
    home->labels.insert(home->labels.begin(), stage.labels.begin(), stage.labels.end());
    ir::prune_labels(*home);
    stage.stores.clear();
  }
  std::erase_if(result.stages, [](const Stage& stage) { return stage.stores.empty(); });
  return result;
}

}  // namespace halogen
