#include <fmt/format.h>

#include "generator/schedule/schedule.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

constexpr const char* kHeader = "(i in 0 .. n, j in 0 .. n, k in 0 .. n) during (step in 0 .. 9)";

TEST(TimeLoops, DescribeWhereEachGroupStandsAndWhatItTouches) {
  const ir::Program program = parse(fmt::format(R"(
    stage s(i, j, k) {{ s[i, j, k] = w[i, j, k] }}
    nest edge(i in 0 .. n, k in 0 .. n) during (step in 0 .. 9) {{ u[i, -1, k] = u[i, n - 1, k] }}
    nest out{0} {{ v[i, j, k] = u[i, j - 1, k] + u[i, j + 2, k] + s[i, j, k + 1] + s[i, j, k] }}
    nest back{0} {{ u[i, j, k] = v[i + 1, j, k] }})",
                                                kHeader));
  const Schedule schedule = schedule_sliding(program);
  ASSERT_EQ(schedule.time_loops.size(), 1U);
  const TimeLoop& loop = schedule.time_loops[0];
  EXPECT_EQ(loop.bytes, 24);
  EXPECT_THAT(loop.recomputed, testing::ElementsAre(0, 0, 1));

  const auto& places = loop.phases.at(0).places;
  EXPECT_EQ(places[1].axis, -1);
  EXPECT_EQ(places[1].position, ir::integer(-1));
  EXPECT_EQ(places[2].axis, 1);
  // Nothing writes w, so it has no touch.
  const std::vector<Phase::Touch>& touches = loop.phases.at(1).touches;
  ASSERT_EQ(touches.size(), 2U);
  EXPECT_EQ(touches[1].along[1].range, (ir::Bounds{ir::integer(-1), ir::integer(3)}));
}

TEST(TimeLoops, ASubscriptThatIsNotAnOffsetMayBeAnywhere) {
  const ir::Program program = parse(fmt::format(
      "nest out{0} {{ v[i, j, k] = u[i, n - j, k] }} nest back{0} {{ u[i, j, k] = v[i, j, k] }}",
      kHeader));
  EXPECT_EQ(schedule_sliding(program).time_loops.at(0).phases[0].touches.at(1).along[1].range,
            std::nullopt);
}

TEST(TimeLoops, ASweepIsNone) {
  const ir::Program program = parse(
      "nest r(i in 0 .. n, j in 0 .. n) during (k in 1 .. n) { v[i, j, k] = v[i + 1, j, k - 1] }");
  EXPECT_TRUE(schedule_sliding(program).time_loops.empty());
}

}  // namespace
}  // namespace halogen::test
