#include <fmt/format.h>

#include "generator/schedule/twins.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

constexpr const char* kPlane = "(i in 0 .. n, j in 0 .. n)";

/// Each group's nests, with their sweeps and lags, and then its windows.
std::string summarize_columns(const std::string& stages) {
  const ir::Program program =
      parse("local t: f64[i, j, k]" +
            fmt::format(fmt::runtime(stages), fmt::arg("cube", kCube), fmt::arg("plane", kPlane)));
  std::vector<std::string> groups;
  for (const Group& group : schedule_sliding(program).groups) {
    std::string& text = groups.emplace_back(group.column_rank ? "columns" : "tiles");
    for (const Member& member : group.members)
      text += ' ' + member.stage->name +
              (member.sweep > 0 ? fmt::format("@{}+{}", member.sweep, member.lag) : "");
    for (const ColumnLocal& local : group.locals)
      text += local.window ? fmt::format(" [{} levels]", local.window->depth) : " [whole]";
  }
  return fmt::format("{}", fmt::join(groups, "; "));
}

TEST(Columns, AProducerJoinsTheSweepThatReadsIt) {
  EXPECT_EQ(summarize_columns(R"(nest p{cube} {{ t[i, j, k] = u[i + 1, j, k] }}
    nest s{plane} during (l in 1 .. n - 1) {{ v[i, j, l] = v[i, j, l - 1] + t[i, j, l + 1] + t[i, j, l - 1] }})"),
            "columns p@1+0 s@1+1 [3 levels]");
}

TEST(Columns, ABackwardSweepWaitsForAllLevels) {
  EXPECT_EQ(summarize_columns(
                R"(nest p{plane} during (l in 1 .. n) {{ t[i, j, l] = t[i, j, l - 1] + u[i, j, l] }}
    nest s{plane} during (m in 1 .. n descending) {{ v[i, j, m] = v[i, j, m + 1] + t[i, j, m] }})"),
            "columns p@1+0 s [whole]");
}

TEST(Columns, AReadOfOneLevelEndsASweep) {
  EXPECT_EQ(summarize_columns(R"(nest p{cube} {{ t[i, j, k] = u[i, j, k] }}
    nest s{plane} during (l in 1 .. n) {{ v[i, j, l] = v[i, j, l - 1] + t[i, j, n - 1] }})"),
            "columns p s@1+0 [whole]");
}

TEST(Columns, AnIndependentNestMovesAheadOfTheSweep) {
  EXPECT_EQ(summarize_columns(R"(nest p{cube} {{ t[i, j, k] = u[i, j, k] }}
    nest top{plane} {{ v[i, j, 0] = x }}
    nest s{plane} during (l in 1 .. n) {{ v[i, j, l] = v[i, j, l - 1] + t[i, j, l] }})"),
            "columns top p@1+0 s@1+0 [1 levels]");
}

TEST(Columns, ANeighbourIsNotInTheColumn) {
  EXPECT_EQ(summarize_columns(R"(nest p{cube} {{ w[i, j, k] = u[i, j, k] }}
    nest s{plane} during (l in 1 .. n) {{ v[i, j, l] = v[i, j, l - 1] + w[i + 1, j, l] }})"),
            "tiles p; columns s@1+0");
  EXPECT_EQ(
      summarize_columns("nest s{plane} during (l in 1 .. n) {{ v[i, j, l] = v[i + 1, j, l - 1] }}"),
      "tiles s");
}

bool takes_twins(const std::string& stages, Flow flow) {
  ir::Program program = parse(stages);
  program.keeps_order = true;
  return !allowed_twins(schedule_sliding(program), {{"a", "b"}, {"b", "a"}}, flow).empty();
}

TEST(Twins, WithinANestOnlyTheSamePointMayBeRead) {
  EXPECT_TRUE(takes_twins("nest r(i in 0 .. n) { a[i] = b[i] + c[i + 1] }", Flow::kNone));
  EXPECT_FALSE(takes_twins("nest r(i in 0 .. n) { a[i] = b[i + 1] }", Flow::kBetweenGroups));
  EXPECT_FALSE(takes_twins("nest r(i in 0 .. n) { a[i] = x  c[i] = b[i] }", Flow::kBetweenGroups));
}

TEST(Twins, ALaterReadSeesTheStore) {
  for (const char* stages : {"nest r(i in 0 .. n) { a[i] = x } nest s(i in 0 .. n) { c[i] = b[i] }",
                             "nest r(i in 0 .. n) during (t in 0 .. n) { a[i] = b[i] + x } nest "
                             "s(i in 0 .. n) during (t in 0 .. n) { c[i] = c[i] + a[i + 1] }"}) {
    EXPECT_FALSE(takes_twins(stages, Flow::kNone));
    EXPECT_TRUE(takes_twins(stages, Flow::kBetweenGroups));
  }
}

}  // namespace
}  // namespace halogen::test
