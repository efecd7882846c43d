// The GPU's cost model. Its unit is the time of one addition of doubles, when all the cores are
// busy. The ratios come from the data sheets of the A100 and H100.
#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "generator/schedule/planning.hpp"

namespace halogen {
namespace {

using Source = Held::Source;

constexpr double kMemoryByte = 5;
constexpr double kCacheByte = 2;  // From the second level.
constexpr double kLoad = 5;       // From the first level, with its address.
constexpr double kExchange = 4;
constexpr double kCopy = 1;
constexpr double kBranch = 2;
constexpr double kBarriers = 12;
constexpr double kLocating = 15;
constexpr double kLaunch = 10;
/// Threads that march keep fewer loads in flight, so they need some gain to be worth it.
constexpr double kMarchRisk = 1.05;

constexpr int kSpareRegisters = 14;  // For indices, bounds and predicates.
/// With more than this, under half of a multiprocessor's threads can run.
constexpr int kRoomyRegisters = 64;
/// Of 255 for a thread, and of 65,536 for a block, with a margin for the error of the estimate.
constexpr int kMostRegisters = 150;
constexpr int kMostBlockRegisters = 48 << 10;
constexpr int kMostSharedBytes = 48 << 10;

int bytes_of(ir::Expr value) { return info(value->type).bytes; }

/// A value that only one stage reads, straight from memory, counts among that stage's own.
int kernel_registers(const Launch& launch, std::span<const Outline> members) {
  std::vector<int> last_use(launch.values.size());
  for (int n = 0; const Step& step : launch.steps) {
    for (const auto& [load, value] : step.loads) last_use[value] = n;
    ++n;
  }
  for (const Held& held : launch.values) {
    if (held.source == Source::kLastStep) last_use[held.from] = std::ssize(members);
    if (held.source >= Source::kShuffle)
      last_use[held.from] = std::max(last_use[held.from], held.first_use);
  }
  std::set<std::string> addressed;
  int most = 0;
  for (int n = 0; n < std::ssize(members); ++n) {
    int live = members[n].registers;
    for (std::size_t number = 0; number < launch.values.size(); ++number) {
      const Held& held = launch.values[number];
      const bool lasts = held.source == Source::kLastStep || held.source == Source::kAhead ||
                         held.source == Source::kBeforeMarch;
      if (lasts || (held.is_shared && held.first_use <= n && n <= last_use[number]))
        live += (bytes_of(held.base) + 3) / 4;
      if (held.source <= Source::kAhead) addressed.insert(held.base->name);
    }
    most = std::max(most, live);
  }
  return kSpareRegisters + most + (launch.tiling.march != 0 ? std::ssize(addressed) : 0);
}

int shared_bytes(const Launch& launch) {
  std::set<int> published;
  int bytes = 0;
  for (const Held& held : launch.values) {
    if (held.source == Source::kShared && published.insert(held.from).second)
      bytes += launch.tiling.threads * bytes_of(held.base);
  }
  return bytes;
}

/// Of one thread's step.
double work(const Launch& launch, std::span<const Outline> members) {
  const rt::Tiling& tiling = launch.tiling;
  double total =
      kLocating / rt::preferred_strip(tiling) + (tiling.team == rt::Team::kBlock ? kBarriers : 0);
  for (const Held& held : launch.values) {
    if (held.source == Source::kMemory || held.source == Source::kAhead)
      total += held.base->varies_along(0) ? kLoad + (launch.uneven ? kBranch : 0) : kCopy;
    if (held.source == Source::kLastStep) total += kCopy;
    if (held.source == Source::kShuffle) total += kExchange;
    if (held.source == Source::kShared) total += 2 * kExchange;
  }
  for (const Outline& member : members) total += member.arithmetic + kBranch;
  return total;
}

/// Of one point.
double traffic(const Launch& launch) {
  const rt::Tiling& tiling = launch.tiling;
  const int rank = launch.steps[0].stage->rank();
  std::map<std::string, std::pair<int, Reach>> inputs;
  for (const Held& held : launch.values) {
    if (held.source > Source::kAhead || std::ssize(held.base->operands) < rank) continue;
    const auto& [i, j, k] = held.offsets;
    widen(inputs.try_emplace(held.base->name, bytes_of(held.base), kNoReach).first->second.second,
          shifted(held.needed, {{{i, i}, {j, j}, {k, k}}}));
  }
  // What neighbouring blocks both read comes from the cache, unless a whole march lies between.
  const double rows = tiling.team == rt::Team::kBlock ? tiling.useful_rows() : tiling.rows;
  const double strip = rt::preferred_strip(tiling);
  double total = 0;
  for (const auto& [bytes, reach] : std::views::values(inputs)) {
    total +=
        bytes * (kMemoryByte + kCacheByte * std::min(span(reach, tiling.across()) / rows, 4.0) +
                 (tiling.march != 0 ? kMemoryByte : kCacheByte) *
                     std::min(span(reach, tiling.along()) / strip, 4.0));
  }
  for (const Step& step : launch.steps) {
    if (step.stage->is_producer() && step.exports.empty()) continue;
    for (const ir::Store& store : step.stage->stores) total += bytes_of(store.value) * kMemoryByte;
  }
  return total;
}

}  // namespace

bool size_launch(Launch& launch, std::span<const Outline> members) {
  rt::Tiling& tiling = launch.tiling;
  const int extra_rows = tiling.extra(tiling.across());
  if (tiling.team == rt::Team::kBlock) {
    tiling.rows = extra_rows <= 2 ? 8 : 16;
    tiling.threads = tiling.rows * rt::kWarpSize;
  } else {
    // Rows that are neighbours along j share what they read. Planes seldom do.
    tiling.rows = tiling.march == 1 ? 1 : 4;
    tiling.threads = tiling.march == 1 ? 128 : 256;
  }
  launch.registers = kernel_registers(launch, members);
  // One stage with a thread for each point is what remains when nothing else fits.
  const bool last_resort = members.size() == 1 && tiling.march == 0;
  if (!last_resort &&
      (launch.registers > std::min(kMostRegisters, kMostBlockRegisters / tiling.threads) ||
       shared_bytes(launch) > kMostSharedBytes || tiling.useful_lanes() < rt::kWarpSize / 2 ||
       2 * extra_rows > tiling.rows)) {
    return false;
  }

  double repeats =
      double{rt::kWarpSize} / tiling.useful_lanes() * tiling.rows / tiling.useful_rows();
  repeats *= 1 + tiling.extra(tiling.along()) / (2.0 * rt::preferred_strip(tiling));
  const double crowding = 1 + std::max(0, launch.registers - kRoomyRegisters) / 400.0 +
                          std::max(0, launch.registers - kMostRegisters) / 100.0;
  // Arithmetic and traffic overlap, but less so the nearer they are in length.
  launch.cost = kLaunch + std::hypot(work(launch, members) * repeats, traffic(launch)) * crowding *
                              (tiling.march != 0 ? kMarchRisk : 1);
  return true;
}

}  // namespace halogen
