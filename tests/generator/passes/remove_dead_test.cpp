#include "generator/passes/remove_dead.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

TEST(RemoveDead, DropsUnreadResultsAndTemporaries) {
  expect_rewrite(remove_dead, R"(scratch t: f64[i]
                   stage s(i) { p[i] = a[i]  q[i] = c[i + 5] }
                   nest unused(i in 0 .. n) { t[i] = t[i] + q[i] }
                   nest r(i in 0 .. n) { b[i] = p[i] })",
                 "stage s(i) { p[i] = a[i] } nest r(i in 0 .. n) { b[i] = p[i] }");
}

TEST(RemoveDead, DropsWhatNeverRuns) {
  expect_rewrite(
      remove_dead,
      "nest never(i in n .. n) { a[i] = x } nest r(i in 0 .. n) { b[i] = x  c[i] = x when false }",
      "nest r(i in 0 .. n) { b[i] = x }");
}

TEST(RemoveDead, KeepsATemporaryThatOnlyAConditionOrTheNextStepReads) {
  expect_unchanged(remove_dead, R"(scratch t: f64[i]
    nest r(i in 0 .. n) during (s in 0 .. 2) { b[i] = x when t[i] > 0.0 }
    nest p(i in 0 .. n) during (s in 0 .. 2) { t[i] = a[i] })");
}

TEST(RemoveDead, DropsUnmentionedDeclarations) {
  EXPECT_EQ(ir::print(remove_dead(parse("assume flag nest r() { b[n] = 1.0 }"))), R"(stencil test {
  scalar n: i32
  scalar flag: bool
  field b: f64[i]
  assume flag
  nest r() {
    b[n] = 1.0
  }
}
)");
}

}  // namespace
}  // namespace halogen::test
