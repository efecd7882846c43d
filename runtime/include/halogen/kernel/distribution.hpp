// What a kernel with a Domain includes. Each rank runs the points that it owns, and before each
// group fetches what that reads from the others.
#pragma once

#include <cstring>
#include <exception>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "halogen/kernel/checks.hpp"
#include "halogen/kernel/exchange.hpp"

namespace halogen::rt {

constexpr int kAtPosition = -1;
constexpr int kOnEachRank = -2;

/// Where a group of stages stands along i and j.
struct Footing {
  struct Place {
    int axis;  ///< Its own that it follows, or one of the above.
    int position = 0;
  };

  Box points;
  Place places[2];

  /// The columns of the domain that it computes.
  Box columns() const {
    Box box{Partition::kEverywhere, Partition::kEverywhere, Partition::kEverywhere};
    for (const int n : {0, 1}) {
      const auto [axis, position] = places[n];
      if (axis >= 0) box[n] = points[axis];
      if (axis == kAtPosition) box[n] = {position, position + 1};
    }
    return box_if(!points.empty(), box);
  }

  /// Its points in these columns.
  Box within(const Box& wanted) const {
    const Box common = intersection(columns(), wanted);
    Box box = points;
    for (const int n : {0, 1}) {
      if (places[n].axis >= 0) box[places[n].axis] = common[n];
    }
    return box_if(!common.empty(), box);
  }
};

/// That a group reads a field at these offsets from its columns.
struct Need {
  const Use* field;
  const Footing* footing;
  Reach i;
  Reach j;
};

/// One call. Without a partition it only passes the work through.
template <class Memory>
class Distribution {
 public:
  Distribution(long partition, const char* function)
      : partition_(partition_at(partition)), function_(function) {
    if (partition_ == nullptr) return;
    if (monitor != nullptr)
      fail(
          "neither validate --run nor HALOGEN_AS_WRITTEN works on a part of a Domain; use one "
          "rank");
    if (partition_->part == Part::kAll) ranks = partition_;
  }
  ~Distribution() {
    if (partition_ == nullptr) return;
    if (ranks != nullptr && std::uncaught_exceptions() > exceptions_)
      fail("an exception has stopped it, perhaps for lack of memory");
    ranks = nullptr;
  }
  Distribution(const Distribution&) = delete;
  Distribution& operator=(const Distribution&) = delete;

  bool is_split() const { return partition_ != nullptr; }

  /// Returns what this rank does with a field, given what all do. The reaches are its widest.
  Use own(Use use, std::array<bool, 2> is_cut, Reach i = {}, Reach j = {}) {
    if (partition_ == nullptr) return use;
    std::size_t ghosts = 0;
    // Twins are one array, so a store through one name outdates the other's halo too.
    while (ghosts < fields_.size() && !is_one_array(fields_[ghosts].whole, use)) ++ghosts;
    fields_.push_back({use, {i, j}, ghosts, Ghosts(*partition_, is_cut)});
    const Box owned = fields_.back().own_ghosts.owned(0);
    const auto clip = [](const Box& a, const Box& b) {
      return box_if(!intersection(a, b).empty(), intersection(a, b));
    };
    use.read = clip(use.read, reach(owned, i, j));
    use.written = clip(use.written, owned);
    return use;
  }

  /// After `own` for each field. Returns false if the call is to compute nothing.
  bool begin() {
    if (partition_ == nullptr) return true;
    if (partition_->part == Part::kAll) {
      for (const Tracked& field : fields_) check_width(field);
      return true;
    }
    partition_->halos.clear();
    interior_ = partition_->whole;
    interior_.k = Partition::kEverywhere;
    for (const Tracked& field : fields_) add_halo(field);
    return partition_->part != Part::kNone;
  }

  /// Calls `body` on disjoint parts of this rank's points. `needs` may name later groups too, so
  /// that they share this exchange.
  template <class Body>
  void run(const Footing& footing, std::initializer_list<Need> needs, Uses written,
           const Body& body) {
    if (partition_ == nullptr) return body(footing.points);
    if (footing.points.empty()) return;
    run_split(footing, needs, written, [&](const Box& columns) {
      if (const Box points = footing.within(columns); !points.empty()) body(points);
    });
  }

  /// As rt::copy_sides.
  void copy(const Box& part, std::initializer_list<Side> sides) {
    if (partition_ == nullptr) return copy_sides<Memory>(part, sides);
    for (const Side& side : sides) {
      side.for_each_slab(part, [&](const Slab& slab) {
        if (partition_->part != Part::kAll) return copy_in_part(side, slab);
        Tracked& field = find(side.field);
        if (!ghosts_of(field).can_defer(slab)) complete({&field});
        ghosts_of(field).defer(slab);
        // It may be a plane that is copied onto itself.
        if (!ghosts_of(field).can_defer(slab)) complete({&field});
      });
    }
  }

  /// Makes the copies to boundaries that nothing has needed yet.
  void finish() {
    std::vector<Tracked*> outputs;
    for (Tracked& field : fields_) {
      if (field.placed != nullptr && field.whole.data != nullptr) outputs.push_back(&field);
    }
    if (partition_ != nullptr) complete(outputs);
  }

 private:
  using Part = Partition::Part;

  struct Tracked {
    Use whole;  ///< For all ranks together. A local array has no data in it.
    Reach reaches[2];
    std::size_t ghosts;  ///< The field whose `own_ghosts` it uses.
    Ghosts own_ghosts;
    const Use* placed = nullptr;  ///< With the memory that the kernels use.
  };

  [[noreturn]] void fail(const std::string& problem) const {
    partition_->abort((function_ + (": " + problem)).c_str());
    std::abort();
  }

  static bool is_one_array(Use a, Use b) {
    // Of what all ranks touch, only a part is here.
    a.read = a.written = b.read = b.written = intersection(a.layout.box, b.layout.box);
    return a.data != nullptr && b.data != nullptr && !a.read.empty() && detail::are_twins(a, b);
  }

  Ghosts& ghosts_of(const Tracked& field) { return fields_[field.ghosts].own_ghosts; }

  Tracked& find(const Use* use) {
    Tracked& field = *std::find_if(fields_.begin(), fields_.end(), [&](const Tracked& known) {
      return std::strcmp(known.whole.name, use->name) == 0;
    });
    field.placed = use;
    return field;
  }

  void check_width(const Tracked& field) const {
    for (int axis = 0; axis < 2; ++axis) {
      const int width = std::max(-field.reaches[axis].lowest, field.reaches[axis].highest);
      if (partition_->count(axis) == 1 || field.whole.read.empty() ||
          width <= partition_->narrowest(axis))
        continue;
      fail("a block is " + std::to_string(partition_->narrowest(axis)) + " wide along " +
           "ij"[axis] + ", which is narrower than the halo of " + std::to_string(width) +
           " that '" + field.whole.name + "' needs; use fewer ranks along that axis");
    }
  }

  void add_halo(const Tracked& field) {
    const auto [i, j] = field.reaches;
    if (field.whole.read.empty() || (i.lowest | i.highest | j.lowest | j.highest) == 0) return;
    for (const Tracked& other : fields_) {
      if (other.ghosts == field.ghosts && !other.whole.written.empty())
        fail(std::string("it cannot run in parts, because it writes '") + field.whole.name +
             "' and reads that in other columns");
    }
    partition_->halos.push_back({field.whole.name, {-i.lowest, -j.lowest}, {i.highest, j.highest}});
    interior_ = intersection(interior_, inside(partition_->whole, i, j));
  }

  /// The columns from which these reaches stay within `box`.
  static Box inside(const Box& box, Reach i, Reach j) {
    return {box.i.grow(i.lowest, -i.highest), box.j.grow(j.lowest, -j.highest),
            Partition::kEverywhere};
  }

  /// The columns that a call computes, if its caller exchanges halos.
  std::vector<Box> columns_of_part() const {
    if (partition_->part == Part::kInterior) return {interior_};
    std::vector<Box> rest;
    add_without(partition_->owned({}), interior_, rest);
    return rest;
  }

  void copy_in_part(const Side& side, Slab slab) const {
    if (side.axis != 2 || side.across[1] < 0)
      fail(std::string("it cannot run in parts, because it fills a boundary of '") +
           side.field->name + "' along i or j");
    const Box all = slab.box;
    for (const Box& columns : columns_of_part()) {
      slab.box = intersection(all, columns);
      if (!slab.box.empty()) Memory::run({move_of(*side.field, *side.field, slab)});
    }
  }

  /// Returns the boxes that other ranks send.
  template <class Wanted>
  std::vector<Box> plan(const std::vector<Tracked*>& fields, const Wanted& wanted,
                        Exchange<Memory>& exchange) {
    std::vector<Box> awaited;
    const std::vector<Seat> seats = partition_->neighbourhood();
    for (Tracked* field : fields) {
      Ghosts& ghosts = ghosts_of(*field);
      for (std::size_t rank = 0; rank < seats.size(); ++rank) {
        const bool is_complete = ghosts.plan(rank, wanted(*field, partition_->owned(seats[rank])),
                                             [&](std::size_t source, const Slab& slab) {
                                               exchange.add(rank, source, *field->placed, slab);
                                               if (rank == 0 && source != 0)
                                                 awaited.push_back(ghosts.columns_of(slab.box));
                                             });
        if (rank == 0 && !is_complete)
          fail(std::string("a boundary of '") + field->whole.name +
               "' is copied from beyond the next block, which is narrower than that halo; use "
               "fewer ranks");
      }
      ghosts.settle();
    }
    return awaited;
  }

  void complete(const std::vector<Tracked*>& fields) {
    Exchange<Memory> exchange(*partition_);
    plan(fields, [](const Tracked&, const Box&) { return std::vector<Box>(); }, exchange);
    exchange.start();
    exchange.finish();
  }

  /// A large part of `columns` whose reads and stores stay clear of the awaited boxes.
  Box clear_of(Box columns, std::vector<Box> awaited) const {
    // Strips of whole vectors, and long enough to be worth starting.
    constexpr int kShortestRow = 32;
    Reach widest[2];
    for (const Tracked& field : fields_) {
      for (int axis = 0; axis < 2; ++axis)
        widest[axis] = {std::min(widest[axis].lowest, field.reaches[axis].lowest),
                        std::max(widest[axis].highest, field.reaches[axis].highest)};
    }
    const auto area = [](const Box& box) { return long{box.i.size()} * box.j.size(); };
    std::stable_sort(awaited.begin(), awaited.end(),
                     [&](const Box& a, const Box& b) { return area(a) > area(b); });
    const Range row = columns.i;
    for (const Box& box : awaited) {
      Box blocked = columns;
      for (int axis = 0; axis < 2; ++axis)
        blocked[axis] = box[axis].grow(widest[axis].highest, -widest[axis].lowest);
      if (intersection(blocked, columns).empty()) continue;
      Box best{0, 0};
      for (int axis = 0; axis < 2; ++axis) {
        for (const Range rest : {Range{columns[axis].lo, blocked[axis].lo},
                                 Range{blocked[axis].hi, columns[axis].hi}}) {
          Box candidate = columns;
          candidate[axis] = rest;
          if (area(candidate) > area(best)) best = candidate;
        }
      }
      columns = best;
    }
    if (columns.i.lo > row.lo) columns.i.lo = std::max(columns.i.lo, row.lo + kShortestRow);
    if (columns.i.hi < row.hi) columns.i.hi = std::min(columns.i.hi, row.hi - kShortestRow);
    return columns;
  }

  void run_split(const Footing& footing, std::initializer_list<Need> needs, Uses written,
                 const std::function<void(const Box&)>& body) {
    if (partition_->part != Part::kAll) return run_part(footing, body);
    std::vector<Tracked*> fields;
    const auto add = [&](const Use* use) {
      Tracked* field = &find(use);
      if (std::find(fields.begin(), fields.end(), field) == fields.end()) fields.push_back(field);
    };
    for (const Need& need : needs) add(need.field);
    for (const Use* use : written) add(use);
    const auto wanted = [&](const Tracked& field, const Box& owned) {
      std::vector<Box> boxes;
      for (const Need& need : needs) {
        if (need.field != field.placed) continue;
        const Box box = reach(intersection(need.footing->columns(), owned), need.i, need.j);
        boxes.push_back(intersection(field.own_ghosts.columns_of(box), field.whole.read));
      }
      return boxes;
    };
    Exchange<Memory> exchange(*partition_);
    const std::vector<Box> awaited = plan(fields, wanted, exchange);
    exchange.start();

    const Box own = intersection(footing.columns(), partition_->owned(partition_->seat));
    const bool follows_both = footing.places[0].axis >= 0 && footing.places[1].axis >= 0;
    const Box interior = follows_both && !own.empty() ? clear_of(own, awaited) : Box{};
    // Large messages start to flow only once their receiver has looked for them.
    const int first_rows = awaited.empty() ? interior.j.lo : interior.j.lo + interior.j.size() / 4;
    body({interior.i, {interior.j.lo, first_rows}, own.k});
    partition_->poll();
    body({interior.i, {first_rows, interior.j.hi}, own.k});
    exchange.finish();
    std::vector<Box> rest;
    add_without(own, interior, rest);
    for (const Box& columns : rest) body(columns);
    for (const Use* use : written) ghosts_of(find(use)).forget();
  }

  void run_part(const Footing& footing, const std::function<void(const Box&)>& body) const {
    if (footing.places[0].axis == kOnEachRank || footing.places[1].axis == kOnEachRank)
      fail("it cannot run in parts, because it writes a field without both of the axes i and j");
    for (const Box& columns : columns_of_part()) body(columns);
  }

  Partition* partition_;
  const char* function_;
  int exceptions_ = std::uncaught_exceptions();
  std::vector<Tracked> fields_;
  Box interior_;
};

}  // namespace halogen::rt
