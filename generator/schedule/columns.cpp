#include "generator/schedule/columns.hpp"

#include <llvm/ADT/SetVector.h>

#include <algorithm>
#include <ranges>

#include "generator/analysis/dependences.hpp"
#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;
using Nests = std::span<const Stage* const>;

class Finder {
 public:
  Finder(const ir::Program& program, bool only_needed)
      : program_(program), only_needed_(only_needed) {}

  void search(Nests nests, std::size_t depth) {
    std::vector<Nests> blocks;
    const Stage* const* next = nests.data();
    ir::for_each_block(
        nests, depth, [](const Stage* nest) -> const auto& { return nest->host_loops; },
        [&](const Stage*) { blocks.emplace_back(next++, 1); },
        [&](const ir::Loop&, Nests inside) { next += blocks.emplace_back(inside).size(); });

    for (std::size_t n = 0, taken = 0; n < blocks.size(); ++n) {
      if (blocks[n][0]->host_loops.size() == depth) continue;
      const int rank = std::ranges::min(blocks[n], {}, &Stage::rank)->rank();
      // The front end has seen to it that a loop which ends on data is one of these.
      if (blocks[n][0]->host_loops[depth].repeats_while.empty() &&
          !is_run(blocks[n], depth, rank)) {
        search(blocks[n], depth + 1);
        taken = n + 1;
        continue;
      }
      const Stage* sweep = blocks[n][0];
      const auto joined = [&](std::size_t first, std::size_t last) {
        return Nests(blocks[first].data(), blocks[last].data() + blocks[last].size());
      };
      // What neighbours share then stays in the cache, or in one thread.
      const auto joins = [&](std::size_t first, std::size_t last, std::size_t added) {
        return (!program_.keeps_order || rank == 0) && is_run(joined(first, last), depth, rank) &&
               !narrows(blocks[added], rank) && !is_foreign(*blocks[added][0], *sweep, rank);
      };
      std::size_t first = n;
      while (first > taken && joins(first - 1, n, first - 1)) --first;
      while (n + 1 < blocks.size() && joins(first, n + 1, n + 1)) ++n;
      runs_.push_back({joined(first, n), depth, rank});
      taken = n + 1;
    }
  }

  std::vector<ColumnRun> take() { return std::move(runs_); }

 private:
  /// Whether columns of this rank would leave much of a block's parallelism unused.
  static bool narrows(Nests block, int rank) {
    return std::ranges::any_of(block, [&](const Stage* nest) { return nest->rank() > rank + 1; });
  }

  /// The axis of the caller's fields along which an index runs, or -1 if the nest does not show it.
  int axis_of(const Stage& nest, int index) const {
    const std::vector<Expr> accesses = nest.accesses();
    for (const Expr access : std::views::reverse(accesses)) {
      const ir::Field* field = program_.field(access->name);
      if (field == nullptr || (field->role == ir::Field::Role::kLocal && field->bounds.empty()))
        continue;
      for (std::size_t n = 0; n < field->axes.size(); ++n) {
        if (access->operands[n]->varies_along(index)) return field->axes[n];
      }
    }
    return -1;
  }

  /// Whether its columns stand another way than those of `sweep`, as on a boundary at the side. Raw
  /// arrays of different ranks number their axes differently, so there only a boundary counts.
  bool is_foreign(const Stage& nest, const Stage& sweep, int rank) const {
    if (sides_of(program_, nest).empty() &&
        std::ranges::any_of(program_.fields,
                            [](const ir::Field& field) { return field.placement.has_value(); }))
      return false;
    return std::ranges::any_of(ir::first_axes(rank), [&](int index) {
      const int own = axis_of(nest, index);
      const int other = axis_of(sweep, index);
      return own >= 0 && other >= 0 && own != other;
    });
  }

  bool is_run(Nests nests, std::size_t depth, int rank) const {
    if (only_needed_ && rank > 0) return false;
    std::vector<Stage> flat;
    for (const Stage* nest : nests) {
      if (nest->rank() < rank || (rank == 0 && nest->rank() > 0)) return false;
      // A GPU thread has one flag for a loop that ends on data.
      if (nest->rank() > rank && std::ranges::any_of(nest->host_loops, [](const ir::Loop& loop) {
            return !loop.repeats_while.empty();
          }))
        return false;
      for (const Expr load : ir::loads(nest->roots())) {
        if (program_.field(load->name) == nullptr) return false;
      }
      flat.push_back(ir::with_loops_as_axes(*nest, depth));
    }
    return std::ranges::none_of(
        ir::first_axes(rank), [&](int axis) { return carried_dependence(flat, axis).has_value(); });
  }

  const ir::Program& program_;
  bool only_needed_;
  std::vector<ColumnRun> runs_;
};

}  // namespace

std::vector<ColumnRun> find_column_runs(const ir::Program& program, Nests nests, bool only_needed) {
  Finder finder(program, only_needed);
  finder.search(nests, 0);
  return finder.take();
}

std::vector<ColumnLocal> find_column_locals(const ir::Program& program, const ColumnRun& run) {
  std::map<std::string, llvm::SetVector<Expr>> accesses;
  std::set<std::string> used_outside;
  for (const Stage& stage : program.stages) {
    const bool inside = std::ranges::contains(run.nests, &stage);
    for (const Expr access : stage.accesses()) {
      if (inside) accesses[access->name].insert(access);
      if (!inside) used_outside.insert(access->name);
    }
  }
  std::vector<ColumnLocal> locals;
  for (const ir::Field& field : program.fields) {
    const bool is_fresh = field.role == ir::Field::Role::kLocal
                              ? field.depth >= static_cast<int>(run.depth)
                              : field.role == ir::Field::Role::kScratch && run.depth == 0;
    if (!is_fresh || !accesses.contains(field.name) || used_outside.contains(field.name)) continue;
    const llvm::SetVector<Expr>& all = accesses.at(field.name);
    ColumnLocal local{&field, {}, all.size() == 1};
    for (std::size_t n = 0; n < field.axes.size(); ++n) {
      const Expr subscript = all[0]->operands[n];
      const auto [base, shift] = ir::split_offset(subscript);
      if (base != nullptr && base->op == ir::Op::kIndex && base->bits < run.rank &&
          std::ranges::all_of(all, [&](Expr access) { return access->operands[n] == subscript; })) {
        local.ties.push_back(
            {field.axes[n], static_cast<int>(base->bits), static_cast<int>(shift)});
      } else {
        local.is_one_value = local.is_one_value && subscript->is_invariant();
      }
    }
    std::set<int> axes;
    for (const ColumnLocal::Tie& tie : local.ties) axes.insert(tie.column_axis);
    if (std::ssize(axes) == run.rank) locals.push_back(std::move(local));
  }
  return locals;
}

}  // namespace halogen
