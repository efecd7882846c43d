// Which elements a rank lacks, and where they come from. Each rank works this out for itself and
// for its neighbours from the same facts, so the two ends of a message agree without asking.
#pragma once

#include <utility>
#include <vector>

#include "halogen/kernel/moves.hpp"
#include "halogen/partition.hpp"

namespace halogen::rt {

/// Adds the points of `box` that are not in `hole`, as boxes with rows as long as can be.
inline void add_without(Box box, const Box& hole, std::vector<Box>& rest) {
  const Box common = intersection(box, hole);
  for (int axis = 2; axis >= 0 && !common.empty(); --axis) {
    const Range all = box[axis];
    for (const Range end : {Range{all.lo, common[axis].lo}, Range{common[axis].hi, all.hi}}) {
      box[axis] = end;
      if (!end.empty()) rest.push_back(box);
    }
    box[axis] = common[axis];
  }
  if (common.empty() && !box.empty()) rest.push_back(box);
}

/// One field on a rank and its neighbours, which are numbered as in Partition::neighbourhood.
class Ghosts {
 public:
  Ghosts(const Partition& partition, std::array<bool, 2> is_cut)
      : partition_(&partition), seats_(partition.neighbourhood()), is_cut_(is_cut) {
    valid_.resize(seats_.size());
  }

  /// Along an axis that the field lacks, one element serves all columns.
  Box columns_of(Box box) const {
    for (const std::size_t axis : {0U, 1U}) {
      if (!is_cut_[axis] && !box.empty()) box[static_cast<int>(axis)] = Partition::kEverywhere;
    }
    return box;
  }

  /// The elements for which a rank has the last word.
  Box owned(std::size_t rank) const { return columns_of(partition_->owned(seats_[rank])); }

  void forget() {
    for (std::vector<Box>& boxes : valid_) boxes.clear();
  }

  /// Whether `slab` can wait together with the others, which it cannot if it spoils their sources.
  bool can_defer(const Slab& slab) const {
    return std::all_of(deferred_.begin(), deferred_.end(), [&](const Slab& earlier) {
      return intersection(earlier.sources(), slab.box).empty();
    });
  }

  /// A copy to a boundary waits for the next exchange, so that one message can bring an element
  /// through any number of copies.
  void defer(const Slab& slab) {
    deferred_.push_back(slab);
    forget();
  }

  /// Calls `action(source, slab)` for what `rank` has to store so that `wanted` and all its own
  /// elements are up to date. Returns false if some of it belongs to no neighbour.
  template <class Action>
  bool plan(std::size_t rank, std::vector<Box> wanted, const Action& action) {
    for (const Slab& slab : deferred_) wanted.push_back(intersection(slab.box, owned(rank)));
    bool is_complete = true;
    for (const Box& box : wanted) {
      std::vector<Box> lacking = {box};
      for (const Box& known : valid_[rank]) {
        for (const Box& part : std::exchange(lacking, {})) add_without(part, known, lacking);
      }
      if (box.empty() || lacking.empty()) continue;
      valid_[rank].push_back(box);
      for (const Box& part : lacking) {
        trace({part, {}, {}}, deferred_.size(), false, [&](const Slab& slab, bool is_copy) {
          is_complete &= share_out(rank, slab, is_copy, action);
        });
      }
    }
    return is_complete;
  }

  /// After each rank's plan has been made.
  void settle() { deferred_.clear(); }

 private:
  /// Follows the elements back through the first `count` deferred copies.
  template <class Action>
  void trace(Slab slab, std::size_t count, bool is_copy, const Action& action) const {
    while (count > 0 && !slab.change.sets) {
      const Slab& copy = deferred_[--count];
      const Box copied = slab.leading_to(copy.box);
      if (copied.empty()) continue;
      std::vector<Box> others;
      add_without(slab.box, copied, others);
      for (const Box& other : others) {
        slab.box = other;
        trace(slab, count, is_copy, action);
      }
      slab.box = copied;
      for (int axis = 0; axis < 3; ++axis) {
        const Track& then = copy.from[axis];
        slab.from[axis] = {then.at(slab.from[axis].origin), then.step * slab.from[axis].step};
      }
      slab.change = {slab.change.negates != copy.change.negates,
                     slab.change.is_real || copy.change.is_real, copy.change.sets,
                     copy.change.bits};
      is_copy = true;
    }
    action(slab, is_copy);
  }

  template <class Action>
  bool share_out(std::size_t rank, const Slab& slab, bool is_copy, const Action& action) const {
    if (slab.change.sets) {
      action(rank, slab);
      return true;
    }
    long found = 0;
    for (std::size_t source = 0; source < seats_.size(); ++source) {
      if ((!is_cut_[0] && seats_[source][0] != seats_[rank][0]) ||
          (!is_cut_[1] && seats_[source][1] != seats_[rank][1]))
        continue;
      Slab part = slab;
      part.box = slab.leading_to(owned(source));
      found += part.box.size();
      if (!part.box.empty() && (is_copy || source != rank)) action(source, part);
    }
    return found == slab.box.size();
  }

  const Partition* partition_;
  std::vector<Seat> seats_;
  std::array<bool, 2> is_cut_;
  std::vector<Slab> deferred_;
  std::vector<std::vector<Box>>
      valid_;  ///< For each rank, what it has fetched since the last store.
};

}  // namespace halogen::rt
