// Finds the axes in the addresses of arrays that are reached through plain pointers.
//
// Any split of an address into strides times subscripts gives the right element. The analyses also
// need different subscripts to be different elements, which is checked at each call. So a poor
// guess here costs speed, and never a result.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "generator/frontend/program_builder.hpp"

namespace halogen::frontend {

/// A place in a raw array: the sum of its terms, in elements.
struct Address {
  struct Term {
    ir::Expr index;
    ir::Expr stride;  ///< Invariant. Null for 1; otherwise an array type gives it.
    bool operator==(const Term&) const = default;
  };

  std::size_t array;
  std::vector<Term> terms;
  bool operator==(const Address&) const = default;
};

/// A positive constant times invariant factors.
struct Stride {
  std::vector<ir::Expr> factors;  ///< In the order of their text.
  std::int64_t scale = 1;

  bool operator==(const Stride&) const = default;
  Stride times(ir::Expr factor) const;
  /// Whether `wider` has all of these factors.
  bool is_part_of(const Stride& wider) const;
  ir::Expr value() const;
};

/// What one run finds out about how an array is addressed. The next run goes by it.
struct Addressing {
  /// The strides that vary together in some access, innermost first. None is a subset of another.
  std::vector<std::vector<Stride>> layouts;
  /// Strides that types give, and whether any of their subscripts is not a constant.
  std::vector<std::pair<Stride, bool>> typed;
  /// For a stride, the scalars in the bounds of the loops that move along it.
  std::vector<std::pair<Stride, ir::Expr>> lengths;
  /// Those scalars, for the accesses that move along several strides.
  std::vector<ir::Expr> sides;
  bool written = false;

  bool operator==(const Addressing&) const = default;
};

struct RawArray {
  std::string name;
  ir::Type type;
  std::optional<Nesting> scope;  ///< Of a local array.
  bool scratch = false;
  /// From an `extent` pragma or a declaration: the first element, and one past the last.
  std::optional<ir::Bounds> extent;
  ir::Stage::Hint hint = ir::Stage::Hint::kNone;
};

class RawArrays {
 public:
  RawArrays(ProgramBuilder& builder, const std::map<std::string, Addressing>& known)
      : builder_(builder), known_(known) {}

  Address add(RawArray array);
  RawArray& operator[](const Address& address) { return arrays_[address.array]; }
  const Addressing& known(const Address& address) const;
  const std::map<std::string, Addressing>& found() const { return found_; }

  /// The load of the field that stands for this part of the array.
  ir::Expr element(const Address& address, bool writing, const ir::Location& where);
  /// Settles the roles of the fields. Throws a Problem if an array's parts cannot be told apart.
  void finish();

 private:
  struct View {
    std::size_t array;
    std::vector<Stride> axes;
    ir::Expr rest;                ///< What of the address no axis takes.
    std::vector<ir::Expr> bases;  ///< Taken off each subscript, so that it is index + constant.
    std::string field;
    ir::Location where;
  };

  std::vector<Stride> choose_axes(const Address& address, const std::vector<Stride>& moving) const;
  const View& view_for(const Address& address, const std::vector<Stride>& axes, ir::Expr rest,
                       const std::vector<ir::Expr>& subscripts, const ir::Location& where);

  ProgramBuilder& builder_;
  const std::map<std::string, Addressing>& known_;
  std::map<std::string, Addressing> found_;
  std::vector<RawArray> arrays_;
  std::vector<View> views_;
};

/// The address's distance from the array's start, as a long.
ir::Expr offset_of(const Address& address);

}  // namespace halogen::frontend
