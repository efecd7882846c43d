// The parameter that lets a stencil run on several ranks, or in parts.
#pragma once

#include <vector>

#include "halogen/partition.hpp"

namespace halogen {

/// All the points of a model. A function that takes one is written as if one process had them all.
struct Domain {
  Domain() = default;
  Domain(Box box) : whole(box) {}
  explicit Domain(rt::Partition& cut) : whole(cut.whole), partition(reinterpret_cast<long>(&cut)) {}

  /// Only generated code knows how to compute a part of it, so elsewhere that is an error.
  Box box() const {
    if (partition != 0) {
      rt::partition_at(partition)->abort(
          "a function runs as written, so it cannot compute only a part of its Domain; it needs "
          "'#pragma halogen stencil', and has to be lifted whole");
    }
    return whole;
  }
  operator Box() const { return box(); }

  // For generated code.
  Box whole{0, 0, 0};
  long partition = 0;
};

/// For a model that exchanges halos itself. It calls a function with each of these in turn.
class Parts {
 public:
  explicit Parts(Box box)
      : none_(box, Part::kNone), interior_(box, Part::kInterior), boundary_(box, Part::kBoundary) {}

  /// The call computes nothing, and leaves the widths in `halos`.
  Domain probe() { return Domain(none_); }
  const std::vector<HaloWidths>& halos() const { return none_.halos; }
  /// The columns that need no halo.
  Domain interior() { return Domain(interior_); }
  /// All the others.
  Domain boundary() { return Domain(boundary_); }

 private:
  using Part = rt::Partition::Part;

  rt::Partition none_;
  rt::Partition interior_;
  rt::Partition boundary_;
};

}  // namespace halogen
