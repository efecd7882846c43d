// C's integer types on top of the IR's i32 and i64, whose ordinary operations must not overflow.
//
// A value of a type below 64 bits is held as the number that it stands for, and an unsigned value
// of 64 bits as its bit pattern. There are two ways to keep that up:
//
//  - An index such as `n - 1 - i` stays a linear expression, which analyses can follow. That it
//  does
//    not wrap around is an assumption, checked at each call.
//  - Anything else, such as a hash or a value from memory, gets wrapping operations and masks.
#pragma once

#include "generator/frontend/program_builder.hpp"

namespace halogen::frontend {

struct IntegerType {
  int bits;
  bool is_signed;

  bool is_unsigned_long() const { return bits == 64 && !is_signed; }
  ir::Type get_representation() const {
    return bits + (is_signed ? 0 : 1) <= 32 ? ir::Type::kInt32 : ir::Type::kInt64;
  }
  bool operator==(const IntegerType&) const = default;
};

class IntegerArithmetic {
 public:
  /// Assumptions name the line that `where` has at the time.
  IntegerArithmetic(ProgramBuilder& builder, const ir::Location& where)
      : builder_(builder), where_(where) {}

  /// `left` has this type. So has `right`, unless `op` is a shift.
  ir::Expr apply(ir::Op op, ir::Expr left, ir::Expr right, IntegerType type);
  ir::Expr convert(ir::Expr value, IntegerType from, IntegerType to);
  ir::Expr convert_to_real(ir::Expr value, IntegerType from, ir::Type to);
  ir::Expr convert_from_real(ir::Expr value, IntegerType to);

  /// Adds the assumption that `value` lies in this range at every point. Returns false if its range
  /// is unknown, or is known to be wider.
  bool assume_within(ir::Expr value, std::int64_t least, std::int64_t most, std::string_view text);

 private:
  ir::Expr apply_unsigned_long(ir::Op op, ir::Expr left, ir::Expr right);
  /// Reduces `value` modulo the range of a type below 64 bits.
  ir::Expr wrap(ir::Expr value, IntegerType type);
  /// The sums and products of an unsigned long may overflow until they are passed through this.
  ir::Expr prevent_overflow(ir::Expr value, bool may_assume);
  bool assume_nonnegative(ir::Expr value);
  bool is_index(ir::Expr value, std::int64_t largest_constant) const;
  bool can_assume(ir::Expr value) const;
  void assume(ir::Expr condition, std::string_view text);

  ProgramBuilder& builder_;
  const ir::Location& where_;
};

}  // namespace halogen::frontend
