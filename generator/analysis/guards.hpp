// Where the source evaluates each part of a stage, as far as indices and scalars decide that.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <vector>

#include "generator/analysis/region.hpp"
#include "generator/ir/program.hpp"

namespace halogen {

struct Constraint {
  enum class Kind : std::uint8_t {
    kHolds,    ///< The invariant condition `value` is true.
    kAtLeast,  ///< index(axis) >= value
    kBelow,    ///< index(axis) < value
  };

  Kind kind;
  int axis;
  ir::Expr value;

  bool operator==(const Constraint&) const = default;
};

/// All of these constraints hold.
using Case = std::vector<Constraint>;
/// One of these cases holds.
using Cases = std::vector<Case>;

/// The cases in which the source reaches each load and each store's target. A condition on data,
/// or one that is not a comparison of an index with an invariant, is undecided.
class Guards {
 public:
  enum class Bound : std::uint8_t {
    kUpper,  ///< An undecided condition goes both ways.
    kLower,  ///< It goes neither way.
  };

  /// The cases are right on `points`, where the stage is needed, and need not be elsewhere.
  Guards(const ir::Stage& stage, const Region& points, Bound bound);

  const Cases& of_load(ir::Expr load) const { return reached_.at(load); }
  Cases of_store(const ir::Store& store) { return cases(store.condition, true); }

 private:
  Cases cases(ir::Expr condition, bool outcome);
  void reach(ir::Expr node, const Cases& where);
  bool always_holds(const Constraint& constraint) const;

  const Region& points_;
  Bound bound_;
  llvm::DenseMap<ir::Expr, Cases> reached_;
  llvm::DenseMap<ir::Expr, Cases> known_[2];
};

}  // namespace halogen
