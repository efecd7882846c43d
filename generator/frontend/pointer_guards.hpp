// The host file reads the members behind a pointer before the kernel runs, to pass them as scalars.
// The source may never follow that pointer, which then need not be valid:
//
//   out[i] *= config.use_ice ? config.ice->albedo : 0.1;
//
// So the host file follows it only under the invariant conditions that lead to the source's reads.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "generator/frontend/program_builder.hpp"
#include "generator/frontend/unit.hpp"

namespace halogen::frontend {

/// A pointer is known by its `Input::guard`, which lists the pointers that lead to it too.
class PointerGuards {
 public:
  explicit PointerGuards(std::vector<Input>& inputs) : inputs_(inputs) {}

  void note_access(const std::string& guard, const Reachability& reach, const ir::Location& where);
  /// Holds in each call in which the source accesses a member.
  ir::Expr get_condition(const std::string& guard) const;
  /// Fills in `Input::read_when`. Throws a Problem if data decides whether a member is followed.
  void finish();

 private:
  struct Pointee {
    std::vector<ir::Expr> conditions;  ///< Alternatives.
    std::string text;                  ///< Of all those, in C.
    std::vector<ir::Expr> certain_conditions;
    std::vector<std::pair<ir::Expr, ir::Location>> uncertain_conditions;
  };

  /// In C, or empty if the host file cannot evaluate it safely.
  std::string write_expression(ir::Expr value, int depth = 0) const;
  std::string write_condition(const Input& input) const;

  std::vector<Input>& inputs_;
  std::map<std::string, Pointee> pointees_;
  std::set<std::tuple<std::string, ir::Expr, bool>> noted_;
};

}  // namespace halogen::frontend
