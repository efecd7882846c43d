#include "generator/passes/inline_producers.hpp"

#include <fmt/format.h>

#include "generator/ir/problem.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

ir::Program by_cost(const ir::Program& program) {
  return inline_producers(program, plan_inlining(program, &kCpuCosts));
}
ir::Program only_irregular(const ir::Program& program) {
  return inline_producers(program, plan_inlining(program, nullptr));
}

std::size_t node_count(const ir::Program& program) {
  std::size_t count = 0;
  for (const ir::Stage& stage : program.stages) count += ir::post_order(stage.roots()).size();
  return count;
}

/// `formula` has {0} for the stage before.
ir::Program chain(int length, const std::string& formula, const std::string& hint = "") {
  std::string text = "stage s0(i, j, k) { s0[i, j, k] = u[i, j, k] }";
  for (int n = 1; n <= length; ++n) {
    text += fmt::format("stage s{0}(i, j, k) {1} {{ s{0}[i, j, k] = {2} }}", n, hint,
                        fmt::format(fmt::runtime(formula), fmt::format("s{}", n - 1)));
  }
  return parse(
      text +
      fmt::format("nest r(i in 0 .. n, j in 0 .. 1, k in 0 .. 1) {{ v[i, j, k] = s{}[i, j, k] }}",
                  length));
}

constexpr const char* kFivePoints =
    "{0}[i - 1, j, k] + {0}[i + 1, j, k] + {0}[i, j - 1, k] + {0}[i, j + 1, k] + {0}[i, j, k]";

TEST(Inline, ShiftsTheDefinitionByTheOffsetOfTheRead) {
  expect_rewrite(
      by_cost,
      "stage t(i) { t[i] = a[i + 1] - a[i] * f64(i) } nest r(i in 0 .. n) { b[i] = t[i - 1] }",
      "nest r(i in 0 .. n) { b[i] = a[i] - a[i - 1] * f64(i - 1) }");
}

TEST(Inline, ServesSeveralConsumers) {
  expect_rewrite(
      by_cost,
      "stage t(i) { t[i] = x * a[i] } nest p(i in 0 .. n) { b[i] = t[i] } nest q(i in 1 .. 4) { "
      "c[i] = t[i + 1] }",
      "nest p(i in 0 .. n) { b[i] = x * a[i] } nest q(i in 1 .. 4) { c[i] = x * a[i + 1] }");
}

TEST(Inline, ResultsOfOneStageShareTheirWork) {
  expect_rewrite(by_cost,
                 "stage t(i) { let y = exp(a[i])  p[i] = y + x  q[i] = y > x } nest r(i in 0 .. n) "
                 "{ b[i] = p[i] when q[i] }",
                 "nest r(i in 0 .. n) { let y = exp(a[i])  b[i] = y + x when y > x }");
}

TEST(Inline, KeepsAnExpensiveStageThatIsReadTwice) {
  expect_unchanged(
      by_cost, "stage t(i) { t[i] = exp(a[i]) } nest r(i in 0 .. n) { b[i] = t[i - 1] + t[i] }");
}

TEST(Inline, WorkThatTheReaderAlreadyDoesIsFree) {
  expect_rewrite(
      by_cost,
      "stage t(i) { t[i] = exp(a[i]) } nest r(i in 0 .. n) { b[i] = t[i - 1] + t[i] * exp(a[i]) }",
      "nest r(i in 0 .. n) { b[i] = exp(a[i - 1]) + exp(a[i]) * exp(a[i]) }");
}

TEST(Inline, PragmasOverrideTheCostModel) {
  expect_unchanged(by_cost,
                   "stage t(i) buffer { t[i] = a[i] } nest r(i in 0 .. n) { b[i] = t[i] }");
  expect_rewrite(
      by_cost,
      "stage t(i) inline { t[i] = exp(a[i]) } nest r(i in 0 .. n) { b[i] = t[i - 1] + t[i] }",
      "nest r(i in 0 .. n) { b[i] = exp(a[i - 1]) + exp(a[i]) }");
}

TEST(Inline, WhenOffItInlinesOnlyWhatCannotBeStored) {
  expect_unchanged(only_irregular,
                   "stage t(i) inline { t[i] = a[i] } nest r(i in 0 .. n) { b[i] = t[i] }");
  expect_rewrite(only_irregular,
                 "stage t(i) buffer { t[i] = a[i + 1] } nest r(i in 0 .. n) { b[i] = t[n] }",
                 "nest r(i in 0 .. n) { b[i] = a[n + 1] }");
}

TEST(Inline, ForcedInliningGrowsWithTheStencilAndNotWithThePaths) {
  const ir::Program before = chain(40, "{0}[i - 1, j, k] + {0}[i + 1, j, k]", "inline");
  const ir::Program after = by_cost(before);
  EXPECT_EQ(after.stages.size(), 1U);
  EXPECT_LT(node_count(after), 41U * 41U);
  EXPECT_THAT(after, ComputesSameBitsAs(before));
}

TEST(Inline, TheCostModelKeepsADeepChainLinear) {
  const ir::Program before = chain(600, kFivePoints);
  EXPECT_LE(node_count(by_cost(before)), node_count(before));
  EXPECT_LE(node_count(inline_producers(before, plan_inlining(before, &kGpuCosts[0]))),
            10 * node_count(before));
}

TEST(Inline, ForcedGrowthHasALimit) {
  EXPECT_THAT([] { by_cost(chain(600, kFivePoints, "inline")); },
              testing::ThrowsMessage<Problem>(testing::HasSubstr("passes the limit")));
}

}  // namespace
}  // namespace halogen::test
