#include "generator/frontend/fission.hpp"

#include <algorithm>

#include "generator/analysis/dependences.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;
using ir::Stage;
using Stages = std::span<const Stage>;

class LoopSplitter {
 public:
  LoopSplitter(const ir::Program& program, LoopTree& tree) : stages_(program.stages), tree_(tree) {}

  void run() {
    for (std::size_t first = 0, end = 0; first < stages_.size(); first = end) {
      end = end_of(first, 0);
      if (end - first < 2 || !tree_.loops[tree_.nestings[first][0]].header.repeats_while.empty())
        continue;
      const std::size_t cut = end_of_serial_start(first, end);
      if (cut > first && cut < end && can_split(between(first, cut), between(cut, end)))
        split(first, cut);
    }
  }

 private:
  Stages between(std::size_t first, std::size_t end) const {
    return stages_.subspan(first, end - first);
  }

  /// Past the last stage in the loop that has this depth around `first`, if there is one.
  std::size_t end_of(std::size_t first, std::size_t slot) const {
    const Nesting& own = tree_.nestings[first];
    std::size_t end = first + 1;
    while (own.size() > slot && end < stages_.size() && tree_.nestings[end].size() > slot &&
           tree_.nestings[end][slot] == own[slot])
      ++end;
    return end;
  }

  static bool is_sequential(Stages stages, int slot) {
    return carried_dependence(stages, slot, ir::kIndices >> slot << slot).has_value();
  }

  /// Past the last of the first inner loops, as long as those are flat and sequential.
  std::size_t end_of_serial_start(std::size_t first, std::size_t end) const {
    std::size_t cut = first;
    for (std::size_t n = first; n < end; n = end_of(n, 1)) {
      if (tree_.nestings[n].size() == 1) continue;
      const std::size_t last = end_of(n, 1);
      if (!is_sequential(between(n, last), 1) ||
          std::any_of(&tree_.nestings[n], &tree_.nestings[last - 1] + 1,
                      [](const Nesting& nesting) { return nesting.size() > 2; }))
        break;
      cut = last;
    }
    return cut;
  }

  /// Each iteration of the start must be on its own: against the other iterations, and the rest's.
  bool can_split(Stages start, Stages rest) {
    if (is_sequential(start, 0) || !is_sequential(rest, 0) ||
        std::any_of(start.data(), rest.data() + rest.size(), std::mem_fn(&Stage::is_producer)))
      return false;
    ir::FieldPairs distinct;
    const auto are_independent = [&](Stages writers, Stages users) {
      for (const Stage& writer : writers) {
        for (const Stage& user : users) {
          for (const ir::Store& store : writer.stores) {
            for (const Expr access : user.accesses()) {
              if (!are_apart(store.target, access, 0))
                distinct.emplace(store.target->name, access->name);
            }
          }
        }
      }
      return std::ranges::none_of(distinct,
                                  [](const auto& pair) { return pair.first == pair.second; });
    };
    const auto has_own_array = [&](const Stage& stage) {
      return std::ranges::any_of(stage.accesses(), [&](Expr access) {
        return tree_.scopes.contains(access->name) && !tree_.scopes.at(access->name).empty();
      });
    };
    if (std::ranges::any_of(start, has_own_array) || !are_independent(start, rest) ||
        !are_independent(rest, start))
      return false;
    tree_.distinct.merge(distinct);
    return true;
  }

  void split(std::size_t first, std::size_t cut) {
    const auto own = static_cast<int>(tree_.loops.size());
    tree_.loops.push_back(tree_.loops[tree_.nestings[first][0]]);
    for (std::size_t n = first; n < cut; ++n) {
      Nesting& nesting = tree_.nestings[n];
      nesting[0] = own;
      if (nesting.size() > 1) tree_.loops[nesting[1]].outer[0] = own;
    }
  }

  Stages stages_;
  LoopTree& tree_;
};

}  // namespace

void split_loops(const ir::Program& program, LoopTree& tree) { LoopSplitter(program, tree).run(); }

}  // namespace halogen::frontend
