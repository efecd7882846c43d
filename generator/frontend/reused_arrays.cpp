#include "generator/frontend/reused_arrays.hpp"

#include <algorithm>

#include "generator/analysis/ranges.hpp"
#include "generator/analysis/region.hpp"
#include "generator/ir/build.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;
using Box = std::vector<ir::Bounds>;

/// The elements of one field that one iteration of a loop is sure to have written.
class Coverage {
 public:
  Coverage(const ir::Program& program, const LoopTree& tree, const std::string& field, int loop)
      : program_(program), tree_(tree), field_(field), depth_(tree.loops[loop].outer.size() + 1) {
    for (std::size_t n = 0; n < program.stages.size(); ++n) {
      if (std::ranges::contains(tree.nestings[n], loop)) members_.push_back(n);
    }
  }

  bool holds_every_read() const {
    return std::ranges::all_of(members_, [&](std::size_t reader) {
      return std::ranges::all_of(ir::loads(program_.stages[reader].roots()), [&](Expr load) {
        return load->name != field_ || (program_.stages[reader].is_nest() && holds(reader, load));
      });
    });
  }

 private:
  /// Nothing if it is not known, or moves with the loop itself or one around it.
  std::optional<Box> box_of(std::size_t stage, Expr access) const {
    if ((access->variation & ((1U << depth_) - 1)) != 0) return std::nullopt;
    std::vector<ir::Bounds> indices;
    for (const int loop : tree_.nestings[stage]) indices.push_back(tree_.loops[loop].header.bounds);
    Box box;
    for (const Expr subscript : access->operands) {
      const std::optional<ir::Bounds> range = range_of(subscript, indices);
      if (!range) return std::nullopt;
      box.push_back(*range);
    }
    return box;
  }

  /// Whether a store reaches every element of its box whenever the reader runs.
  bool is_certain(std::size_t stage, const ir::Store& store, std::size_t reader) const {
    if (store.target->name != field_) return false;
    std::set<std::int64_t> slots;
    for (const Expr subscript : store.target->operands) {
      const Expr base = ir::split_offset(subscript).base;
      if (!subscript->is_invariant() &&
          (base->op != ir::Op::kIndex || !slots.insert(base->bits).second))
        return false;
    }
    return slots.size() + depth_ == tree_.nestings[stage].size() &&
           store.condition->is_invariant() &&
           std::ranges::all_of(program_.stages[reader].stores, [&](const ir::Store& use) {
             return implies(use.condition, store.condition);
           });
  }

  /// In a sweep, what the store has left on the levels before need not have been there at its
  /// start.
  void drop_own_levels(Box& needed, std::size_t reader, Expr load, std::size_t writer,
                       Expr target) const {
    std::vector<std::size_t> differing;
    for (std::size_t n = 0; n < needed.size(); ++n) {
      if (load->operands[n] != target->operands[n]) differing.push_back(n);
    }
    const Nesting& nesting = tree_.nestings[writer];
    if (differing.size() != 1 || nesting != tree_.nestings[reader] ||
        target->operands[differing[0]]->is_invariant())
      return;
    const std::size_t n = differing[0];
    const ir::Loop& loop =
        tree_.loops[nesting[ir::split_offset(target->operands[n]).base->bits]].header;
    const std::int64_t ahead = ir::difference(target->operands[n], load->operands[n]).value_or(0);
    if (ahead > 0 && !loop.descending) needed[n].hi = ir::plus(needed[n].lo, ahead);
    if (ahead < 0 && loop.descending) needed[n].lo = ir::plus(needed[n].hi, ahead);
  }

  static void add(std::vector<Box>& boxes, const Box& box) {
    for (const Box& known : std::vector(boxes)) {
      for (std::size_t n = 0; n < box.size(); ++n) {
        Box joined = known;
        joined[n] = box[n];
        if (joined != box) continue;
        for (const auto& [low, high] : {std::pair(known[n], box[n]), {box[n], known[n]}}) {
          joined[n] = {low.lo, high.hi};
          if (ir::difference(low.hi, high.lo) >= 0 && boxes.size() < kMostBoxes)
            boxes.push_back(joined);
        }
      }
    }
    boxes.push_back(box);
  }

  bool holds(std::size_t reader, Expr load) const {
    const std::optional<Box> read = box_of(reader, load);
    if (!read) return false;
    Box needed = *read;
    std::vector<Box> written;
    const Nesting& own = tree_.nestings[reader];
    for (const std::size_t writer : members_) {
      const Nesting& theirs = tree_.nestings[writer];
      const auto shared =
          static_cast<std::size_t>(std::ranges::mismatch(own, theirs).in1 - own.begin());
      for (const ir::Store& store : program_.stages[writer].stores) {
        const std::optional<Box> box =
            is_certain(writer, store, reader) ? box_of(writer, store.target) : std::nullopt;
        if (!box) continue;
        if (writer < reader && shared == theirs.size() && store.target == load) return true;
        if (writer < reader && shared == depth_) add(written, *box);
        if (needed == *read) drop_own_levels(needed, reader, load, writer, store.target);
      }
    }
    return std::ranges::any_of(written, [&](const Box& box) { return encloses(box, needed); });
  }

  static constexpr std::size_t kMostBoxes = 64;

  const ir::Program& program_;
  const LoopTree& tree_;
  const std::string& field_;
  std::size_t depth_;
  std::vector<std::size_t> members_;
};

}  // namespace

std::set<std::string> reused_arrays(const ir::Program& program, const LoopTree& tree, int loop) {
  Nesting path = tree.loops[loop].outer;
  path.push_back(loop);
  std::set<std::string> fields;
  for (std::size_t n = 0; n < program.stages.size(); ++n) {
    if (!std::ranges::contains(tree.nestings[n], loop)) continue;
    for (const ir::Store& store : program.stages[n].stores) {
      const std::string& name = store.target->name;
      const ir::Field* field = program.field(name);
      const bool is_private =
          tree.scopes.contains(name) && tree.scopes.at(name).size() >= path.size();
      if (field != nullptr && field->role != ir::Field::Role::kParameter && !field->axes.empty() &&
          !is_private && !store.target->varies_along(static_cast<int>(path.size()) - 1))
        fields.insert(name);
    }
  }
  std::erase_if(fields, [&](const std::string& field) {
    // Any other reader must stand in a loop that fills it anew too.

    for (std::size_t n = 0; n < program.stages.size(); ++n) {
      const Nesting& nesting = tree.nestings[n];
      const auto [theirs, own] = std::ranges::mismatch(nesting, path);
      if (own == path.end() ||
          !std::ranges::contains(ir::loads(program.stages[n].roots()), field, &ir::Node::name))
        continue;
      const auto fills = std::find_if(theirs, nesting.end(), [&](int other) {
        return Coverage(program, tree, field, other).holds_every_read();
      });
      if (fills == nesting.end()) return true;
    }
    return !Coverage(program, tree, field, loop).holds_every_read();
  });
  return fields;
}

}  // namespace halogen::frontend
