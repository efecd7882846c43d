#include "generator/schedule/distribution.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "generator/analysis/ranges.hpp"
#include "generator/analysis/subscripts.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/linear.hpp"
#include "generator/ir/problem.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

constexpr int kCutAxes[] = {0, 1};

Offsets2d no_offsets() {
  const Span zero{ir::integer(0), ir::integer(0)};
  return {zero, zero};
}

Span hull(const Span& a, const Span& b) {
  return {ir::minimum(a.lowest, b.lowest), ir::maximum(a.highest, b.highest)};
}

/// Keeps the arms of a star apart, so that its corners are not sent.
void add_need(std::vector<Need>& needs, Need need) {
  for (auto known = needs.begin(); known != needs.end(); ++known) {
    const Offsets2d both = {hull(known->reach[0], need.reach[0]),
                            hull(known->reach[1], need.reach[1])};
    const bool adds_no_corner = both == known->reach || both == need.reach ||
                                known->reach[0] == need.reach[0] ||
                                known->reach[1] == need.reach[1];
    if (known->field != need.field || !adds_no_corner) continue;
    need.reach = both;
    needs.erase(known);
    return add_need(needs, std::move(need));
  }
  needs.push_back(std::move(need));
}

class Distributor {
 public:
  explicit Distributor(Schedule& schedule) : schedule_(schedule), program_(*schedule.program) {
    for (const ir::Field& field : program_.fields) {
      // The axes of a variable, or of a raw temporary, are learnt from the first store to it.
      if (field.role == ir::Field::Role::kLocal && field.bounds.empty()) continue;
      Cut& cut = schedule_.cuts[field.name] = {.reach = no_offsets()};
      for (const int axis : kCutAxes)
        cut.along[axis] = !field.placement && std::ranges::contains(field.axes, axis);
    }
  }

  void run() {
    for (std::size_t n = 0; n < schedule_.groups.size(); ++n) {
      Group& group = schedule_.groups[n];
      for (const Side& side : group.sides)
        schedule_.cuts.try_emplace(side.field->name, Cut{.reach = no_offsets()});
      if (!group.sides.empty()) continue;
      accesses_ = accesses_of(group);
      for (const int axis : kCutAxes) group.places[axis] = place_along(group, axis);
      for (const Access& access : accesses_) {
        if (access.is_store) check_store(group, access);
      }
      for (const Access& access : accesses_) {
        if (!access.is_store && group.local(access.element->name) == nullptr)
          add_read(group, n, access);
      }
      join_earlier_exchanges(n);
    }
  }

 private:
  struct Access {
    const Member* member;
    Expr element;  ///< With loops as further axes.
    bool is_store;
  };

  /// The stores come first.
  std::vector<Access> accesses_of(const Group& group) const {
    std::vector<Access> accesses;
    for (const Member& member : group.members) {
      const Stage flat = ir::with_loops_as_axes(*member.stage);
      for (const ir::Store& store : flat.stores) accesses.push_back({&member, store.target, true});
      for (const Expr load : ir::loads(flat.roots())) accesses.push_back({&member, load, false});
    }
    std::erase_if(accesses, [&](const Access& a) { return !program_.field(a.element->name); });
    std::ranges::stable_partition(accesses, &Access::is_store);
    return accesses;
  }

  /// Null unless the field is known to be cut along the axis.
  Expr subscript_along(Expr element, int axis) const {
    const auto cut = schedule_.cuts.find(element->name);
    if (cut == schedule_.cuts.end() || !cut->second.along[axis]) return nullptr;
    const std::vector<int>& axes = program_.field(element->name)->axes;
    return element->operands[std::ranges::find(axes, axis) - axes.begin()];
  }

  static Expr own_subscript(const Place& place) {
    return place.axis >= 0 ? ir::index(place.axis) : place.position;
  }

  [[noreturn]] static void refuse(const Access& access, const std::string& cause,
                                  const std::string& way_out) {
    throw Problem(Problem::Severity::kError, "distribution",
                  access.member->stage->location_of(access.element),
                  "ranks cannot share this work, because " + cause, way_out);
  }

  Place place_along(const Group& group, int axis) const {
    for (const Access& access : accesses_) {
      const Expr subscript = subscript_along(access.element, axis);
      const auto parts = subscript != nullptr ? analyse_subscript(subscript) : std::nullopt;
      if (subscript == nullptr || (!parts && !access.is_store)) continue;
      if (parts && !parts->axis) return {.position = subscript};
      if (parts && *parts->axis < group.rank()) return {*parts->axis};
      refuse(access,
             fmt::format("along {}, {}", ir::kAxisNames[axis],
                         parts ? "its loop runs in order" : "its stores scatter"),
             "sweep along k only, and take sums and extremes with halogen::totals, outside the "
             "function");
    }
    return {};
  }

  void check_store(const Group& group, const Access& access) {
    const ir::Field& field = *program_.field(access.element->name);
    const auto [cut, is_new] = schedule_.cuts.try_emplace(field.name, Cut{.reach = no_offsets()});
    for (const int axis : kCutAxes) {
      const Expr own = own_subscript(group.places[axis]);
      if (is_new && axis < std::ssize(field.axes) && field.axes[axis] == axis)
        cut->second.along[axis] = access.element->operands[axis] == own;
      const Expr subscript = subscript_along(access.element, axis);
      if (subscript == own) continue;
      if (group.local(field.name) != nullptr) {
        cut->second.along[axis] = false;
      } else if (subscript == nullptr) {
        refuse(access,
               fmt::format("it writes '{}', which is not divided along {}", field.name,
                           ir::kAxisNames[axis]),
               "write to a Field or Array with that axis, and take sums and extremes with "
               "halogen::totals, outside the function");
      } else {
        refuse(access, fmt::format("it writes '{}' in another column than its own", field.name),
               "store at the loop's own indices, and give each boundary a loop of its own");
      }
    }
  }

  /// How far from the group's own column it reads.
  Span offsets_along(const Group& group, const Access& access, int axis) const {
    const Expr subscript = subscript_along(access.element, axis);
    const Place& place = group.places[axis];
    const Region& points = schedule_.footprints.stages.at(access.member->stage->name);
    if (subscript == nullptr || points.empty()) return no_offsets()[axis];
    std::optional<ir::Bounds> range;
    if (const Expr own = own_subscript(place)) {
      ir::Linear offset(subscript);
      const bool follows =
          place.axis >= 0 ? offset.factor_of(own) == 1 : ir::difference(subscript, own).has_value();
      offset.add(own, -1);
      if (follows) range = range_of(offset.build(Type::kInt32), points.hull().bounds);
    }
    if (!range)
      refuse(access,
             fmt::format("it reads '{}' at no bounded distance along {}", access.element->name,
                         ir::kAxisNames[axis]),
             "read at an offset from the loop's index, and make boundaries with fill_halo");
    const auto [below, above] =
        place.axis >= 0 ? access.member->extent[place.axis] : std::pair(0, 0);
    return hull(no_offsets()[axis], {ir::plus(range->lo, below), ir::plus(range->hi, above - 1)});
  }

  void add_read(Group& group, std::size_t number, const Access& access) {
    const std::string& name = access.element->name;
    if (program_.field(name)->placement && program_.field(name)->role != ir::Field::Role::kLocal)
      return;
    Need need{name, number};
    Cut& cut = schedule_.cuts.try_emplace(name, Cut{.reach = no_offsets()}).first->second;
    for (const int axis : kCutAxes) {
      need.reach[axis] = offsets_along(group, access, axis);
      cut.reach[axis] = hull(cut.reach[axis], need.reach[axis]);
    }
    add_need(group.needs, std::move(need));
  }

  /// A halo that is ready by then travels with the messages of an earlier group.
  void join_earlier_exchanges(std::size_t number) {
    std::vector<Group>& groups = schedule_.groups;
    for (const Need& need : groups[number].needs) {
      Group* earliest = nullptr;
      for (std::size_t n = number; need.has_halo() && n-- > 0;) {
        if (groups[n].outer_loops != groups[number].outer_loops ||
            groups[n].written().contains(need.field))
          break;
        if (std::ranges::any_of(groups[n].needs, &Need::has_halo)) earliest = &groups[n];
      }
      if (earliest != nullptr) earliest->needs.push_back(need);
    }
  }

  Schedule& schedule_;
  const ir::Program& program_;
  std::vector<Access> accesses_;  ///< Of the current group.
};

}  // namespace

bool Need::has_halo() const { return reach != no_offsets(); }

void distribute(Schedule& schedule) {
  Distributor(schedule).run();
  // A call may compute only a part of its outputs.
  schedule.overwritten.clear();
}

}  // namespace halogen
