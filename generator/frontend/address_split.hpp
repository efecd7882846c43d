#pragma once

#include <span>
#include <vector>

#include "generator/frontend/raw_arrays.hpp"
#include "generator/ir/linear.hpp"

namespace halogen::frontend {

/// An address, multiplied out as far as its indices and data, but no further. What the source
/// multiplies by a stride stays with that stride.
class AddressSplit {
 public:
  AddressSplit(const Address& address, const ProgramBuilder& loops);

  /// The strides along which it varies, innermost first.
  std::vector<Stride> moving() const;
  /// Each of those with the scalars in the bounds of its indices.
  std::vector<std::pair<Stride, ir::Expr>> lengths() const;

  /// One subscript for each axis, and last what remains. `axes` include all that are moving, and
  /// `lengths` are those of every access to the array.
  std::vector<ir::Linear> along(const std::vector<Stride>& axes,
                                const std::vector<std::pair<Stride, ir::Expr>>& lengths) const;

 private:
  struct Piece {
    ir::Expr part;  ///< Null for 1.
    std::int64_t factor;
    Stride stride;
    bool typed;
  };
  class Placer;

  void expand(ir::Expr value, std::int64_t factor, const Stride& stride, bool typed);

  std::vector<ir::Bounds> ranges_;
  std::vector<std::int64_t> steps_;
  bool has_typed_rows_ = false;
  std::vector<Piece> fixed_;
  std::vector<Piece> varying_;  ///< Their factors are the steps of loops.
};

/// Puts narrower strides first, as far as their factors tell.
void sort_strides(std::vector<Stride>& strides);

}  // namespace halogen::frontend
