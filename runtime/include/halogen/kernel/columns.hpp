// Groups whose sequential loops run inside the loops over columns.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "halogen/kernel/tiles.hpp"
#include "halogen/kernel/view.hpp"

namespace halogen::rt {

/// That a local field's axis follows one of the columns' axes, at an offset.
struct Tie {
  int field_axis;
  int column_axis;
  int shift;
};

/// The part of a local field that belongs to these columns.
inline HALOGEN_ALWAYS_INLINE Use part_for(Use use, const Box& columns,
                                          std::initializer_list<Tie> ties) {
  Box own = use.touched();
  for (const auto& [field_axis, column_axis, shift] : ties) {
    if (!own.empty()) own[field_axis] = columns[column_axis].grow(-shift, shift);
  }
  use.read = use.written = own;
  return use;
}

/// The points of a nest that lie in these columns, which have `rank` axes.
constexpr HALOGEN_ALWAYS_INLINE Box within(Box points, const Box& columns, int rank) {
  const Box common = intersection(points, columns);
  for (int axis = 0; axis < rank; ++axis) points[axis] = common[axis];
  return points;
}

struct ColumnCosts {
  int width;    ///< The most columns to take at a time.
  int bytes;    ///< Of one column's temporaries.
  long levels;  ///< About how many bodies it runs.
};

namespace detail {

HALOGEN_NEVER_INLINE inline void run_columns(const Box& box, bool is_contiguous, Pace pace,
                                             const ColumnCosts& costs, const TileBody& body) {
  // Across columns that are not contiguous, a few at a time hide latency and stay in the cache.
  constexpr int kStridedWidth = 16;
  constexpr long kNarrowest = 32;
  const long fitting = std::max(kNarrowest, caches().second / 2 / std::max(costs.bytes, 1));
  const long width = std::min<long>(costs.width, is_contiguous ? fitting : kStridedWidth);
  const auto run = [&](const Box& block) {
    const long pieces = divide_up(block.i.size(), width);
    for_each({static_cast<int>(pieces), block.j, block.k}, [&](int piece, int j, int k) {
      const Range row = pieces == 1 ? block.i : part(block.i, piece, pieces);
      body({row, {j, j + 1}, {k, k + 1}});
    });
    if (pace.far) finish_streaming();
  };
  if (box.size() <= 1 || box.size() * costs.levels < kWorthATeam || get_team_size() == 1)
    return run(box);
  run_in_team([&](int thread_number, int thread_count) {
    run(share(box, {}, thread_number, thread_count));
  });
}

}  // namespace detail

/// Calls `body(columns, walk)` in parallel on pieces of rows that cover `box`.
template <int Lanes, class Contiguous, class Body>
void for_columns(const Box& box, const Walks<Lanes, Contiguous>& walks, Pace pace,
                 const ColumnCosts& costs, const Body& body) {
  detail::run_columns(box, walks.contiguous, pace, costs, {body, walks, pace});
}

}  // namespace halogen::rt
