#include "generator/analysis/inlining.hpp"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include "generator/analysis/subscripts.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/problem.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

/// A CPU's loop of more operations than this has run out of registers, so each costs more.
constexpr std::size_t kCrowdedLoop = 250;
constexpr double kCostOfSpills = 1.25;

/// A stage that stays, with all that has been inlined into it.
struct Host {
  int rank;
  llvm::DenseSet<Expr> nodes;
  bool sequential;
};

struct Read {
  Host* host;
  Expr node;
};

class Planner {
 public:
  Planner(const CostModel* costs, const Choices& choices) : costs_(costs), choices_(choices) {}

  InliningPlan plan(const ir::Program& program) {
    InliningPlan result;
    for (const Stage& stage : std::views::reverse(program.stages)) {
      if (stage.is_nest()) {
        keep(stage);
        continue;
      }
      const std::vector<Read> reads = reads_of(stage);
      if (reads.empty()) continue;
      const std::vector<Read> added =
          costs_ != nullptr || obstacle_to_storing(stage, reads) != nullptr
              ? try_inlining(stage, reads)
              : std::vector<Read>();
      const InliningDecision& decision = result[stage.name] = decide(stage, reads, added);
      for (const Read& addition : added) {
        if (decision.inlined) {
          note(addition);
        } else {
          addition.host->nodes.erase(addition.node);
        }
      }
      if (!decision.inlined) keep(stage);
    }
    return result;
  }

 private:
  void note(const Read& read) {
    if (read.node->op == ir::Op::kLoad) reads_[read.node->name].push_back(read);
  }

  void keep(const Stage& stage) {
    Host& host = hosts_.emplace_back(Host{stage.rank(), {}, ir::is_sequential(stage)});
    for (const Expr node : ir::post_order(stage.roots())) {
      host.nodes.insert(node);
      note({&host, node});
    }
  }

  std::vector<Read> reads_of(const Stage& producer) {
    std::vector<Read> reads;
    for (const ir::Store& store : producer.stores) {
      const std::vector<Read>& some = reads_[store.target->name];
      reads.append_range(some);
    }
    return reads;
  }

  /// Adds the producer's nodes to its readers, and returns those that are new there.
  static std::vector<Read> try_inlining(const Stage& producer, const std::vector<Read>& reads) {
    std::vector<Read> added;
    for (const auto& [host, load] : reads) {
      const Expr value =
          ir::substitute_indices(load->operands)(producer.store_to(load->name)->value);
      llvm::DenseSet<Expr>& nodes = host->nodes;
      for (const Expr node :
           ir::post_order({&value, 1}, [&](Expr n) { return nodes.contains(n); })) {
        nodes.insert(node);
        added.push_back({host, node});
      }
    }
    return added;
  }

  /// Null if there is none.
  static const char* obstacle_to_storing(const Stage& producer, const std::vector<Read>& reads) {
    if (producer.hint == Stage::Hint::kLazy)
      return "it reads a raw array, whose other elements need not exist";
    if (std::ranges::any_of(
            reads, [](const Read& read) { return !regular_offsets(read.node, read.host->rank); }))
      return "it is not read at constant offsets from its reader's indices";
    if (std::ranges::any_of(reads, [](const Read& read) { return read.host->sequential; }))
      return "it is read in a sequential loop";
    return nullptr;
  }

  InliningDecision decide(const Stage& producer, const std::vector<Read>& reads,
                          const std::vector<Read>& added) {
    if (const char* obstacle = obstacle_to_storing(producer, reads))
      return force(producer, added, obstacle);
    if (costs_ == nullptr) return {false, "inlining is off"};
    if (producer.hint == Stage::Hint::kBuffer) return {false, "a buffer pragma asks for it"};
    if (producer.hint == Stage::Hint::kInline) {
      return force(producer, added, "an inline pragma asks for it");
    }
    if (const auto chosen = choices_.inlined.find(producer.name);
        chosen != choices_.inlined.end()) {
      const std::string reason = "the tuning file asks for it";
      return chosen->second ? force(producer, added, reason) : InliningDecision{false, reason};
    }
    const std::size_t own_size = ir::post_order(producer.roots()).size();
    if (added.size() > own_size && std::ranges::any_of(reads, [&](const Read& read) {
          return read.host->nodes.size() > costs_->largest_stage;
        })) {
      return {false, "its reader would grow too large"};
    }
    double recomputing = 0;
    const auto cost_in_host = [&](const Read& read) {
      const bool spills =
          costs_->is_cpu && added.size() > own_size && read.host->nodes.size() > kCrowdedLoop;
      return costs_->of(read.node) * (spills ? kCostOfSpills : 1);
    };
    for (const Read& addition : added) recomputing += cost_in_host(addition);
    double storing = costs_->stage + costs_->store * static_cast<double>(producer.stores.size());
    for (const Read& read : reads) {
      const bool beside = producer.rank() > 0 && read.node->operands[0] != ir::index(0);
      storing += cost_in_host(read) + (beside ? costs_->exchange : 0);
    }
    if (std::ranges::any_of(reads, [&](const Read& read) {
          return producer.rank() > 2 && read.node->operands[2] != reads[0].node->operands[2];
        })) {
      storing += costs_->plane * static_cast<double>(producer.stores.size() + reads.size());
    }
    for (const Expr node : ir::post_order(producer.roots())) storing += costs_->of(node);
    return {recomputing <= storing,
            fmt::format("recomputing costs {:g}, storing {:g}", recomputing, storing),
            (std::max(recomputing, storing) + 1) / (std::min(recomputing, storing) + 1)};
  }

  InliningDecision force(const Stage& producer, const std::vector<Read>& added,
                         std::string reason) {
    forced_nodes_ += added.size();
    if (forced_nodes_ > kMostInlinedNodes) {
      throw Problem(Problem::Severity::kRefusal, "too-large", producer.where,
                    fmt::format("inlining '{}' passes the limit of {} operations", producer.name,
                                kMostInlinedNodes),
                    "it has to be inlined because " + reason);
    }
    return {true, std::move(reason)};
  }

  const CostModel* costs_;
  const Choices& choices_;
  std::deque<Host> hosts_;
  std::map<std::string, std::vector<Read>> reads_;
  std::size_t forced_nodes_ = 0;
};

}  // namespace

InliningPlan plan_inlining(const ir::Program& program, const CostModel* costs,
                           const Choices& choices) {
  return Planner(costs, choices).plan(program);
}

}  // namespace halogen
