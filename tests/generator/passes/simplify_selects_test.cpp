#include "generator/passes/simplify_selects.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

void expect_simplified(const std::string& before, const std::string& after) {
  expect_rewrite(simplify_selects, make_store_nest(before), make_store_nest(after));
}
void expect_kept(const std::string& value) { expect_simplified(value, value); }

TEST(SimplifySelects, AFlagThatIsComparedIsItsCondition) {
  expect_simplified("select(f64(select(b[i] > 0.0, 1, 0)) == 0.0, c[i], d[i])",
                    "select(b[i] > 0.0, d[i], c[i])");
}

TEST(SimplifySelects, ArithmeticOnFlagsIsLogic) {
  expect_simplified("select(b[i] > 0.0, 1.0, 0.0) * select(c[i] > 0.0, 1.0, 0.0)",
                    "select(b[i] > 0.0 && c[i] > 0.0, 1.0, 0.0)");
  expect_simplified(
      "select(b[i] > 0.0, 1.0, 0.0) + select(c[i] > 0.0, 1.0, 0.0) * (1.0 - select(b[i] > 0.0, "
      "1.0, 0.0))",
      "select(b[i] > 0.0 || c[i] > 0.0, 1.0, 0.0)");
}

TEST(SimplifySelects, KeepsFlagsThatGiveThreeValues) {
  expect_kept("select(b[i] > 0.0, 1.0, 0.0) + select(c[i] > 0.0, 1.0, 0.0)");
  // 0 and -0 are two.
  expect_kept("select(b[i] > 0.0, -1.0, 0.0) * select(c[i] > 0.0, 1.0, 0.0)");
}

TEST(SimplifySelects, KeepsAProductWithAFlagWhichMayBeNanOrMinusZero) {
  expect_kept("c[i] * select(b[i] > 0.0, 1.0, 0.0)");
}

TEST(SimplifySelects, TakesCommonTermsOutOfBothArms) {
  expect_simplified("select(b[i] > 0.0, c[i] * x + e[i], e[i] + x * d[i])",
                    "select(b[i] > 0.0, c[i], d[i]) * x + e[i]");
}

TEST(SimplifySelects, FollowsArmsThatUseTheirValuesTwice) {
  expect_simplified(
      "select(b[i] > 0.0, (c[i] - d[i]) / (c[i] - d[i] + c[i]), (d[i] - c[i]) / (d[i] - c[i] + "
      "d[i]))",
      "(select(b[i] > 0.0, c[i], d[i]) - select(b[i] > 0.0, d[i], c[i])) / (select(b[i] > 0.0, "
      "c[i], d[i]) - "
      "select(b[i] > 0.0, d[i], c[i]) + select(b[i] > 0.0, c[i], d[i]))");
}

TEST(SimplifySelects, KeepsArmsWhereNothingIsSaved) {
  expect_kept("select(b[i] > 0.0, c[i] + d[i], c[i + 1] + d[i + 1])");
  expect_kept("select(b[i] > 0.0, c[i] * x, d[i] * x) + c[i] * x");
  expect_kept("select(b[i] > 0.0, c[i] - e[i], e[i] - d[i])");
}

TEST(SimplifySelects, KeepsTheConditionsThatGuardLoads) {
  expect_kept("select(b[i] > 0.0, select(i > 0, c[i - 1], x), select(i < n - 1, c[i + 1], x))");
}

TEST(SimplifySelects, OneGoesWhereItsConditionIsKnown) {
  expect_rewrite(
      simplify_selects,
      "nest r(i in 0 .. n) { a[i] = select(b[i] > x, c[i], d[i]) * x when b[i] > x && flag }",
      "nest r(i in 0 .. n) { a[i] = c[i] * x when b[i] > x && flag }");
  expect_rewrite(
      simplify_selects,
      "nest r(i in 0 .. n) { a[i] = select(b[i] > x, x, select(b[i] > x, c[i], d[i]) * x) }",
      "nest r(i in 0 .. n) { a[i] = select(b[i] > x, x, d[i] * x) }");
}

TEST(SimplifySelects, OneThatGoesLeavesTheOtherStoresAlone) {
  expect_rewrite(
      simplify_selects,
      "nest r(i in 0 .. n) { e[i] = x a[i] = select(b[i] > x, c[i], d[i]) when b[i] > x }",
      "nest r(i in 0 .. n) { e[i] = x a[i] = c[i] when b[i] > x }");
}

TEST(SimplifySelects, NotOneThatIsUsedElsewhereOrBoundsASubscript) {
  expect_unchanged(simplify_selects,
                   "nest r(i in 0 .. n) { let y = select(b[i] > x, c[i], d[i]) a[i] = y when b[i] "
                   "> x e[i] = y }");
  expect_unchanged(
      simplify_selects,
      "nest r(i in 0 .. n) { a[i] = c[i32(select(b[i] < 3.0, b[i], 3.0))] when b[i] < 3.0 }");
}

}  // namespace
}  // namespace halogen::test
