// Copies of boxes of elements: to a boundary, or to and from a message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "halogen/kernel/thread_cache.hpp"
#include "halogen/kernel/use.hpp"

namespace halogen::rt {

/// What becomes of an element on its way.
struct Change {
  bool negates = false;
  bool is_real = false;  ///< It matters only to that.
  bool sets = false;     ///< It is replaced with `bits` first.
  std::uint64_t bits = 0;

  template <class Word>
  HALOGEN_HOST_DEVICE void apply(std::byte* to, const std::byte* from) const {
    auto word = static_cast<Word>(bits);
    if (!sets) memcpy(&word, from, sizeof word);
    if (negates)
      word = static_cast<Word>(is_real ? word ^ Word{1} << (8 * sizeof word - 1) : -word);
    memcpy(to, &word, sizeof word);
  }
};

template <class T>
constexpr Change negated() {
  return {true, std::is_floating_point_v<T>};
}

template <class T>
Change set_to(T value) {
  Change change{false, false, true};
  std::memcpy(&change.bits, &value, sizeof value);
  return change;
}

/// The index `origin + step * n` for each n.
struct Track {
  int origin = 0;
  int step = 1;

  constexpr int at(int n) const { return origin + step * n; }

  constexpr Range image(Range range) const {
    return {std::min(at(range.lo), at(range.hi - 1)), std::max(at(range.lo), at(range.hi - 1)) + 1};
  }
  /// Those of `among` that it takes into `range`. The step is -1, 0 or 1.
  constexpr Range leading_to(Range range, Range among) const {
    if (step == 0) return range.contains(origin) ? among : Range{0, 0};
    return overlap_of(among, Track{-origin * step, step}.image(range));
  }
};

/// Each point of `box` gets the element of the same field that `from` leads to.
struct Slab {
  Box box;
  Track from[3];
  Change change;

  Box sources() const {
    return box_if(!change.sets && !box.empty(),
                  {from[0].image(box.i), from[1].image(box.j), from[2].image(box.k)});
  }
  /// Those of its points whose sources lie in `there`.
  Box leading_to(const Box& there) const {
    return box_if(!there.empty(),
                  {from[0].leading_to(there.i, box.i), from[1].leading_to(there.j, box.j),
                   from[2].leading_to(there.k, box.k)});
  }
};

/// A run of planes across one axis of a field, each of which is a copy of another or a constant.
struct Side {
  const Use* field;
  Box points;     ///< Of one plane, by the axes of its loops.
  int across[2];  ///< The field's axes that those are, or -1.
  int axis;
  int count;
  Track to;
  Track from;
  Change change;

  /// Calls `action` with slabs that, in order, have the effect of its planes within `part`.
  template <class Action>
  void for_each_slab(const Box& part, const Action& action) const {
    const Box own = intersection(points, part);
    if (own.empty()) return;
    Slab slab{Box{1}, {}, change};
    for (const int n : {0, 1}) {
      if (across[n] >= 0) slab.box[across[n]] = own[n];
    }
    slab.from[axis] = {from.origin - to.origin * to.step * from.step, to.step * from.step};
    // On a narrow domain, a plane is a copy of an earlier one.
    const int thickness =
        change.sets || overlap_of(to.image(count), from.image(count)).empty() ? count : 1;
    for (int first = 0; first < count; first += thickness) {
      slab.box[axis] = to.image({first, first + thickness});
      action(slab);
    }
  }
};

/// A slab in terms of addresses.
struct Move {
  struct End {
    std::byte* first;
    std::ptrdiff_t strides[3];

    HALOGEN_HOST_DEVICE std::byte* at(long i, long j, long k) const {
      return first + i * strides[0] + j * strides[1] + k * strides[2];
    }
  };

  End to;
  End from;
  int counts[3];
  int element_size;
  Change change;

  HALOGEN_HOST_DEVICE long size() const { return long{counts[0]} * counts[1] * counts[2]; }

  /// Calls `action` with an unsigned integer of the elements' size.
  template <class Action>
  HALOGEN_HOST_DEVICE void with_word(const Action& action) const {
    if (element_size == 8) return action(std::uint64_t());
    if (element_size == 4) return action(std::uint32_t());
    action(std::uint8_t());
  }
};

inline Move move_of(const Use& to, const Use& from, const Slab& slab) {
  const Box& box = slab.box;
  const auto end = [&](const Use& use, const Track(&tracks)[3]) {
    const std::intptr_t first =
        use.address_of(tracks[0].at(box.i.lo), tracks[1].at(box.j.lo), tracks[2].at(box.k.lo));
    Move::End result{reinterpret_cast<std::byte*>(first), {}};  // NOLINT(performance-no-int-to-ptr)
    for (int axis = 0; axis < 3; ++axis)
      result.strides[axis] = use.layout.strides[axis] * use.element_size * tracks[axis].step;
    return result;
  };
  const Move::End target = end(to, {{}, {}, {}});
  return {target,
          slab.change.sets ? target : end(from, slab.from),
          {box.i.size(), box.j.size(), box.k.size()},
          static_cast<int>(to.element_size),
          slab.change};
}

/// Has the effect of the sides in order, within `part`. `Memory::run` takes moves that are
/// independent of each other.
template <class Memory>
void copy_sides(const Box& part, std::initializer_list<Side> sides) {
  const ThreadCache<std::pair<std::vector<Move>, std::vector<const Use*>>> lists;
  std::vector<Move>& moves = lists->first;
  std::vector<const Use*>& fields = lists->second;
  const auto run = [&] {
    if (!moves.empty()) Memory::run(moves);
    moves.clear();
    fields.clear();
  };
  moves.clear();
  fields.clear();
  for (const Side& side : sides) {
    side.for_each_slab(part, [&](const Slab& slab) {
      if (std::find(fields.begin(), fields.end(), side.field) != fields.end()) run();
      fields.push_back(side.field);
      moves.push_back(move_of(*side.field, *side.field, slab));
    });
  }
  run();
}

}  // namespace halogen::rt
