// How a domain is cut among ranks, as generated code sees it. Nothing here needs MPI.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "halogen/box.hpp"
#include "halogen/errors.hpp"

namespace halogen {

class Totals;

/// How many points a function reads below and above those that it computes, along i and j.
struct HaloWidths {
  std::string field;
  std::array<int, 2> below;
  std::array<int, 2> above;
};

/// What one rank has sent so far.
struct Traffic {
  long exchanges = 0;
  long messages = 0;
  long bytes = 0;
};

namespace rt {

/// A rank's position along i and j.
using Seat = std::array<int, 2>;

struct Message {
  int rank;
  std::byte* data;
  long bytes;  ///< A multiple of 8.
};

/// On its own it is one block, which sends nothing.
class Partition : public halogen::detail::Ranks {
 public:
  /// Which points a call computes. All but the first leave exchanges to the caller.
  enum class Part { kAll, kNone, kInterior, kBoundary };

  /// It keeps its memory from one exchange to the next.
  struct Buffer {
    std::shared_ptr<std::byte> memory;
    long bytes = 0;
  };

  explicit Partition(const Box& domain, Part wanted = Part::kAll)
      : whole(domain),
        cuts{{{domain.i.lo, domain.i.hi}, {domain.j.lo, domain.j.hi}}},
        part(wanted) {}

  /// Begins to send and receive. The ranks are neighbours, and each is named once in a list.
  virtual void start(const std::vector<Message>& /*sends*/,
                     const std::vector<Message>& /*receives*/) {}
  /// Lets the messages make progress.
  virtual void poll() {}
  virtual void finish() {}
  /// Gives each rank the totals of all.
  virtual void combine(Totals& /*totals*/) {}
  [[noreturn]] void abort(const char* message) const override { halogen::detail::fail(message); }

  int count(int axis) const { return static_cast<int>(along(axis).size()) - 1; }
  int rank_at(Seat at) const { return at[0] * count(1) + at[1]; }
  Seat seat_of(int rank) const { return {rank / count(1), rank % count(1)}; }

  Box block(Seat at) const {
    const auto range = [&](int axis, int n) {
      const auto first = along(axis).begin() + n;
      return Range{first[0], first[1]};
    };
    return {range(0, at[0]), range(1, at[1]), whole.k};
  }

  /// The block, and all that lies beyond the domain next to it.
  Box owned(Seat at) const {
    Box box = block(at);
    box.k = kEverywhere;
    for (const int axis : {0, 1}) {
      const int n = at[static_cast<std::size_t>(axis)];
      if (n == 0) box[axis].lo = kEverywhere.lo;
      if (n == count(axis) - 1) box[axis].hi = kEverywhere.hi;
    }
    return box;
  }

  /// This rank first, and then those around it, with opposite ends of an axis as neighbours.
  std::vector<Seat> neighbourhood() const {
    std::vector<Seat> seats;
    for (const int i : {0, -1, 1}) {
      for (const int j : {0, -1, 1}) {
        const Seat at = {(seat[0] + i + count(0)) % count(0), (seat[1] + j + count(1)) % count(1)};
        if (std::find(seats.begin(), seats.end(), at) == seats.end()) seats.push_back(at);
      }
    }
    return seats;
  }

  int narrowest(int axis) const {
    int least = whole[axis].size();
    for (auto cut = along(axis).begin() + 1; cut != along(axis).end(); ++cut)
      least = std::min(least, cut[0] - cut[-1]);
    return least;
  }

  /// Any reach can be added to its ends without overflow.
  static constexpr Range kEverywhere{-(1 << 30) + 1, 1 << 30};

  Box whole;
  std::array<std::vector<int>, 2> cuts;  ///< Where each block starts, and where the last one ends.
  Seat seat{};
  Part part;
  bool takes_device_memory = false;
  std::vector<HaloWidths> halos;  ///< What the last call with Part::kNone would read.
  Traffic traffic;
  Buffer host_buffer;
  Buffer device_buffer;

 private:
  const std::vector<int>& along(int axis) const { return cuts[static_cast<std::size_t>(axis)]; }
};

/// A partition crosses the kernel's interface as a number.
inline Partition* partition_at(long address) {
  return reinterpret_cast<Partition*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace rt
}  // namespace halogen
