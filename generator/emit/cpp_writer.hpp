#pragma once

#include <string>

#include "generator/ir/writer.hpp"

namespace halogen {

enum class Dialect : std::uint8_t {
  kScalar,
  kVector,  ///< The first index stands for several lanes.
  kDevice,  ///< Scalar, with every rounding pinned.
};

/// Expressions and statements in C++, for all targets.
class CppWriter : public ir::Writer {
 public:
  explicit CppWriter(Dialect dialect, std::vector<ir::Loop> axes = {}, bool vector_math = false)
      : Writer(std::move(axes)), dialect_(dialect), vector_math_(vector_math) {}

  std::string declaration(const Definition& definition) const;
  std::string statement(const ir::Store& store) const;
  std::string subscripts(ir::Expr access) const;
  /// Such as "u(i, j, k)", or "u.at(i, j, k)" with that `member`.
  std::string access(ir::Expr element, std::string_view member = "",
                     std::string_view first_arguments = "") const;
  /// Returns the declaration of the row that holds `element`, or nothing if it has one already.
  /// From then on its elements are reached through it.
  std::string declare_row(ir::Expr element, ir::Names& names);
  /// The further arguments of the next call that stands for a carried value.
  void add_carry(std::string arguments) { carries_.push_back(std::move(arguments)); }
  /// "{lo, hi}". An end may be an i64.
  std::string range(const ir::Bounds& bounds) const;

 private:
  std::string constant(ir::Expr value) const override;
  std::string load(ir::Expr value) const override;
  std::string index(int axis) const override;
  std::optional<std::string> function(ir::Expr value) const override;
  std::string arguments(ir::Expr value) const override;
  bool is_vector(ir::Expr value) const {
    return dialect_ == Dialect::kVector && value->varies_along(0);
  }

  std::string subscript(ir::Expr operand) const;

  llvm::DenseMap<ir::Expr, std::string> rows_;
  std::vector<std::string> carries_;
  Dialect dialect_;
  bool vector_math_;
};

}  // namespace halogen
