#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <string>
#include <vector>

#include "generator/ir/names.hpp"
#include "generator/ir/program.hpp"

namespace halogen::ir {

/// Writes expressions with C++'s operators and precedence. It is the one expression printer: IR
/// text and each target differ only in the hooks below.
class Writer {
 public:
  struct Definition {
    Expr value;
    std::string name;
    std::string text;
  };

  explicit Writer(std::vector<Loop> axes = {}) : axes_(std::move(axes)) {}
  virtual ~Writer() = default;

  /// Names the values under `roots` that are shared, labelled, long, or `needed`, and returns
  /// their definitions in order. From then on `write` uses the names.
  std::vector<Definition> define(std::span<const Expr> roots, std::span<const Label> labels,
                                 Names& names, llvm::function_ref<bool(Expr)> needed = nullptr);

  /// From now on, `value` is this variable.
  void bind(Expr value, std::string name) { names_[value] = std::move(name); }

  std::string write(Expr value) const { return write(value, 0); }
  std::string write(std::span<const Expr> values) const;

 protected:
  virtual std::string constant(Expr value) const = 0;
  virtual std::string load(Expr value) const = 0;
  virtual std::string index(int axis) const { return axes_.at(axis).name; }
  /// The function that does this operation, if no operator does.
  virtual std::optional<std::string> function(Expr value) const = 0;

  virtual std::string arguments(Expr value) const { return write(value->operands); }

  /// The shortest digits that read back as this finite real, with a point or an exponent.
  static std::string digits(Expr value);
  std::string write(Expr value, int context) const;

 private:
  std::string binary(Expr value) const;

  std::vector<Loop> axes_;
  llvm::DenseMap<Expr, std::string> names_;
};

}  // namespace halogen::ir
