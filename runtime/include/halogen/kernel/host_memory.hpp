#pragma once

#include <vector>

#include "halogen/kernel/moves.hpp"
#include "halogen/shares.hpp"
#include "halogen/threads.hpp"

namespace halogen::rt {

/// Runs moves on the CPU.
struct HostMemory {
  static constexpr bool kIsDevice = false;

  static void copy_box(const Use& to, const Use& from, const Box& box) {
    copy_on_host(to, from, box);
  }

  static void run(const std::vector<Move>& moves) {
    long points = 0;
    for (const Move& move : moves) points += move.size();
    if (points < halogen::detail::kWorthATeam || halogen::detail::get_team_size() == 1)
      return run_share(moves, 0, 1);
    halogen::detail::run_in_team(
        [&](int thread, int threads) { run_share(moves, thread, threads); });
  }

 private:
  static void run_share(const std::vector<Move>& moves, int thread, int threads) {
    for (const Move& move : moves) {
      Box box{move.counts[0], move.counts[1], move.counts[2]};
      Range& longer = box.j.size() >= box.k.size() ? box.j : box.k;
      longer = halogen::detail::part(longer, thread, threads);
      move.with_word([&](auto word) { run_rows<decltype(word)>(move, box); });
    }
  }

  /// `move` is a copy, so that no store can change it.
  template <class Word>
  static void run_rows(const Move move, const Box& box) {
    constexpr int kWorthACall = 16;
    const bool is_block_copy = !move.change.sets && !move.change.negates &&
                               move.to.strides[0] == sizeof(Word) &&
                               move.from.strides[0] == sizeof(Word) && box.i.size() >= kWorthACall;
    for (const int k : box.k) {
      for (const int j : box.j) {
        if (is_block_copy) {
          std::memcpy(move.to.at(0, j, k), move.from.at(0, j, k),
                      static_cast<std::size_t>(box.i.size()) * sizeof(Word));
          continue;
        }
        // Short rows lie too far apart for the hardware to see the next one coming.
        constexpr int kRowsAhead = 16;
        __builtin_prefetch(move.to.at(0, j + kRowsAhead, k), 1);
        __builtin_prefetch(move.from.at(0, j + kRowsAhead, k));
        for (const int i : box.i)
          move.change.apply<Word>(move.to.at(i, j, k), move.from.at(i, j, k));
      }
    }
  }
};

}  // namespace halogen::rt
