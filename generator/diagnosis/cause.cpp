#include "generator/diagnosis/cause.hpp"

#include <algorithm>
#include <cmath>

#include "generator/diagnosis/evidence.hpp"
#include "generator/diagnosis/rounding.hpp"
#include "generator/diagnosis/slips.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/text.hpp"

namespace halogen::diagnosis {
namespace {

using Json = nlohmann::ordered_json;
using ir::Expr;
using ir::Op;

/// Operations for each part of the inquiry, which take some seconds.
constexpr long kBudget = 400'000'000;

std::string text_of(Number number) { return ir::print(ir::constant(number)); }

Json describe(const ir::Stage& stage, Expr node) {
  // A conversion, say, has no place of its own.
  const std::vector<Expr> parts = ir::post_order({&node, 1});
  const auto placed = std::find_if(parts.rbegin(), parts.rend(), [&](Expr part) {
    return &stage.location_of(part) != &stage.where;
  });
  const ir::Location& where =
      stage.location_of(placed != parts.rend() && node->op != Op::kLoad ? *placed : node);
  return {{"stage", stage.name},
          {"file", where.file},
          {"line", where.line},
          {"expression", outline(stage, node)}};
}

Json index_of(const Visit& visit) {
  Json index = Json::object();
  for (std::size_t n = 0; n < visit.point.size(); ++n)
    index[visit.stage->axes[n].name] = visit.point[n];
  for (std::size_t n = visit.run->counters.size(); n-- > 0;)
    index[visit.run->nest->host_loops[n].name] = visit.run->counters[n];
  return index;
}

/// What the value of `root` was computed from.
Json inputs_of(const Visit& visit, Expr root) {
  constexpr std::size_t kMostInputs = 24;
  Json inputs = Json::object();
  const auto is_unused = [&](Expr node) { return !visit.values.contains(node); };
  for (const Expr node : ir::post_order({&root, 1}, is_unused)) {
    if ((node->op == Op::kLoad || node->op == Op::kScalar) && inputs.size() < kMostInputs)
      inputs[ir::print(node, visit.stage->axes)] = text_of(visit.values.lookup(node));
  }
  return inputs;
}

/// One value that a stage leaves behind, which another version of the program may have too.
struct Stored {
  std::tuple<std::string, std::string, ir::Point, ir::Point> key;
  Number value;
  Visit* visit;
  Expr root;
};

std::vector<Stored> stores_of(const Evaluator& evaluator) {
  std::vector<Stored> stores;
  for (Visit* visit : evaluator.visits()) {
    for (const ir::Store& store : visit->stage->stores) {
      const auto value = visit->values.find(store.value);
      if (value == visit->values.end()) continue;
      stores.push_back(
          {{visit->stage->name, store.target->name, visit->run->counters, visit->point},
           value->second,
           visit,
           store.value});
    }
  }
  return stores;
}

class Inquiry {
 public:
  Inquiry(const ir::Program& lifted, std::span<const PassResult> steps,
          const validate::Snapshot& snapshot)
      : steps_(steps),
        evidence_(lifted, snapshot),
        evaluator_(lifted, evidence_.inputs(), budget_) {}

  void run(Json& cause) {
    if (!choose_output(cause)) return;
    const Probe* unexplained = weigh_rounding(cause);
    cause["kind"] = unexplained != nullptr ? "fault" : "rounding";
    budget_ = kBudget;
    const bool by_pass = other_is_result_ && blame_pass(cause);
    budget_ = kBudget;
    if (unexplained != nullptr && !by_pass) {
      std::swap(probes_[0], probes_[unexplained - probes_.data()]);
      blame_slip(cause);
    } else if (unexplained == nullptr && cause["kind"] != "fma") {
      blame_fusion(cause);
    }
  }

 private:
  /// Sets `own`, and returns how many points of stages that depends on.
  std::optional<std::size_t> measure(Probe& probe) {
    evaluator_.restart();
    const std::optional<Number> own = evaluator_.result(probe.field, probe.element);
    if (!own) return std::nullopt;
    probe.own = *own;
    return evaluator_.unordered_visits().size();
  }

  /// As many as half of the budget allows. Those that fail come first, and the simplest of them.
  void take_probes(std::vector<Probe>& probes) {
    const auto passing = std::ranges::stable_partition(probes, &Probe::fails).begin();
    std::array<std::span<Probe>, 2> left = {{{probes.begin(), passing}, {passing, probes.end()}}};
    std::multimap<std::pair<bool, std::size_t>, Probe> sorted;
    for (std::size_t turn = 0; turn < 3 * probes.size() && (turn == 0 || budget_ > kBudget / 2);
         ++turn) {
      std::span<Probe>& kind = left[turn % 3 / 2];
      if (kind.empty()) continue;
      if (const auto size = measure(kind[0]))
        sorted.emplace(std::pair(!kind[0].fails, *size), kind[0]);
      kind = kind.subspan(1);
    }
    std::ranges::copy(std::views::values(sorted), std::back_inserter(probes_));
  }

  /// The output that depends on least is nearest to the cause.
  bool choose_output(Json& cause) {
    std::size_t least = SIZE_MAX;
    std::vector<Probe> chosen;
    for (auto& [name, probes] : evidence_.probes(evaluator_)) {
      if (!chosen.empty() && budget_ < kBudget / 2) break;
      std::optional<std::size_t> size;
      for (auto probe = probes.begin(); probe != probes.end() && !size; ++probe)
        size = probe->fails ? measure(*probe) : std::nullopt;
      if (size.value_or(SIZE_MAX) >= least) continue;
      least = size.value_or(SIZE_MAX);
      chosen = probes;
      cause["output"] = name;
    }
    budget_ = kBudget;
    take_probes(chosen);
    budget_ = kBudget;
    const auto votes = [&](Number Probe::* near, Number Probe::* far) {
      return std::ranges::count_if(probes_, [&](const Probe& probe) {
        return probe.fails &&
               std::pair(!same(probe.own, probe.*near), distance(probe.own, probe.*near)) <
                   std::pair(!same(probe.own, probe.*far), distance(probe.own, probe.*far));
      });
    };
    other_is_result_ =
        votes(&Probe::expected, &Probe::result) > votes(&Probe::result, &Probe::expected);
    for (Probe& probe : probes_) probe.other = other_is_result_ ? probe.result : probe.expected;
    if (probes_.empty()) return false;
    cause["departs"] = other_is_result_ ? "generated" : "expected";
    cause["points_examined"] = probes_.size();
    return true;
  }

  /// Returns the first probe that rounding does not explain.
  const Probe* weigh_rounding(Json& cause) {
    const Probe* unexplained = nullptr;
    const Probe* worst = nullptr;
    std::optional<std::pair<Place, const Probe*>> flipped;
    const auto severity = [](const Probe& probe) {
      return distance(probe.own, probe.other) / unit_in_last_place(probe.own);
    };
    for (Probe& probe : probes_) {
      const std::vector<Place> close = measure_noise(evaluator_, probe);
      if (!probe.fails || unexplained != nullptr) continue;
      if (is_near_other(probe.own, probe)) {
        if (worst == nullptr || severity(probe) > severity(*worst)) worst = &probe;
      } else if (const std::optional<Place> branch =
                     find_flipped_branch(evaluator_, probe, close)) {
        if (!flipped) flipped = {*branch, &probe};
      } else {
        unexplained = &probe;
      }
    }
    if (unexplained != nullptr) return unexplained;
    if (flipped) cause["flipped_branch"] = describe_operands(flipped->first, *flipped->second);
    if (const auto sum = worst != nullptr ? find_cancellation(evaluator_, *worst) : std::nullopt)
      cause["cancellation"] = describe_operands(*sum, *worst);
    return nullptr;
  }

  Json describe_operands(Place place, const Probe& probe) {
    evaluate(evaluator_, probe);
    Json result = describe(*place.visit->stage, place.node);
    result["index"] = index_of(*place.visit);
    for (const Expr operand : place.node->operands)
      result["operands"].push_back(text_of(evaluator_.value(*place.visit, operand)));
    return result;
  }

  /// Compares the probe in two evaluators, or in one with and without a hook.
  static Json first_difference(Evaluator& plain, Evaluator& changed, const Evaluator::Hook& hook,
                               const Probe& probe) {
    evaluate(changed, probe, hook);
    std::map<decltype(Stored::key), Number> others;
    for (const Stored& stored : stores_of(changed)) others[stored.key] = stored.value;
    const bool keeps_places = &plain == &changed;
    std::map<Place, Number> other_values;
    if (keeps_places)
      std::ranges::copy(trace(changed), std::inserter(other_values, other_values.end()));
    evaluate(plain, probe);
    const std::vector<Stored> stores = stores_of(plain);
    const auto first = std::ranges::find_if(stores, [&](const Stored& stored) {
      const auto other = others.find(stored.key);
      return other != others.end() && !same(other->second, stored.value);
    });
    if (stores.empty()) return {};
    const Stored& stored = first != stores.end() ? *first : stores.back();
    const std::vector<Expr> nodes = ir::post_order({&stored.root, 1});
    const auto node = std::ranges::find_if(nodes, [&](Expr part) {
      const auto other = other_values.find({stored.visit, part});
      return other != other_values.end() && stored.visit->values.contains(part) &&
             !same(other->second, stored.visit->values.lookup(part));
    });
    Json result = describe(*stored.visit->stage, node != nodes.end() ? *node : stored.root);
    result["stage_line"] = stored.visit->stage->where.line;
    result["index"] = index_of(*stored.visit);
    result["result"] = std::get<1>(stored.key);
    result["value"] = text_of(stored.value);
    result["other_value"] = text_of(first != stores.end() ? others.at(stored.key) : probe.other);
    result["inputs"] = inputs_of(*stored.visit, stored.root);
    return result;
  }

  const Probe* first_miss(Evaluator& evaluator, Number Probe::* side,
                          const Evaluator::Hook& hook = nullptr) const {
    const auto miss = std::ranges::find_if(probes_, [&](const Probe& probe) {
      return !same(evaluate(evaluator, probe, hook), probe.*side);
    });
    return miss != probes_.end() ? &*miss : nullptr;
  }

  /// Returns whether the passes account for all of the difference.
  bool blame_pass(Json& cause) {
    if (steps_.empty()) return false;
    Evaluator last(steps_.back().program, evidence_.inputs(), budget_);
    if (first_miss(last, &Probe::result) != nullptr) return false;
    std::optional<Evaluator> earlier;
    for (const PassResult& step : steps_) {
      Evaluator after(step.program, evidence_.inputs(), budget_);
      const Probe* probe = first_miss(after, &Probe::own);
      if (probe == nullptr) {
        earlier.emplace(step.program, evidence_.inputs(), budget_);
        continue;
      }
      cause["first_changed_by"] = step.pass;
      cause["first_difference"] =
          first_difference(earlier ? *earlier : evaluator_, after, nullptr, *probe);
      if (cause["kind"] == "rounding" &&
          first_miss(last, &Probe::result, without_fusion(last)) != nullptr)
        cause["kind"] = "fma";
      return true;
    }
    return false;
  }

  void blame_fusion(Json& cause) {
    const Evaluator::Hook fusion = find_fusion(evaluator_, probes_);
    const Probe* probe = first_miss(evaluator_, &Probe::other);
    if (!fusion || probe == nullptr) return;
    cause["kind"] = "fma";
    cause["first_difference"] = first_difference(evaluator_, evaluator_, fusion, *probe);
  }

  void blame_slip(Json& cause) {
    const std::vector<Slip> slips = find_slips(evaluator_, probes_);
    const bool is_complete = budget_ > 0;
    budget_ = kBudget;
    if (slips.empty()) {
      cause["last_store"] = first_difference(evaluator_, evaluator_, nullptr, probes_[0]);
      for (const ir::Stage* stage : evidence_.suspects())
        cause["suspects"].push_back(
            {{"stage", stage->name}, {"file", stage->where.file}, {"line", stage->where.line}});
      cause["search_complete"] = is_complete;
      return;
    }
    Json& first = cause["first_difference"] =
        first_difference(evaluator_, evaluator_, slips[0].hook, *slips[0].witness);
    if (first["stage"] == slips[0].stage->name)
      first.update(describe(*slips[0].stage, slips[0].node));
    constexpr std::size_t kMostSlips = 4;
    std::set<std::pair<std::string, unsigned>> lines;
    for (const Slip& slip : slips) {
      const ir::Location& where = slip.stage->location_of(slip.node);
      if (slip.exact != slips[0].exact || lines.size() == kMostSlips ||
          !lines.emplace(where.file, where.line).second)
        continue;
      Json& entry = cause["slips"].emplace_back(describe(*slip.stage, slip.node));
      entry["change"] = slip.change;
      entry["exact"] = slip.exact;
    }
  }

  std::span<const PassResult> steps_;
  Evidence evidence_;
  long budget_ = kBudget;
  Evaluator evaluator_;
  std::vector<Probe> probes_;
  bool other_is_result_ = false;
};

}  // namespace

Json find_cause(const ir::Program& lifted, std::span<const PassResult> steps,
                const validate::Snapshot& snapshot) {
  Json cause = {{"kind", "unknown"}};
  try {
    Inquiry(lifted, steps, snapshot).run(cause);
  } catch (const Evaluator::TooLarge&) {
    cause["search_complete"] = false;
  }
  return cause;
}

}  // namespace halogen::diagnosis
