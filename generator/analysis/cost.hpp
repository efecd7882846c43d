#pragma once

#include <cstddef>
#include <limits>

#include "generator/ir/program.hpp"

namespace halogen {

/// Time per point, in units of one addition.
struct CostModel {
  double division;
  double library_call;
  double load;
  double shifted_load;  ///< At an offset along i, where a vector straddles two cache lines.
  double store;         ///< Of one result of a stage that is kept.
  double plane;         ///< Added to each store and load of a stage that is read on several levels.
  double exchange;      ///< Added to each read of a kept stage at an offset along i.
  double stage;         ///< The overhead of keeping a stage at all.
  bool is_cpu;  ///< Its loops run along rows, so values that are constant along i come free.
  /// Past this many operations, a stage takes in no more that is read at several points.
  std::size_t largest_stage = std::numeric_limits<std::size_t>::max();
  int registers = std::numeric_limits<int>::max();  ///< That one nest may have.

  double of(ir::Expr node) const;
};

/// Kept rows live in the first-level cache, so keeping a stage is cheap. Planes live in the second.
inline constexpr CostModel kCpuCosts{12, 150, 1, 2, 4, 4, 0, 12, true};

/// What keeping a stage costs a GPU depends on the kernel that it ends up in. So these suppose one
/// kind of kernel each, and the schedule's estimate chooses among the results.
inline constexpr CostModel kGpuCosts[] = {
    {10, 40, 4, 4, 200, 0, 0, 100, false, 600, 130},  // Kept stages go through device memory.
    {10, 40, 2, 4, 2, 60, 60, 3, false, 600, 130},    // They stay in each thread's registers.
    {10, 40, 2, 4, 2, 60, 1, 3, false, 600, 130},     // Warps shuffle them.
    {10, 40, 2, 4, 2, 0, 1, 3, false, 600, 130},      // Blocks share them.
};
/// For the baseline that inlines everything, short of a size that no compiler would finish.
inline constexpr CostModel kInlineAll{10, 40, 4, 4, 1e9, 0, 0, 0, false, 10'000};

/// The most 32-bit words that values from memory take at once, when computed in source order.
int count_registers(const ir::Stage& stage);

/// Operations per point, with both arms of each condition.
struct Work {
  long flops = 0;  ///< Additions, subtractions and multiplications of reals.
  long divisions = 0;
  long calls = 0;
};

Work count_work(const ir::Program& program);

}  // namespace halogen
