// Nests that only fill planes of a field from others of its planes, as boundary conditions do. The
// runtime makes these copies, so they cost no code, and several ranks can make them together.
#pragma once

#include <vector>

#include "generator/ir/program.hpp"

namespace halogen {

/// As rt::Side.
struct Side {
  struct Track {
    ir::Expr origin = nullptr;
    int step = 1;
  };

  const ir::Stage* nest;
  const ir::Field* field;
  std::size_t subscript;  ///< That says which plane it is.
  int count = 1;
  Track to;
  Track from;
  bool negates = false;
  ir::Expr value = nullptr;  ///< If the planes are set to an invariant, and are no copies.

  /// Whether both lie across the same axis, a constant distance apart.
  bool is_near(const Side& other) const;
};

/// One for each store, if running those in turn is all that the nest does. Otherwise none.
std::vector<Side> sides_of(const ir::Program& program, const ir::Stage& nest);

/// Adds a plane, as a part of the last side if it continues that.
void append(std::vector<Side>& sides, const Side& plane);

}  // namespace halogen
