// How a box is shared among threads.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "halogen/box.hpp"

namespace halogen::detail {

/// Fewer points take less time than waking the threads does.
constexpr long kWorthATeam = 2048;

/// How many extra indices a block computes or fetches, along each axis.
using Halo = std::array<int, 3>;

constexpr long divide_up(long value, long divisor) { return (value + divisor - 1) / divisor; }

/// Part `number` of `count` nearly equal parts.
constexpr Range part(Range range, long number, long count) {
  return {range.lo + static_cast<int>(range.size() * number / count),
          range.lo + static_cast<int>(range.size() * (number + 1) / count)};
}

/// The grid of blocks that gives the busiest thread least to do. It may leave some threads out,
/// such as one of 127.
inline std::array<int, 3> choose_grid(const Box& box, const Halo& overlap, int threads) {
  constexpr int kRowStartCost = 32;  // In points: it makes cutting rows the last resort.
  std::array<int, 3> best{};
  long least = std::numeric_limits<long>::max();
  for (int along_k = std::min(threads, box.k.size()); along_k > 0; --along_k) {
    for (int along_j = std::min(threads / along_k, box.j.size()); along_j > 0; --along_j) {
      const int along_i = threads / along_k / along_j;
      const long work = (divide_up(box.i.size(), along_i) + overlap[0] + kRowStartCost) *
                        (divide_up(box.j.size(), along_j) + overlap[1]) *
                        (divide_up(box.k.size(), along_k) + overlap[2]);
      if (work >= least) continue;
      least = work;
      best = {along_i, along_j, along_k};
    }
  }
  return best;
}

/// The block of `box`, which has points, that one thread of a team takes.
inline Box share(const Box& box, const Halo& overlap, int thread, int threads) {
  // The search takes microseconds on a large team, and a model repeats a few shapes.
  struct Choice {
    std::array<int, 7> question;
    std::array<int, 3> grid;
  };
  thread_local std::array<Choice, 16> choices{};
  const std::array question = {box.i.size(), box.j.size(), box.k.size(), overlap[0],
                               overlap[1],   overlap[2],   threads};
  unsigned hash = 0;
  for (const int number : question) hash = hash * 31 + static_cast<unsigned>(number);
  Choice& choice = choices[hash % choices.size()];
  if (choice.question != question) choice = {question, choose_grid(box, overlap, threads)};
  const auto [along_i, along_j, along_k] = choice.grid;
  if (thread >= along_i * along_j * along_k) return {};
  return {part(box.i, thread % along_i, along_i), part(box.j, thread / along_i % along_j, along_j),
          part(box.k, thread / along_i / along_j, along_k)};
}

}  // namespace halogen::detail
