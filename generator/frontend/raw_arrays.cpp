#include "generator/frontend/raw_arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "generator/analysis/ranges.hpp"
#include "generator/frontend/address_split.hpp"
#include "generator/frontend/refusal.hpp"
#include "generator/ir/build.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;
using ir::Op;
using ir::Type;

constexpr std::size_t kMaxArrayRank = 3;

bool includes(const std::vector<Stride>& wide, const std::vector<Stride>& narrow) {
  return std::ranges::all_of(narrow,
                             [&](const Stride& s) { return std::ranges::contains(wide, s); });
}

void note(Addressing& addressing, const Address& address, const AddressSplit& split) {
  const std::vector<Stride> moving = split.moving();
  auto& layouts = addressing.layouts;
  if (std::ranges::none_of(layouts, [&](const auto& layout) { return includes(layout, moving); })) {
    std::erase_if(layouts, [&](const auto& layout) { return includes(moving, layout); });
    layouts.push_back(moving);
  }
  for (const auto& [index, size] : address.terms) {
    if (size == nullptr) continue;
    const Stride stride = Stride().times(size);
    auto typed = std::ranges::find(addressing.typed, stride, &std::pair<Stride, bool>::first);
    if (typed == addressing.typed.end()) typed = addressing.typed.insert(typed, {stride, false});
    typed->second = typed->second || !index->is_constant();
  }
  for (const auto& length : split.lengths()) {
    if (moving.size() > 1 && !std::ranges::contains(addressing.sides, length.second))
      addressing.sides.push_back(length.second);
    if (!std::ranges::contains(addressing.lengths, length)) addressing.lengths.push_back(length);
  }
}

/// Whether a loop over the first row has a length that no side of the grid has, as `nx * ny`.
bool runs_through_rows(const AddressSplit& split, const std::vector<ir::Linear>& sums,
                       const Addressing& known) {
  const auto lengths = split.lengths();
  const auto is_zero = [](const ir::Linear& sum) { return sum.terms.empty() && sum.constant == 0; };
  return split.moving() == std::vector{Stride()} && known.typed.empty() && !known.sides.empty() &&
         !lengths.empty() && std::all_of(sums.begin() + 1, sums.end(), is_zero) &&
         std::ranges::none_of(lengths, [&](const auto& length) {
           return length.second->op == Op::kSelect ||
                  std::ranges::contains(known.sides, length.second);
         });
}

/// The invariant terms of a subscript that moves, less its constant.
Expr symbolic_shift(Expr subscript) {
  ir::Linear shift(subscript);
  std::erase_if(shift.terms, [](const auto& term) { return !term.first->is_invariant(); });
  shift.constant = 0;
  return subscript->is_invariant() ? ir::integer(0) : shift.build(Type::kInt32);
}

}  // namespace

Expr offset_of(const Address& address) {
  Expr sum = ir::zero(Type::kInt64);
  for (const auto& [index, stride] : address.terms) {
    const Expr wide = ir::convert(index, Type::kInt64);
    sum = ir::binary(Op::kAdd, sum,
                     stride != nullptr ? ir::binary(Op::kMultiply, wide, stride) : wide);
  }
  return sum;
}

Address RawArrays::add(RawArray array) {
  arrays_.push_back(std::move(array));
  return {arrays_.size() - 1, {}};
}

const Addressing& RawArrays::known(const Address& address) const {
  static const Addressing kNothing;
  const auto found = known_.find(arrays_[address.array].name);
  return found == known_.end() ? kNothing : found->second;
}

std::vector<Stride> RawArrays::choose_axes(const Address& address,
                                           const std::vector<Stride>& moving) const {
  const Addressing& addressing = known(address);
  // The edges and faces of an array that is written are each used alone, but belong to one grid.
  std::vector<Stride> axes;
  for (const std::vector<Stride>& layout : addressing.layouts) {
    std::ranges::copy_if(layout, std::back_inserter(axes),
                         [&](const Stride& s) { return !includes(axes, {s}); });
  }
  sort_strides(axes);
  const auto is_inside = [](const Stride& a, const Stride& b) {
    return a.scale == 1 && a.factors != b.factors && a.is_part_of(b);
  };
  const bool is_grid = addressing.written && axes.size() <= kMaxArrayRank &&
                       std::ranges::adjacent_find(axes, std::not_fn(is_inside)) == axes.end();
  if (!is_grid || !includes(axes, moving)) {
    const auto layout = std::ranges::find_if(addressing.layouts,
                                             [&](const auto& l) { return includes(l, moving); });
    axes = layout != addressing.layouts.end() ? *layout : moving;
  }
  const auto offer = [&](const Stride& stride) {
    if (axes.size() < kMaxArrayRank && !std::ranges::contains(axes, stride)) axes.push_back(stride);
  };
  // The components of a local array become arrays of their own.
  for (const auto& [stride, varies] : addressing.typed) {
    if (varies) offer(stride);
  }
  offer(Stride());
  for (const auto& [stride, varies] : addressing.typed) {
    if (!arrays_[address.array].scope) offer(stride);
  }
  sort_strides(axes);
  return axes;
}

const RawArrays::View& RawArrays::view_for(const Address& address, const std::vector<Stride>& axes,
                                           Expr rest, const std::vector<Expr>& subscripts,
                                           const ir::Location& where) {
  const RawArray& array = arrays_[address.array];
  bool is_first = true;
  for (const View& view : views_) {
    if (view.array == address.array && view.axes == axes && view.rest == rest) return view;
    is_first = is_first && view.array != address.array;
  }
  View view{
      address.array, axes, rest, {}, is_first ? array.name : builder_.claim(array.name + "_part"),
      where};
  ir::Placement placement{array.name, rest, {}};
  for (std::size_t n = 0; n < axes.size(); ++n) {
    view.bases.push_back(symbolic_shift(subscripts[n]));
    placement.strides.push_back(axes[n].value());
    placement.offset = ir::binary(
        Op::kAdd, placement.offset,
        ir::binary(Op::kMultiply, ir::convert(view.bases[n], Type::kInt64), placement.strides[n]));
  }
  ir::Field field{.name = view.field,
                  .type = array.type,
                  .axes = ir::first_axes(axes.size()),
                  .placement = placement};
  if (array.scope) {
    builder_.add_local(std::move(field), *array.scope);
  } else {
    builder_.program().fields.push_back(std::move(field));
  }
  return views_.emplace_back(std::move(view));
}

Expr RawArrays::element(const Address& address, bool writing, const ir::Location& where) {
  const RawArray& array = arrays_[address.array];
  const AddressSplit split(address, builder_);
  note(found_[array.name], address, split);
  found_[array.name].written |= writing;
  const std::vector<Stride> moving = split.moving();
  if (moving.size() > kMaxArrayRank) {
    refuse(where, "outer-loop",
           fmt::format("'{}' is used along more than {} axes at once", array.name, kMaxArrayRank),
           "annotate the block inside the outer loop");
  }
  std::vector<Stride> axes = choose_axes(address, moving);
  std::vector<ir::Linear> sums = split.along(axes, known(address).lengths);
  if (runs_through_rows(split, sums, known(address)))
    sums = split.along(axes = moving, known(address).lengths);
  std::vector<Expr> subscripts;
  for (std::size_t n = 0; n < axes.size(); ++n) subscripts.push_back(sums[n].build(Type::kInt32));
  const View& view = view_for(address, axes, sums.back().build(Type::kInt64), subscripts, where);

  for (std::size_t n = 0; n < axes.size(); ++n) {
    // Only a whole address can be held within an extent.
    if (axes.size() == 1 && array.extent && view.rest->is_constant() && axes[0] == Stride() &&
        !range_of(subscripts[0], builder_.ranges())) {
      const auto end = [&](Expr value, int step) {
        return ir::plus(ir::convert(value, Type::kInt32), step - view.rest->bits);
      };
      subscripts[0] = ir::maximum(end(array.extent->lo, 0),
                                  ir::minimum(subscripts[0], end(array.extent->hi, -1)));
    }
    ir::Linear subscript(subscripts[n]);
    subscript.add(view.bases[n], -1);
    subscripts[n] = subscript.build(Type::kInt32);
  }
  return ir::load(view.field, array.type, subscripts);
}

void RawArrays::finish() {
  for (const View& view : views_) {
    const RawArray& array = arrays_[view.array];
    const View& first = *std::ranges::find(views_, view.array, &View::array);
    const Addressing& addressing = found_.at(array.name);
    if (addressing.written && view.axes != first.axes) {
      refuse(view.where, "layout",
             fmt::format("'{}' is written, and is used with two layouts", array.name),
             "give each layout an array of its own");
    }
    // Without memory of the caller's there is no check at run time that the parts are apart.
    const bool is_component =
        std::ranges::any_of(
            addressing.typed,
            [&](const auto& typed) { return !std::ranges::contains(view.axes, typed.first); }) &&
        std::ranges::none_of(addressing.typed,
                             [&](const auto& typed) {
                               return typed.second &&
                                      !std::ranges::contains(view.axes, typed.first);
                             }) &&
        std::ranges::contains(view.axes, Stride());
    if (array.scope && &view != &first && !is_component) {
      refuse(view.where, "layout",
             fmt::format("the parts of '{}' cannot be told apart", array.name),
             "give each part an array of its own");
    }
    ir::Field& field = *std::ranges::find(builder_.program().fields, view.field, &ir::Field::name);
    if (array.scratch && !array.scope && std::ranges::count(views_, view.array, &View::array) == 1)
      field.role = ir::Field::Role::kScratch;
    builder_.hint(field.name, array.hint);
    if (array.extent && !array.scope) field.placement->extent = array.extent;
    // A type's rows never overlap.
    if (array.scope && std::ranges::all_of(view.axes, [&](const Stride& axis) {
          return axis == Stride() ||
                 std::ranges::count(addressing.typed, axis, &std::pair<Stride, bool>::first) > 0;
        })) {
      field.placement.reset();
    }
  }
}

}  // namespace halogen::frontend
