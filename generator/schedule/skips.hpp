// Arms of conditions that a CPU's loop jumps over, where no lane of a vector takes them.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <vector>

#include "generator/ir/program.hpp"

namespace halogen {

struct Skips {
  struct Arm {
    ir::Expr test;  ///< Where it is false, nothing in the arm matters.
    double cost;
    std::optional<double> share;  ///< Of the vectors that take it, if a profile says.
  };

  std::vector<Arm> arms;
  /// The body in order, with the arm that each part belongs to. An arm has several parts if
  /// something outside it comes between them.
  std::vector<std::optional<std::size_t>> parts;
  llvm::DenseMap<ir::Expr, std::size_t> part_of{0};  ///< For each value, and each test.
  std::vector<std::optional<std::size_t>> arm_of_store;
};

/// Empty unless some arm is worth its test. With `least_cost`, each arm that costs as much is.
Skips find_skips(const ir::Stage& stage, std::optional<int> least_cost = {});

}  // namespace halogen
