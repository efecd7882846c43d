#include "generator/schedule/twins.hpp"

#include <algorithm>

#include "generator/analysis/dependences.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

struct OrderedAccess {
  const Group* group;
  const Stage* stage;  ///< With the group's own loops as axes.
  Expr element;
  const ir::Store* store;  ///< Null for a load.
};

bool share_loop(const std::vector<ir::Loop>& a, const std::vector<ir::Loop>& b, std::size_t depth) {
  return a.size() > depth && b.size() > depth && a[depth] == b[depth];
}

class Order {
 public:
  explicit Order(const Schedule& schedule) {
    for (const Group& group : schedule.groups) {
      for (const Member& member : group.members) members_.emplace_back(&group, &member);
    }
    flat_.reserve(members_.size());
    for (const auto& [group, member] : members_) {
      const Stage& stage =
          flat_.emplace_back(ir::with_loops_as_axes(*member->stage, group->outer_loops.size()));
      for (const Expr load : ir::loads(stage.roots()))
        accesses_[load->name].push_back({group, &stage, load, nullptr});
      for (const ir::Store& store : stage.stores)
        accesses_[store.target->name].push_back({group, &stage, store.target, &store});
    }
  }

  bool allows(const std::string& output, const std::string& other, Flow flow) {
    return std::ranges::all_of(accesses_[output], [&](const OrderedAccess& write) {
      return write.store == nullptr ||
             std::ranges::all_of(accesses_[other], [&](const OrderedAccess& use) {
               if (use.group != write.group && flow == Flow::kBetweenGroups) return true;
               // A later round of a host loop reads what an earlier one stored.
               if (flow == Flow::kNone &&
                   share_loop(use.group->outer_loops, write.group->outer_loops, 0))
                 return false;
               return use.store == nullptr && comes_first(use, write);
             });
    });
  }

 private:
  bool take_turns(const OrderedAccess& a, const OrderedAccess& b) const {
    const Member& first = *members_[a.stage - flat_.data()].second;
    const Member& second = *members_[b.stage - flat_.data()].second;
    return (first.sweep > 0 && first.sweep == second.sweep) ||
           share_loop(first.stage->host_loops, second.stage->host_loops,
                      a.group->outer_loops.size());
  }

  bool comes_first(const OrderedAccess& read, const OrderedAccess& write) const {
    const Group& group = *write.group;
    if (read.stage > write.stage) return false;
    if (read.group != &group) return true;
    const auto apart_along = [&](int rank) {
      return std::ranges::all_of(ir::first_axes(rank), [&](int axis) {
        return are_apart(read.element, write.element, axis);
      });
    };
    if (read.stage != write.stage)
      return group.column_rank && !take_turns(read, write) && apart_along(*group.column_rank);
    // A compiler takes the two for different arrays, and keeps a load first only if the store needs
    // it.
    return apart_along(write.stage->rank()) &&
           std::ranges::contains(ir::loads(std::array{write.store->condition, write.store->value}),
                                 read.element);
  }

  std::vector<std::pair<const Group*, const Member*>> members_;
  std::vector<Stage> flat_;
  std::map<std::string, std::vector<OrderedAccess>> accesses_;
};

}  // namespace

ir::FieldPairs allowed_twins(const Schedule& schedule, ir::FieldPairs candidates, Flow flow) {
  if (candidates.empty()) return {};
  Order order(schedule);
  std::erase_if(candidates, [&](const auto& pair) {
    const auto& [a, b] = pair;
    return !order.allows(a, b, flow) || !order.allows(b, a, flow);
  });
  return candidates;
}

}  // namespace halogen
