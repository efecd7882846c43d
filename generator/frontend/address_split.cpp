#include "generator/frontend/address_split.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "generator/ir/build.hpp"
#include "generator/ir/text.hpp"

namespace halogen::frontend {

using ir::Expr;
using ir::Op;

Stride Stride::times(Expr factor) const {
  factor = ir::unconverted(factor);
  if (factor->op == Op::kMultiply) return times(factor->operands[0]).times(factor->operands[1]);
  Stride product = *this;
  if (factor->is_constant() && factor->bits > 0) {
    product.scale *= factor->bits;
  } else {
    product.factors.push_back(ir::unconverted(ir::Linear(factor).build(factor->type)));
    std::ranges::sort(product.factors, {}, [](Expr value) { return ir::print(value); });
  }
  return product;
}

bool Stride::is_part_of(const Stride& wider) const {
  return std::ranges::all_of(factors, [&](Expr factor) {
    return std::ranges::count(factors, factor) <= std::ranges::count(wider.factors, factor);
  });
}

Expr Stride::value() const {
  Expr product = ir::integer(scale, Type::kInt64);
  for (const Expr factor : factors)
    product = ir::binary(Op::kMultiply, product, ir::convert(factor, Type::kInt64));
  return product;
}

void sort_strides(std::vector<Stride>& strides) {
  std::ranges::stable_sort(strides, {},
                           [](const Stride& s) { return std::pair(s.factors.size(), s.scale); });
}

AddressSplit::AddressSplit(const Address& address, const ProgramBuilder& loops)
    : ranges_(loops.ranges()), steps_(loops.steps()) {
  for (const auto& [index, stride] : address.terms) {
    expand(index, 1, stride != nullptr ? Stride().times(stride) : Stride(), stride != nullptr);
    has_typed_rows_ = has_typed_rows_ || stride != nullptr;
  }
}

void AddressSplit::expand(Expr value, std::int64_t factor, const Stride& stride, bool typed) {
  const ir::Linear sum(value);
  if (sum.constant != 0) fixed_.push_back({nullptr, factor * sum.constant, stride, typed});
  for (const auto& [part, own] : sum.terms) {
    const std::int64_t total = factor * own;
    if (part->is_invariant()) {
      fixed_.push_back({part, total, stride, typed});
    } else if (part->op == Op::kMultiply &&
               (part->operands[0]->is_invariant() || part->operands[1]->is_invariant())) {
      const bool first = part->operands[0]->is_invariant();
      expand(part->operands[first ? 1 : 0], total, stride.times(part->operands[first ? 0 : 1]),
             false);
    } else {
      // A loop over every other row does not make the rows twice as long.
      const std::int64_t step = part->op == Op::kIndex ? std::gcd(steps_[part->bits], total) : 1;
      const std::int64_t kept = typed ? std::abs(total) : step;
      varying_.push_back({part,
                          total < 0 ? -kept : kept,
                          {stride.factors, stride.scale * std::abs(total) / kept},
                          typed});
    }
  }
}

std::vector<Stride> AddressSplit::moving() const {
  std::vector<Piece> pieces = varying_;
  // Between strides that are unrelated scalars, the inner loop's is the narrower.
  std::ranges::stable_sort(pieces, std::greater(),
                           [](const Piece& piece) { return piece.part->variation & ir::kIndices; });
  std::vector<Stride> strides;
  for (const Piece& piece : pieces) {
    if (!std::ranges::contains(strides, piece.stride)) strides.push_back(piece.stride);
  }
  sort_strides(strides);
  return strides;
}

std::vector<std::pair<Stride, Expr>> AddressSplit::lengths() const {
  std::vector<std::pair<Stride, Expr>> found;
  for (const Piece& piece : varying_) {
    for (int slot = 0; slot < std::ssize(ranges_); ++slot) {
      if (!piece.part->varies_along(slot)) continue;
      ir::Linear length(ranges_[slot].hi);
      length.add(ranges_[slot].lo, -1);
      for (const auto& [part, factor] : length.terms) found.emplace_back(piece.stride, part);
    }
  }
  return found;
}

/// Gives each invariant piece to an axis.
class AddressSplit::Placer {
 public:
  Placer(const AddressSplit& split, const std::vector<Stride>& axes,
         const std::vector<std::pair<Stride, Expr>>& lengths)
      : axes_(axes),
        all_lengths_(lengths),
        own_lengths_(split.lengths()),
        moving_(split.moving()),
        sums_(axes.size() + 1) {
    for (const Piece& piece : split.varying_) sum_of(piece.stride).add(piece.part, piece.factor);
    for (const Piece& piece : split.fixed_) {
      if (piece.typed) {
        deposit(piece.part, piece.factor, piece.stride, /*strictly=*/true);
      } else {
        place(piece.part, piece.factor, piece.stride);
      }
    }
    for (const Piece& piece : std::exchange(undecided_, {})) {
      if (promote(piece.part, piece.factor, piece.stride, /*only_whole=*/true))
        deposit(piece.part, -piece.factor, piece.stride, false);
    }
    if (!split.has_typed_rows_) carry_constants();
  }

  std::vector<ir::Linear> take() { return std::move(sums_); }

 private:
  ir::Linear& sum_of(const Stride& axis) {
    return sums_[std::ranges::find(axes_, axis) - axes_.begin()];
  }

  bool leads_to_an_axis(const Stride& stride, bool exactly) const {
    return std::ranges::any_of(axes_, [&](const Stride& axis) {
      return exactly ? axis.factors == stride.factors : stride.is_part_of(axis);
    });
  }

  void place_each(Expr value, std::int64_t factor, const Stride& stride) {
    const ir::Linear sum(value);
    place(nullptr, factor * sum.constant, stride);
    for (const auto& [part, own] : sum.terms) place(part, factor * own, stride);
  }

  void place(Expr part, std::int64_t factor, const Stride& stride) {
    if (part != nullptr && part->op == Op::kMultiply) {
      for (const bool exactly : {true, false}) {
        for (const int side : {1, 0}) {
          const Stride wider = stride.times(part->operands[side]);
          if (leads_to_an_axis(wider, exactly))
            return place_each(part->operands[1 - side], factor, wider);
        }
      }
      // The start of another block or tracer.
      return deposit(nullptr, factor, stride.times(part), /*strictly=*/true);
    }
    const bool is_undecided = part != nullptr && factor > 0 &&
                              std::ranges::contains(axes_, stride) &&
                              !std::ranges::contains(moving_, stride);
    if (is_undecided) undecided_.push_back({part, factor, stride, false});
    if (part == nullptr || is_undecided || !promote(part, factor, stride, false))
      deposit(part, factor, stride, false);
  }

  /// With rows of nx, `i + nx` is the next row, and `nx - 1` is the end of this one. So where no
  /// index moves along the row, only a whole row's length is taken for one.
  bool promote(Expr part, std::int64_t factor, const Stride& stride, bool only_whole) {
    const auto runs_along = [&](const auto& lengths) {
      return std::ranges::any_of(lengths, [&](const auto& length) {
        return length.first.factors == stride.factors && length.second == part;
      });
    };
    // As in the mirror image nx - 1 - i.
    const bool runs_backwards = std::ranges::any_of(sum_of(stride).terms, [](const auto& term) {
      return !term.first->is_invariant() && term.second < 0;
    });
    if (!only_whole && factor > 0 &&
        (runs_backwards || (runs_along(all_lengths_) && !runs_along(own_lengths_))))
      return false;
    for (const Stride& axis : axes_) {
      for (const Expr length : axis.factors) {
        const ir::Linear sum(length);
        const std::int64_t unit = sum.terms.empty() ? 0 : sum.factor_of(part) * axis.scale;
        if (unit == 0 || sum.terms[0].first != part ||
            stride.times(length).factors != axis.factors || factor * stride.scale % unit != 0)
          continue;
        const std::int64_t steps = factor * stride.scale / unit;
        ir::Linear rest = sum_of(stride);
        rest.add(length, -steps);
        if (only_whole &&
            (rest.constant < 0 ||
             std::ranges::any_of(rest.terms, [](const auto& term) { return term.second < 0; })))
          continue;
        sum_of(axis).constant += steps;
        const Stride inner{stride.factors, axis.scale};
        deposit(nullptr, -steps * sum.constant, inner, false);
        for (const auto& [other, own] : sum.terms | std::views::drop(1))
          deposit(other, -steps * own, inner, false);
        return true;
      }
    }
    return false;
  }

  void deposit(Expr part, std::int64_t factor, const Stride& stride, bool strictly) {
    const Expr value = part != nullptr ? part : ir::integer(1);
    const std::int64_t total = factor * stride.scale;
    for (const Stride& axis : axes_ | std::views::reverse) {
      // A constant starts on the narrowest axis, and is carried over later.
      const bool narrowest =
          std::ranges::find(axes_, stride.factors, &Stride::factors) - axes_.begin() ==
          &axis - axes_.data();
      if (axis.factors != stride.factors || total % axis.scale != 0) continue;
      if (strictly ? axis.scale == stride.scale : part != nullptr || narrowest)
        return sum_of(axis).add(value, total / axis.scale);
    }
    sums_.back().add(ir::binary(Op::kMultiply, ir::convert(value, Type::kInt64), stride.value()),
                     factor);
  }

  /// Between constant strides that no type gives: with rows of 100, 99 is one back in the next row
  /// if an index moves along the row, and otherwise the row's end.
  void carry_constants() {
    for (std::size_t n = 0; n + 1 < axes_.size(); ++n) {
      const Stride& inner = axes_[n];
      const Stride& outer = axes_[n + 1];
      if (inner.factors != outer.factors || outer.scale % inner.scale != 0) continue;
      const double ratio = static_cast<double>(outer.scale) / static_cast<double>(inner.scale);
      const double rows = static_cast<double>(sums_[n].constant) / ratio;
      const double whole =
          std::ranges::contains(moving_, inner) ? std::round(rows) : std::floor(rows);
      sums_[n].constant -= static_cast<std::int64_t>(whole * ratio);
      sums_[n + 1].constant += static_cast<std::int64_t>(whole);
    }
  }

  const std::vector<Stride>& axes_;
  const std::vector<std::pair<Stride, Expr>>& all_lengths_;
  std::vector<std::pair<Stride, Expr>> own_lengths_;
  std::vector<Stride> moving_;
  std::vector<ir::Linear> sums_;
  std::vector<Piece> undecided_;
};

std::vector<ir::Linear> AddressSplit::along(
    const std::vector<Stride>& axes, const std::vector<std::pair<Stride, Expr>>& lengths) const {
  return Placer(*this, axes, lengths).take();
}

}  // namespace halogen::frontend
