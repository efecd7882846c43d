#include "generator/schedule/time_loops.hpp"

#include <algorithm>
#include <ranges>

#include "generator/analysis/subscripts.hpp"
#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;

class Describer {
 public:
  Describer(const Schedule& schedule, std::span<const Group> groups)
      : program_(*schedule.program), groups_(groups), phases_(groups.size()) {
    for (const Group& group : groups) {
      for (const std::string& name : group.written()) {
        if (group.local(name) == nullptr)
          written_.try_emplace(name, static_cast<int>(written_.size()));
      }
    }
    // To store to one field of a buffer is to store to all.
    for (const Buffer& buffer : schedule.buffers) {
      std::optional<int> number;
      for (const ir::Field* field : buffer) {
        const auto found = written_.find(field->name);
        if (found != written_.end()) number = found->second = number.value_or(found->second);
      }
    }
  }

  std::optional<TimeLoop> run() {
    const auto widest = std::ranges::max_element(groups_, {}, &Group::rank);
    if (widest->column_rank || widest->rank() == 0 || moves_with_the_loop()) return std::nullopt;
    for (int axis = 0; axis < widest->rank(); ++axis)
      phases_[widest - groups_.begin()].places[axis].axis = axis;
    while (spread_axes()) {
    }
    TimeLoop loop;
    std::set<std::string> counted;
    for (std::size_t n = 0; n < groups_.size(); ++n) {
      describe(groups_[n], phases_[n]);
      for (const Member& member : groups_[n].members) {
        for (const Expr access : member.stage->accesses()) {
          if (program_.field(access->name) != nullptr &&
              std::ssize(access->operands) >= widest->rank() && counted.insert(access->name).second)
            loop.bytes += info(access->type).bytes;
        }
        for (int space = 0; space < 3; ++space) {
          if (const int axis = phases_[n].places[space].axis; axis >= 0)
            loop.recomputed[space] = std::max(loop.recomputed[space], span(member.extent, axis));
        }
      }
    }
    loop.phases = std::move(phases_);
    return loop;
  }

 private:
  /// Such a loop is a sweep, whose steps have few points in common.
  bool moves_with_the_loop() const {
    for (const Group& group : groups_) {
      for (const Member& member : group.members) {
        for (const ir::Store& store : member.stage->stores) {
          if (!group.column_rank && (store.target->variation & ir::kCounters) != 0) return true;
        }
      }
    }
    return false;
  }

  /// Nothing if it depends on more than one of the group's axes, or on data or a counter.
  static std::optional<Subscript> analyse(const Group& group, Expr subscript) {
    const std::optional<Subscript> result = analyse_subscript(subscript);
    return result && result->axis.value_or(-1) < group.rank() ? result : std::nullopt;
  }

  /// Gives the subscripts of fields the axes of the groups that use them, and the other way round.
  /// Any outcome is right, since the runtime finds the dependences from the subscripts themselves.
  bool spread_axes() {
    bool changed = false;
    for (std::size_t n = 0; n < groups_.size(); ++n) {
      auto& places = phases_[n].places;
      for (const Member& member : groups_[n].members) {
        for (const Expr access : member.stage->accesses()) {
          for (std::size_t at = 0; at < access->operands.size(); ++at) {
            const std::optional<Subscript> subscript = analyse(groups_[n], access->operands[at]);
            if (!subscript || !subscript->axis || !written_.contains(access->name)) continue;
            const auto place = std::ranges::find(places, *subscript->axis, &Place::axis);
            const auto known = space_axes_.find({access->name, at});
            if (place != places.end() && known == space_axes_.end()) {
              space_axes_[{access->name, at}] = static_cast<int>(place - places.begin());
              changed = true;
            } else if (place == places.end() && known != space_axes_.end() &&
                       places[known->second].axis < 0) {
              places[known->second].axis = *subscript->axis;
              changed = true;
            }
          }
        }
      }
    }
    return changed;
  }

  void describe(const Group& group, Phase& phase) const {
    for (const Member& member : std::views::reverse(group.members)) {
      for (const ir::Store& store : member.stage->stores)
        add(group, member, store.target, true, phase);
      for (const Expr load : ir::loads(member.stage->roots()))
        add(group, member, load, false, phase);
    }
  }

  void add(const Group& group, const Member& member, Expr access, bool writes, Phase& phase) const {
    if (!written_.contains(access->name)) return;
    Phase::Touch touch{written_.at(access->name), writes};
    for (std::size_t at = 0; at < access->operands.size(); ++at) {
      Phase::Touch::Along& along = touch.along.emplace_back();
      const std::optional<Subscript> subscript = analyse(group, access->operands[at]);
      if (!subscript) continue;
      along.axis = subscript->axis.value_or(-1);
      const auto [below, above] = along.axis < 0 ? std::pair(0, 0) : member.extent[along.axis];
      along.range = {ir::plus(subscript->shift, below), ir::plus(subscript->shift, above + 1)};
      const auto space = space_axes_.find({access->name, at});
      if (along.axis >= 0 || space == space_axes_.end()) continue;
      Place& place = phase.places[space->second];
      if (place.axis < 0 && place.position == nullptr) place.position = subscript->shift;
    }
    if (std::ranges::none_of(phase.touches,
                             [&](Phase::Touch& known) { return absorb(known, touch); }))
      phase.touches.push_back(std::move(touch));
  }

  /// Widens `known` to cover `touch`, if they differ only in constant offsets from the same axes.
  static bool absorb(Phase::Touch& known, const Phase::Touch& touch) {
    const auto is_near = [](const Phase::Touch::Along& a, const Phase::Touch::Along& b) {
      return a.axis == b.axis &&
             (a.range == b.range || (a.axis >= 0 && ir::difference(a.range->lo, b.range->lo)));
    };
    if (known.field != touch.field || known.writes != touch.writes ||
        !std::ranges::equal(known.along, touch.along, is_near))
      return false;
    for (std::size_t at = 0; at < touch.along.size(); ++at) {
      std::optional<ir::Bounds>& range = known.along[at].range;
      const std::optional<ir::Bounds>& other = touch.along[at].range;
      if (range) range = {ir::minimum(range->lo, other->lo), ir::maximum(range->hi, other->hi)};
    }
    return true;
  }

  const ir::Program& program_;
  std::span<const Group> groups_;
  std::vector<Phase> phases_;
  std::map<std::string, int> written_;                             ///< Each with a number.
  std::map<std::pair<std::string, std::size_t>, int> space_axes_;  ///< Of a field's subscript.
};

void search(const Schedule& schedule, std::span<const Group> groups, std::size_t depth,
            std::vector<TimeLoop>& found) {
  ir::for_each_block(
      groups, depth, [](const Group& group) -> const auto& { return group.outer_loops; },
      [](const Group&) {},
      [&](const ir::Loop&, std::span<const Group> inside) {
        if (std::ranges::any_of(
                inside, [&](const Group& group) { return group.outer_loops.size() > depth + 1; })) {
          search(schedule, inside, depth + 1, found);
        } else if (std::optional<TimeLoop> loop = Describer(schedule, inside).run()) {
          loop->first_group = inside.data() - schedule.groups.data();
          found.push_back(std::move(*loop));
        }
      });
}

}  // namespace

std::vector<TimeLoop> find_time_loops(const Schedule& schedule) {
  std::vector<TimeLoop> found;
  search(schedule, schedule.groups, 0, found);
  return found;
}

}  // namespace halogen
