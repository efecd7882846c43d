#include "generator/schedule/schedule.hpp"

#include <fmt/format.h>

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

using Text = std::vector<std::string>;

/// One line for each group.
Text summary(const std::string& stages, bool staged = false) {
  const ir::Program program = parse(stages);
  Text lines;
  const Schedule schedule = staged ? schedule_staged(program) : schedule_sliding(program);
  for (const Group& group : schedule.groups) {
    Text members;
    for (const Member& member : group.members) {
      members.push_back(member.stage->is_nest()
                            ? member.stage->name
                            : fmt::format("{} {} at {}, {}", member.stage->name, describe(member),
                                          member.lead_j, member.lead_k));
    }
    lines.push_back(fmt::format("{}", fmt::join(members, "; ")));
  }
  return lines;
}

TEST(Schedule, AWindowHoldsTheRowsThatItsSlowestReaderNeeds) {
  EXPECT_EQ(summary(fmt::format(R"(
    stage s(i, j, k) {{ s[i, j, k] = u[i, j, k] }}
    stage t(i, j, k) {{ t[i, j, k] = s[i + 5, j + 1, k] + s[i, j, k] }}
    nest r{} {{ v[i, j, k] = t[i, j + 2, k] + s[i, j - 1, k] }})",
                                kCube)),
            Text{"s kept in 5 rows at 3, 0; t kept in 1 row at 2, 0; r"});
}

TEST(Schedule, SeveralLevelsNeedPlanesButOneDoesNot) {
  EXPECT_EQ(summary(fmt::format(R"(
    stage s(i, j, k) {{ s[i, j, k] = u[i, j, k] }}
    stage t(i, j, k) {{ t[i, j, k] = s[i, j, k + 1] }}
    nest r{} {{ v[i, j, k] = t[i, j, k - 1] + t[i, j, k + 1] }})",
                                kCube)),
            Text{"s kept in 1 row at 0, 2; t kept in 3 planes at 0, 1; r"});
}

TEST(Schedule, IndependentNestsShareTheirProducers) {
  EXPECT_EQ(summary("stage t(i) { t[i] = a[i] } nest p(i in 0 .. n) { b[i] = t[i] } nest q(i in 0 "
                    ".. n + 1) { c[i] = t[i] }"),
            Text{"t kept in 1 row at 0, 0; p; q"});
}

TEST(Schedule, ADependenceStartsANewGroup) {
  EXPECT_EQ(summary("nest p(i in 0 .. n) { b[i] = x } nest q(i in 0 .. n) { c[i] = b[i + 1] }"),
            (Text{"p", "q"}));
  EXPECT_EQ(summary("stage t(i) { t[i] = a[i] } nest p(i in 0 .. n) { b[i] = t[i + 1] } nest q(i "
                    "in 0 .. n) { a[i] = x }"),
            (Text{"t kept in 1 row at 0, 0; p", "q"}));
}

TEST(Schedule, StagedKeepsEachProducerWholeAndComputesItOnce) {
  EXPECT_EQ(summary("stage t(i) { t[i] = a[i] } nest p(i in 0 .. n) { b[i] = t[i] } nest q(i in 0 "
                    ".. n) { c[i] = b[i + 1] + t[i] }",
                    /*staged=*/true),
            Text{"t kept whole at 0, 0; p; q"});
}

TEST(Schedule, EachLoopPrefetchesItsShareOfTheFields) {
  const ir::Program program = parse(R"(
    stage t(i) { t[i] = a[i] + b[i] + c[i] + d[i] }
    nest r(i in 0 .. n) { e[i] = t[i] / t[i + 1] / t[i + 2] })");
  const Group group = schedule_sliding(program).groups.at(0);
  EXPECT_EQ(group.members[0].prefetched.size(), 1U);
  EXPECT_EQ(group.members[1].prefetched.size(), 3U);
  EXPECT_TRUE(
      schedule_sliding(program, {.prefetch_bytes = 0}).groups[0].members[1].prefetched.empty());
}

TEST(Schedule, ASweepThatReadsAnotherLevelMayOverlapItsVectors) {
  const auto loop_for = [](const std::string& value) {
    const ir::Program program = parse(
        "nest r(i in 0 .. n, j in 0 .. n) during (k in 1 .. n) { v[i, j, k] = " + value + " }");
    return schedule_sliding(program).groups.at(0).members[0].loop;
  };
  EXPECT_NE(loop_for("v[i, j, k - 1]"), RowLoop::kInPlace);
  EXPECT_EQ(loop_for("v[i, j, k - 1] + v[i, j, k]"), RowLoop::kInPlace);
  EXPECT_EQ(loop_for("v[i, j, 0]"), RowLoop::kInPlace);
}

TEST(Schedule, MarksWhatEachFieldAndLoopNeeds) {
  const ir::Program program =
      parse("nest r(i in 0 .. n) { a[i] = select(i > 0, b[i - 1], c[i]) + c[i]  d[i] = d[i] + x }");
  const Schedule schedule = schedule_sliding(program);
  EXPECT_THAT(schedule.guarded, testing::ElementsAre("b"));
  EXPECT_TRUE(schedule.streamed.contains("a"));
  EXPECT_FALSE(schedule.streamed.contains("d"));
  EXPECT_EQ(schedule.groups[0].members[0].loop, RowLoop::kInPlace);
}

}  // namespace
}  // namespace halogen::test
