#include "generator/analysis/subscripts.hpp"

#include <algorithm>
#include <array>

#include "generator/ir/build.hpp"

namespace halogen {

using ir::Expr;
using ir::Op;

namespace {

std::optional<Subscript> analyse(Expr subscript, std::uint32_t ignored) {
  const auto holds_still = [&](Expr value) { return (value->variation & ~ignored) == 0; };
  if (holds_still(subscript)) return Subscript{std::nullopt, subscript};
  if (subscript->op == Op::kIndex) return Subscript{subscript->bits, ir::integer(0)};
  if (subscript->op != Op::kAdd && subscript->op != Op::kSubtract) return std::nullopt;
  Expr moving = subscript->operands[0];
  Expr fixed = subscript->operands[1];
  if (subscript->op == Op::kAdd && holds_still(moving)) std::swap(moving, fixed);
  if (!holds_still(fixed)) return std::nullopt;
  std::optional<Subscript> result = analyse(moving, ignored);
  if (result) result->shift = ir::binary(subscript->op, result->shift, fixed);
  return result;
}

}  // namespace

std::optional<Subscript> analyse_subscript(Expr subscript) { return analyse(subscript, 0); }
std::optional<Subscript> analyse_within_nest(Expr subscript) {
  return analyse(subscript, ir::kCounters);
}

bool runs_along_row(Expr access) {
  const std::vector<Expr>& all = access->operands;
  return !all.empty() && all[0]->varies_along(0) && analyse_within_nest(all[0]) &&
         std::none_of(all.begin() + 1, all.end(), [](Expr subscript) {
           return subscript->varies_along(0) || (subscript->variation & ir::kMemory) != 0;
         });
}

std::optional<std::vector<int>> regular_offsets(Expr load, int rank) {
  if (std::ssize(load->operands) != rank) return std::nullopt;
  std::vector<int> offsets;
  for (int axis = 0; axis < rank; ++axis) {
    const auto offset = ir::difference(load->operands[axis], ir::index(axis));
    if (!offset) return std::nullopt;
    offsets.push_back(static_cast<int>(*offset));
  }
  return offsets;
}

bool may_share_ranks(const ir::Program& program, const ir::Stage& a, const ir::Stage& b) {
  const auto column_of = [&](const ir::Stage& nest) {
    const Expr target = nest.stores[0].target;
    std::array<Expr, 3> column{};
    for (std::size_t n = 0; n < target->operands.size(); ++n)
      column[program.field(target->name)->axes[n]] = target->operands[n];
    return std::pair(column[0], column[1]);
  };
  return program.partition.empty() || column_of(a) == column_of(b);
}

}  // namespace halogen
