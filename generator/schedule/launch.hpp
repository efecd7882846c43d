// One GPU kernel, as data. Each thread stands at one point, or marches along j or k. At each step
// it computes every stage once, as far ahead as that stage's readers need.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "generator/ir/program.hpp"
#include "generator/schedule/reach.hpp"
#include "halogen/cuda/tiling.hpp"

namespace halogen {

using Offsets = std::array<int, 3>;

/// An element of a field or result that a thread holds, at a fixed distance from where it stands.
struct Held {
  enum class Source : std::uint8_t {
    kMemory,
    kBeforeMarch,  ///< From memory, once, since it is the same at every step.
    kAhead,        ///< From memory, a step before it is used, to hide the latency.
    kStage,
    kLastStep,  ///< It is what `from` was a step ago.
    kShuffle,   ///< It is what `from` is in another thread of the warp.
    kShared,    ///< Or of the block.
  };

  ir::Expr base;  ///< The load at no offset.
  Offsets offsets;
  /// Where a thread must stand for the value to matter, as margins around its team's tile.
  Reach needed = kNoReach;
  Source source = Source::kMemory;
  int from = -1;           ///< In the launch's values.
  int first_use = -1;      ///< The step that reads or computes it first, if any does.
  bool is_shared = false;  ///< With a second step, or with another value.

  ir::Expr load() const;
};

/// One stage's share of a step.
struct Step {
  const ir::Stage* stage;
  const ir::Stage* body;  ///< With its masks.
  int lead = 0;           ///< Along the march.
  Reach needed{};
  std::vector<std::pair<ir::Expr, int>> loads;  ///< Each of the stage's own, with its value.
  std::vector<int> results;                     ///< The values that a producer's stores define.
  std::vector<int> exports;  ///< Those at the thread's own point, if later kernels read them.
};

struct Launch {
  rt::Tiling tiling;
  std::vector<Step> steps;  ///< In program order.
  std::vector<Held> values;
  /// What it stores covers several boxes. It runs over their hull, and so must check its reads.
  bool uneven = false;
  // Estimates.
  int registers = 0;
  double cost = 0;  ///< Time per point, in units of one addition.
};

/// For example "marches along j, with warp shuffles".
std::string describe(const Launch& launch);

}  // namespace halogen
