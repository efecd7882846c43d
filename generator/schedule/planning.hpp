// What the GPU's scheduler tries out, many times over, on runs of a group's members.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "generator/schedule/schedule.hpp"

namespace halogen {

/// What planning needs to know of a member, worked out once.
struct Outline {
  struct Access {
    ir::Expr load;
    ir::Expr base;
    Offsets offsets;
  };

  Outline(const Member& member, const ir::Program& program);

  const ir::Stage* stage;
  const ir::Stage* body;  ///< With its masks.
  bool reads_masked_field = false;
  const ir::Stage* last_reader = nullptr;
  std::vector<Access> accesses;
  double arithmetic = 0;
  int registers = 0;  ///< The most that its intermediate values take at once.
};

/// Finds where each value comes from, and how far the threads overlap. The launch has no size of
/// block yet. Nothing if this march cannot bring a producer to its readers.
std::optional<Launch> plan_launch(std::span<const Outline> members, int march);

/// Chooses the size of block, and fills in the estimates. False if the launch would not fit in a
/// block's registers or shared memory, or its tiles would be mostly overlap.
bool size_launch(Launch& launch, std::span<const Outline> members);

}  // namespace halogen
