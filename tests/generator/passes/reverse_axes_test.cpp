#include "generator/passes/reverse_axes.hpp"

#include "generator/schedule/schedule.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

TEST(ReverseAxes, TurnsFieldsStagesAndSubscriptsRound) {
  const ir::Program reversed = reverse_axes(parse(R"(
    stage s(i, j, k) { s[i, j, k] = u[i + 1, j, k] * a[i] }
    nest r(i in 0 .. n, j in 1 .. n, k in 2 .. n) { v[i, j, k] = s[i, j - 1, k + 2] * f64(k) })"));
  EXPECT_THAT(reversed, HasStages(R"(
    stage s(k, j, i) { s[k, j, i] = u[k, j, i + 1] * a[i] }
    nest r(k in 2 .. n, j in 1 .. n, i in 0 .. n) { v[k, j, i] = s[k + 2, j - 1, i] * f64(k) })"));
  EXPECT_THAT(reversed.field("a")->axes, testing::ElementsAre(2));
  EXPECT_THAT(reversed.field("u")->axes, testing::ElementsAre(0, 1, 2));
}

TEST(ReverseAxes, IsScheduledForNestsButNotForSweeps) {
  const ir::Program nest =
      parse("nest r(i in 0 .. n, j in 0 .. n, k in 0 .. n) { v[i, j, k] = x }");
  EXPECT_NE(schedule_sliding(nest).reversed, nullptr);
  const ir::Program sweep = parse(
      "nest r(i in 0 .. n, j in 0 .. n) during (k in 1 .. n) { v[i, j, k] = v[i, j, k - 1] }");
  EXPECT_EQ(schedule_sliding(sweep).reversed, nullptr);
}

}  // namespace
}  // namespace halogen::test
