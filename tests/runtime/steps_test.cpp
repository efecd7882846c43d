// Time tiling, on made-up loops whose every value depends on the order of all earlier accesses.
#include "halogen/kernel/steps.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "halogen/array.hpp"

namespace halogen::rt {
namespace {

constexpr Caches kUsualCaches{1 << 20, 32 << 20};

Touch around(int field, bool writes, int reach) {
  const Range offsets{-reach, reach + 1};
  return {field, writes, {{0, offsets}, {1, offsets}, {2, offsets}}};
}

/// Copies the points at `from` along an axis to those at `to`.
struct Copy {
  Copy(int field, const Box& domain, int axis, int to, int from)
      : touches{around(field, true, 0), around(field, false, 0)} {
    Phase& copy = phase = {domain, {{0}, {1}, {2}}, {}};
    copy.points[axis] = 1;
    copy.places[axis] = {-1, to};
    touches[0].along[axis] = {-1, {to, to + 1}};
    touches[1].along[axis] = {-1, {from, from + 1}};
  }

  Touch touches[2];
  Phase phase;
};

void run_phase(const Phase& phase, int step, const Box& points, const Array<unsigned>* fields) {
  for_each(points, [&](int i, int j, int k) {
    const auto elements = [&](const Touch& touch) {
      Box box;
      for (int axis = 0; axis < 3; ++axis) {
        const auto [own, range] = touch.along[axis];
        const int at = own < 0 ? 0 : std::array{i, j, k}[own];
        box[axis] = range.grow(-at, at);
      }
      return box;
    };
    const Touch& write = phase.touches.begin()[0];
    const Touch& read = phase.touches.begin()[1];
    auto value = static_cast<unsigned>(step);
    const Box box = elements(read);
    for (const int x : {box.i.lo, box.i.hi - 1})
      value = value * 31 + fields[read.field](x, box.j.lo, box.k.hi - 1) * 7 +
              fields[read.field](x, box.j.hi - 1, box.k.lo);
    for_each(elements(write), [&](int x, int y, int z) { fields[write.field](x, y, z) = value; });
  });
}

TEST(TimeTiles, GiveWhatTheStepsGiveInOrder) {
  std::mt19937 random(1);
  const auto between = [&](int lo, int hi) {
    return lo + static_cast<int>(random() % (hi - lo + 1));
  };
  const int usual_threads = omp_get_max_threads();
  int cut = 0;
  for (int trial = 0; trial < 120; ++trial) {
    const Box domain{
        {-2, between(3, 9)}, {3, between(5, 50)}, between(0, 3) == 0 ? 1 : between(2, 30)};
    const auto boundary = [&](int field, int axis, bool upper, bool periodic) {
      const auto [lo, hi] = domain[axis];
      return Copy(field, domain, axis, upper ? hi : lo - 1, upper == periodic ? lo : hi - 1);
    };
    const int axis = between(0, 2);
    const bool periodic = between(0, 1) == 0;
    const Copy copies[] = {boundary(0, axis, false, periodic), boundary(0, axis, true, periodic),
                           boundary(1, between(0, 2), true, between(0, 1) == 0)};
    const auto with = [](Phase phase, std::initializer_list<Touch> touches) {
      phase.touches = touches;
      return phase;
    };
    const std::initializer_list<Touch> touches[] = {
        {copies[0].touches[0], copies[0].touches[1]},
        {copies[1].touches[0], copies[1].touches[1]},
        {around(1, true, 0), around(0, false, between(0, 2))},
        {copies[2].touches[0], copies[2].touches[1]},
        {around(0, true, 0), around(1, false, 1)}};
    const std::initializer_list<Phase> phases = {
        with(copies[0].phase, touches[0]),
        with(copies[1].phase, touches[1]),
        {domain, {{0}, {1}, {2}}, touches[2]},
        with(copies[2].phase, touches[3]),
        {domain.grow(0, -between(0, 1), 0), {{0}, {1}, {2}}, touches[4]}};
    const int steps = between(2, 7);
    const Caches sizes{between(2, 40) << 10, 1 << 10};
    omp_set_num_threads(between(1, 4));

    std::atomic<int> calls = 0;
    const auto result = [&](int together) {
      const Array<unsigned> fields[] = {Array<unsigned>(domain.grow(2)),
                                        Array<unsigned>(domain.grow(2))};
      std::vector<unsigned> values;
      for (unsigned next = 0; const Array<unsigned>& field : fields)
        for_each(field.box(), [&](int i, int j, int k) { field(i, j, k) = ++next * 2654435761U; });
      calls = 0;
      for_steps(
          steps, phases, {8, {}, together}, {},
          [&](int step, std::size_t n, const Box& points, Pace) {
            ++calls;
            run_phase(phases.begin()[n], step, points, fields);
          },
          sizes);
      for (const Array<unsigned>& field : fields)
        for_each(field.box(), [&](int i, int j, int k) { values.push_back(field(i, j, k)); });
      return values;
    };
    const std::vector<unsigned> expected = result(1);
    ASSERT_TRUE(result(between(2, 4)) == expected) << "trial " << trial;
    cut += calls > 5 * steps ? 1 : 0;
  }
  omp_set_num_threads(usual_threads);
  EXPECT_GE(cut, 40);
}

class HeatPlan : public testing::Test {
 protected:
  static TimePlan plan(const Box& domain, int threads, bool periodic = false) {
    const Copy copy(0, domain, 1, -1, periodic ? domain.j.hi - 1 : 0);
    const std::initializer_list<Touch> copying = {copy.touches[0], copy.touches[1]};
    const std::initializer_list<Touch> out = {around(1, true, 0), around(0, false, 1)};
    const std::initializer_list<Touch> back = {around(0, true, 0), around(1, false, 1)};
    Phase boundary = copy.phase;
    boundary.touches = copying;
    const Phase first{domain, {{0}, {1}, {2}}, out};
    const Phase second{domain, {{0}, {1}, {2}}, back};
    return plan_steps({&boundary, &first, &second}, 10, {16, {}}, threads, kUsualCaches);
  }
};

TEST_F(HeatPlan, FollowsTheLastAxisOnRowsThatFitTheCache) {
  const TimePlan tiled = plan({256, 256, 64}, 2);
  EXPECT_GE(tiled.steps, 2);
  EXPECT_EQ(tiled.axes[0].width, 0);
  EXPECT_EQ(tiled.axes[2].width, 1);
  EXPECT_LE((tiled.axes[1].width + 2 * tiled.steps) * 256 * 16 * 2 * tiled.steps,
            kUsualCaches.second);
  EXPECT_EQ(tiled.axes[1].blocks * tiled.axes[2].blocks, 2);
}

TEST_F(HeatPlan, ABoundaryCopyAddsNoSlant) {
  for (const bool periodic : {false, true}) {
    const TimePlan::Axis axis = plan({256, 256, 64}, 2, periodic).axes[1];
    EXPECT_EQ(axis.ruler.folded, periodic);
    EXPECT_LE(axis.margins[3 * 5].before - axis.margins[3 * 4].before, 2);
  }
}

TEST_F(HeatPlan, LeavesSmallBlocksUntiled) { EXPECT_EQ(plan({256, 64, 16}, 128).steps, 1); }

}  // namespace
}  // namespace halogen::rt
