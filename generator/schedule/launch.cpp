#include <algorithm>
#include <map>
#include <ranges>

#include "generator/analysis/cost.hpp"
#include "generator/analysis/load_masks.hpp"
#include "generator/analysis/subscripts.hpp"
#include "generator/ir/build.hpp"
#include "generator/schedule/planning.hpp"

namespace halogen {
namespace {

using ir::Expr;
using Source = Held::Source;

/// No window of a producer is deeper.
constexpr int kDeepestWindow = 32;

Expr shift(Expr value, const Offsets& offsets, int sign) {
  std::vector<Expr> moved;
  for (int axis = 0; axis < 3; ++axis)
    moved.push_back(ir::plus(ir::index(axis), sign * offsets[axis]));
  return ir::substitute_indices(moved)(value);
}

Reach moved(const Reach& reach, const Offsets& by) {
  return shifted(reach, {{{by[0], by[0]}, {by[1], by[1]}, {by[2], by[2]}}});
}

class Planner {
 public:
  Planner(std::span<const Outline> members, int march) : members_(members), march_(march) {
    launch_.tiling.march = march;
    launch_.steps.resize(members.size());
  }

  std::optional<Launch> plan() {
    for (int n = static_cast<int>(members_.size()) - 1; n >= 0; --n) {
      Step& step = launch_.steps[n];
      step.stage = members_[n].stage;
      step.body = members_[n].body;
      if (step.stage->is_producer() && !place_producer(n)) return std::nullopt;
      for (const auto& [load, base, offsets] : members_[n].accesses) {
        // A gather or a masked load is made where its operands are known.
        if (is_masked_load(load) ||
            std::ranges::any_of(load->operands, [](Expr s) { return !analyse_within_nest(s); }))
          continue;
        const int value = want(base, ahead(base, offsets, step.lead), step.needed);
        step.loads.emplace_back(load, value);
        use(value, n);
      }
    }
    if (march_ != 0) make_windows_of_fields();
    shape_tiles();
    // It would load at points where the stage does not run.
    if (launch_.uneven && std::ranges::any_of(members_, &Outline::reads_masked_field))
      return std::nullopt;
    return std::move(launch_);
  }

 private:
  Held& value(int number) { return launch_.values[number]; }

  Offsets ahead(Expr base, Offsets offsets, int steps) const {
    if (march_ != 0 && base->varies_along(march_)) offsets[march_] += steps;
    return offsets;
  }

  int want(Expr base, const Offsets& offsets, const Reach& needed) {
    const auto [entry, is_new] =
        numbers_[base].try_emplace(offsets, static_cast<int>(launch_.values.size()));
    if (is_new) launch_.values.push_back({base, offsets});
    widen(value(entry->second).needed, needed);
    return entry->second;
  }

  void use(int number, int step) {
    value(number).is_shared |= value(number).first_use >= 0;
    value(number).first_use = step;
  }

  /// Makes a value the copy of the one that lies `distance` nearer to where the thread stands.
  int take_from(int number, Source source, const Offsets& distance) {
    Offsets offsets = value(number).offsets;
    for (int axis = 0; axis < 3; ++axis) offsets[axis] -= distance[axis];
    const int from = want(value(number).base, offsets, moved(value(number).needed, distance));
    value(from).is_shared = true;
    value(number).source = source;
    return value(number).from = from;
  }

  int carry(int number) {
    return take_from(number, Source::kLastStep, ahead(value(number).base, {}, -1));
  }

  bool has_successor(int number, int steps) {
    const Held& held = value(number);
    return numbers_[held.base].contains(ahead(held.base, held.offsets, steps));
  }

  Offsets sideways(Offsets offsets) const {
    if (march_ != 0) offsets[march_] = 0;
    return offsets;
  }

  /// The values of each line come in the order of the march, so what they need is passed on.
  bool place_producer(int number) {
    Step& step = launch_.steps[number];
    const ir::Stage& stage = *step.stage;
    if (members_[number].last_reader > members_.back().stage) {
      for (const ir::Store& store : stage.stores) {
        step.exports.push_back(want(store.target, {}, {}));
        value(step.exports.back()).is_shared = true;
      }
    }
    int oldest = INT_MAX;
    step.lead = INT_MIN;
    for (const ir::Store& store : stage.stores) {
      for (const auto& [offsets, held] : numbers_[store.target]) {
        const int position = march_ != 0 ? offsets[march_] : 0;
        oldest = std::min(oldest, position);
        step.lead = std::max(step.lead, position);
        const Offsets distance = sideways(offsets);
        if (distance == Offsets{}) continue;
        if (distance[launch_.tiling.along()] != 0) return false;
        if (march_ != 0 && has_successor(held, 1)) {
          carry(held);
        } else {
          take_from(held,
                    distance[launch_.tiling.across()] != 0 ? Source::kShared : Source::kShuffle,
                    distance);
        }
      }
    }
    if (step.lead - oldest >= kDeepestWindow) return false;

    step.needed = kNoReach;
    for (const ir::Store& store : stage.stores) {
      const Offsets newest = ahead(store.target, {}, step.lead);
      for (const auto& [offsets, held] : numbers_[store.target]) {
        if (sideways(offsets) == Offsets{} && offsets != newest) carry(held);
      }
      Held& result = value(step.results.emplace_back(want(store.target, newest, kNoReach)));
      result.source = Source::kStage;
      result.first_use = number;
      widen(step.needed, result.needed);
    }
    return true;
  }

  bool is_written(const std::string& field) const {
    return std::ranges::any_of(
        members_, [&](const Outline& member) { return member.stage->store_to(field) != nullptr; });
  }

  void make_windows_of_fields() {
    // For each field, and for each plane unless the march crosses them: who reaches a row first.
    std::map<std::pair<Expr, int>, int> leaders;
    std::vector<Expr> bases;
    for (const Held& held : launch_.values) {
      if (!std::ranges::contains(bases, held.base)) bases.push_back(held.base);
    }
    for (const Expr base : bases) {
      if (is_written(base->name)) continue;
      for (const auto& [offsets, held] : numbers_[base]) {
        if (!base->varies_along(march_)) {
          value(held).source = Source::kBeforeMarch;
        } else if (has_successor(held, 1) || has_successor(held, 2)) {
          carry(held);
        } else if (base->varies_along(0)) {
          const auto rank = [&](const Offsets& at) {
            return std::tuple(at[march_], -std::abs(at[1]), -std::abs(at[0]));
          };
          int& leader = leaders.try_emplace({base, sideways(offsets)[2]}, held).first->second;
          if (rank(offsets) > rank(value(leader).offsets)) leader = held;
        }
      }
    }
    // By number, so that the output does not depend on addresses.
    std::vector<int> numbers;
    std::ranges::copy(std::views::values(leaders), std::back_inserter(numbers));
    std::ranges::sort(numbers);
    for (const int leader : numbers) value(carry(leader)).source = Source::kAhead;
  }

  void shape_tiles() {
    rt::Tiling& tiling = launch_.tiling;
    Reach overlap{};
    for (const Held& held : launch_.values) {
      widen(overlap, held.needed);
      if (held.source == Source::kShuffle) tiling.team = std::max(tiling.team, rt::Team::kWarp);
      if (held.source == Source::kShared) tiling.team = rt::Team::kBlock;
    }
    for (int axis = 0; axis < 3; ++axis)
      tiling.overlap[axis] = {overlap[axis].first, overlap[axis].second};

    const ir::Stage& last = *members_.back().stage;
    launch_.uneven = std::ranges::any_of(launch_.steps, [&](const Step& step) {
      if (step.stage == &last) return false;
      return step.stage->is_nest() ? last.is_producer() || box_of(*step.stage) != box_of(last)
                                   : !step.exports.empty();
    });
  }

  std::span<const Outline> members_;
  int march_;
  Launch launch_;
  /// Ordered maps, in which a value that is added ahead of an iterator is visited too.
  std::map<Expr, std::map<Offsets, int>> numbers_;
};

}  // namespace

Expr Held::load() const { return shift(base, offsets, 1); }

Outline::Outline(const Member& member, const ir::Program& program)
    : stage(member.stage), body(&member.get_body()) {
  for (const Reader& reader : member.readers) last_reader = std::max(last_reader, reader.stage);
  registers = count_registers(*body);
  for (const Expr node : ir::post_order(body->roots())) {
    if (node->op != ir::Op::kLoad) {
      arithmetic += kGpuCosts[0].of(node);
      continue;
    }
    const ir::Field* field = program.field(node->name);
    reads_masked_field = reads_masked_field || (field != nullptr && field->needs_masks);
    Offsets offsets{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto subscript =
          std::ranges::find_if(node->operands, [&](Expr s) { return s->varies_along(axis); });
      if (subscript != node->operands.end())
        offsets[axis] = static_cast<int>(ir::split_offset(*subscript).offset);
    }
    accesses.push_back({node, shift(node, offsets, -1), offsets});
  }
}

std::optional<Launch> plan_launch(std::span<const Outline> members, int march) {
  return Planner(members, march).plan();
}

std::string describe(const Launch& launch) {
  constexpr const char* kExchanges[] = {"", ", with warp shuffles", ", with shared tiles"};
  const int march = launch.tiling.march;
  return (march == 0 ? "one thread for each point"
                     : std::string("marches along ") + ir::kAxisNames[march]) +
         kExchanges[static_cast<int>(launch.tiling.team)];
}

}  // namespace halogen
