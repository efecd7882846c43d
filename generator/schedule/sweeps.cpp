#include "generator/schedule/sweeps.hpp"

#include <algorithm>
#include <utility>

#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

/// A longer window is no use in registers.
constexpr int kMaxSweepWindowDepth = 4;

struct Access {
  Expr element;
  bool is_store;
};

/// One nest, or one loop with all that is in it.
struct Block {
  std::vector<Member> members;
  std::shared_ptr<const Stage> as_loop;  ///< If it is a nest with one axis more than the columns.
  const ir::Loop* levels = nullptr;
  std::multimap<std::string, Access> accesses;
  int lag = 0;
};

Stage with_last_axis_as_loop(Stage nest, ir::Names& names) {
  ir::Loop& loop = nest.host_loops.emplace_back(nest.axes.back());
  loop.name = names.claim(loop.name + "_level");
  nest.axes.pop_back();
  std::vector<Expr> positions(nest.axes.size() + 1);
  positions.back() = ir::counter(loop.name);
  ir::Rewriter rewriter = ir::substitute_indices(positions);
  for (ir::Store& store : nest.stores) store.target = rewriter(store.target);
  return ir::rewrite(std::move(nest), rewriter);
}

/// How many levels further on `later` reaches an element than `earlier` does.
std::optional<int> distance(const Block& earlier, Expr a, const Block& later, Expr b) {
  for (std::size_t n = 0;
       earlier.levels != nullptr && later.levels != nullptr && n < a->operands.size(); ++n) {
    const auto first = ir::difference(a->operands[n], ir::counter(earlier.levels->name));
    const auto second = ir::difference(b->operands[n], ir::counter(later.levels->name));
    if (first && second) return static_cast<int>(*second - *first);
  }
  return std::nullopt;
}

class Merger {
 public:
  Merger(Group& group, ir::Names& names)
      : group_(group), names_(names), depth_(group.outer_loops.size()) {}

  void run() {
    const std::vector<Member> members = std::exchange(group_.members, {});
    ir::for_each_block(
        std::span(members), depth_,
        [](const Member& member) -> const auto& { return member.stage->host_loops; },
        [&](const Member& member) { add(block_of({&member, 1})); },
        [&](const ir::Loop&, std::span<const Member> inside) { add(block_of(inside)); });
    close();
    for (ColumnLocal& local : group_.locals) find_window(local);
  }

 private:
  Block block_of(std::span<const Member> members) {
    Block block{{members.begin(), members.end()}};
    const Stage* first = members[0].stage;
    const auto has_rank = [&](int extra) {
      return std::ranges::all_of(
          members, [&](const Member& m) { return m.stage->rank() == *group_.column_rank + extra; });
    };
    if (first->host_loops.size() == depth_ && has_rank(1)) {
      block.as_loop = std::make_shared<const Stage>(with_last_axis_as_loop(*first, names_));
      block.levels = &block.as_loop->host_loops.back();
    } else if (first->host_loops.size() > depth_ &&
               first->host_loops[depth_].repeats_while.empty() && has_rank(0)) {
      block.levels = &first->host_loops[depth_];
    }
    for (const Member& member : members) {
      const Stage& stage = block.as_loop ? *block.as_loop : *member.stage;
      for (const Expr load : ir::loads(stage.roots()))
        block.accesses.insert({load->name, {load, false}});
      for (const ir::Store& store : stage.stores)
        block.accesses.insert({store.target->name, {store.target, true}});
    }
    return block;
  }

  /// Calls `action` for each block of the open sweep, and each pair of accesses whose order
  /// matters.
  void for_each_dependence(const Block& later, auto action) const {
    for (const Block& earlier : open_) {
      for (const auto& [field, second] : later.accesses) {
        for (auto [first, end] = earlier.accesses.equal_range(field); first != end; ++first) {
          if (first->second.is_store || second.is_store)
            action(earlier, first->second.element, second.element);
        }
      }
    }
  }

  /// Only loops that run upwards are merged: a backward sweep needs all of the forward one.
  void add(Block block) {
    const bool rises = block.levels != nullptr && !block.levels->descending;
    bool is_free = true;
    bool can_join = rises;
    std::optional<int> lag;
    for_each_dependence(block, [&](const Block& earlier, Expr a, Expr b) {
      is_free = false;
      const std::optional<int> gap = distance(earlier, a, block, b);
      if (gap) lag = std::max(lag.value_or(earlier.lag + *gap), earlier.lag + *gap);
      can_join = can_join && gap;
    });
    if (!rises && is_free) return emit(block, 0);
    if (!can_join) close();
    if (!rises) return emit(block, 0);
    block.lag = can_join ? lag.value_or(0) : 0;
    open_.push_back(std::move(block));
  }

  void emit(Block& block, int sweep) {
    if (sweep > 0 && block.as_loop)
      block.members[0].stage = group_.own_stages.emplace_back(block.as_loop).get();
    for (Member& member : block.members) {
      member.sweep = sweep;
      member.lag = block.lag;
      group_.members.push_back(std::move(member));
    }
  }

  void close() {
    const bool has_loop =
        std::ranges::any_of(open_, [](const Block& block) { return block.as_loop == nullptr; });
    const int sweep = open_.size() > 1 || has_loop ? ++sweep_count_ : 0;
    for (Block& block : open_) emit(block, sweep);
    open_.clear();
  }

  void find_window(ColumnLocal& local) const {
    const std::vector<int>& axes = local.field->axes;
    const auto untied = std::ranges::find_if(axes, [&](int axis) {
      return !std::ranges::contains(local.ties, axis, &ColumnLocal::Tie::field_axis);
    });
    if (local.is_one_value || local.ties.size() + 1 != axes.size() || local.ties.empty() ||
        untied == axes.begin() || local.ties[0].column_axis != 0)
      return;
    const auto subscript = static_cast<int>(untied - axes.begin());
    std::set<int> sweeps;
    std::set<int> offsets;
    for (const Member& member : group_.members) {
      for (const Expr access : member.stage->accesses()) {
        if (access->name != local.field->name) continue;
        const std::optional<int> offset = level_offset(group_, member, access->operands[subscript]);
        if (!offset) return;
        sweeps.insert(member.sweep);
        offsets.insert(*offset);
      }
    }
    const int depth = *offsets.rbegin() - *offsets.begin() + 1;
    if (sweeps.size() == 1 && depth <= kMaxSweepWindowDepth)
      local.window = {*sweeps.begin(), subscript, depth, *offsets.rbegin()};
  }

  Group& group_;
  ir::Names& names_;
  std::size_t depth_;
  std::vector<Block> open_;
  int sweep_count_ = 0;
};

}  // namespace

std::optional<int> level_offset(const Group& group, const Member& member, Expr subscript) {
  if (member.sweep == 0) return std::nullopt;
  const auto offset = ir::difference(
      subscript, ir::counter(member.stage->host_loops[group.outer_loops.size()].name));
  return offset ? std::optional(static_cast<int>(*offset) - member.lag) : std::nullopt;
}

void merge_sweeps(Group& group, ir::Names& names) { Merger(group, names).run(); }

}  // namespace halogen
