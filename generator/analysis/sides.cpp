#include "generator/analysis/sides.hpp"

#include <algorithm>

#include "generator/analysis/dependences.hpp"
#include "generator/analysis/region.hpp"
#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;

/// Where along `subscript` the access stands, if its other subscripts are the nest's indices.
Expr plane_of(Expr access, std::size_t subscript, int rank) {
  std::vector<Expr> across = access->operands;
  across.erase(across.begin() + static_cast<std::ptrdiff_t>(subscript));
  const Expr position = access->operands[subscript];
  return position->is_invariant() && across == ir::indices(rank) ? position : nullptr;
}

std::optional<Side> side_of(const ir::Program& program, const ir::Stage& nest,
                            const ir::Store& store) {
  const std::vector<Expr>& subscripts = store.target->operands;
  const auto fixed = std::ranges::find_if(subscripts, &ir::Node::is_invariant);
  if (fixed == subscripts.end() || !store.condition->is_true()) return std::nullopt;
  Side side{&nest, program.field(store.target->name),
            static_cast<std::size_t>(fixed - subscripts.begin())};
  // A single number is a variable, and no boundary.
  const bool has_box = !side.field->placement &&
                       (side.field->role != ir::Field::Role::kLocal || !side.field->bounds.empty());
  side.to.origin = plane_of(store.target, side.subscript, nest.rank());
  if (side.to.origin == nullptr || (nest.rank() == 0 && !has_box)) return std::nullopt;
  if (store.value->is_invariant()) {
    side.value = store.value;
    return side;
  }
  side.negates = store.value->op == ir::Op::kNegate;
  const Expr source = side.negates ? store.value->operands[0] : store.value;
  if (source->op != ir::Op::kLoad || source->name != store.target->name) return std::nullopt;
  side.from.origin = plane_of(source, side.subscript, nest.rank());
  return side.from.origin != nullptr ? std::optional(side) : std::nullopt;
}

/// The step with which `track` would go on to `next`.
std::optional<int> step_to(const Side::Track& track, int count, Expr next) {
  const auto gap = ir::difference(next, track.origin);
  if (count == 1 && gap && std::abs(*gap) <= 1) return static_cast<int>(*gap);
  return gap == count * track.step ? std::optional(track.step) : std::nullopt;
}

}  // namespace

bool Side::is_near(const Side& other) const {
  return field->axes == other.field->axes && subscript == other.subscript &&
         ir::difference(to.origin, other.to.origin);
}

std::vector<Side> sides_of(const ir::Program& program, const ir::Stage& nest) {
  if (nest.is_producer() || ir::is_sequential(nest)) return {};
  std::vector<Side> sides;
  for (const ir::Store& store : nest.stores) {
    const std::optional<Side> side = side_of(program, nest, store);
    if (!side || (!sides.empty() && (side->field->axes != sides[0].field->axes ||
                                     side->subscript != sides[0].subscript)))
      return {};
    // A nest's loads come before all of its stores.
    for (const Expr load : ir::loads({&store.value, 1})) {
      if (std::any_of(nest.stores.data(), &store,
                      [&](const ir::Store& earlier) { return may_coincide(earlier.target, load); }))
        return {};
    }
    sides.push_back(*side);
  }
  return sides;
}

void append(std::vector<Side>& sides, const Side& plane) {
  if (!sides.empty()) {
    Side& last = sides.back();
    const bool is_alike = last.field == plane.field && last.is_near(plane) &&
                          last.negates == plane.negates && last.value == plane.value &&
                          box_of(*last.nest) == box_of(*plane.nest);
    const int to = is_alike ? step_to(last.to, last.count, plane.to.origin).value_or(0) : 0;
    const std::optional<int> from =
        to == 0 || plane.value != nullptr ? 1 : step_to(last.from, last.count, plane.from.origin);
    if (to != 0 && from) {
      last.to.step = to;
      last.from.step = *from;
      ++last.count;
      return;
    }
  }
  sides.push_back(plane);
}

}  // namespace halogen
