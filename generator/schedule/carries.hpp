// Values that a row's loop has computed already, one index earlier.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "generator/ir/program.hpp"

namespace halogen {

/// The call that stands for a value at i - 1. Its operand is that value at i, and its bits number
/// it.
constexpr std::string_view kCarried = "carried";

inline bool is_carried(ir::Expr node) {
  return node->op == ir::Op::kCall && node->name == kCarried;
}

struct Carries {
  ir::Stage stage;  ///< With such calls in it.
  /// What each call stands for, which the first vector of a row has to compute.
  std::vector<ir::Expr> values;
};

/// Nothing unless that saves a good part of the stage's work.
std::optional<Carries> find_carries(const ir::Stage& stage);

}  // namespace halogen
