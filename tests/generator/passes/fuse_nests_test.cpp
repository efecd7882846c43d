#include "generator/passes/fuse_nests.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

ir::Program fused(const ir::Program& program) { return fuse_nests(program); }

std::string two_nests(const std::string& first, const std::string& second) {
  return "nest p(i in 0 .. n) { " + first + " } nest q(i in 0 .. n) { " + second + " }";
}

TEST(FuseNests, ALaterReadSeesTheEarlierStore) {
  expect_rewrite(fused, two_nests("a[i] = a[i] + x", "b[i] = a[i] * c[i + 1]"),
                 "nest p(i in 0 .. n) { a[i] = a[i] + x  b[i] = (a[i] + x) * c[i + 1] }");
}

TEST(FuseNests, AnEarlierReadDoesNotSeeTheLaterStore) {
  expect_rewrite(fused, two_nests("b[i] = a[i]", "a[i] = c[i]"),
                 "nest p(i in 0 .. n) { b[i] = a[i]  a[i] = c[i] }");
}

TEST(FuseNests, AConditionalStoreKeepsTheOldValue) {
  expect_rewrite(fused, two_nests("a[i] = x", "a[i] = b[i] when b[i] > 0.0"),
                 "nest p(i in 0 .. n) { a[i] = select(b[i] > 0.0, b[i], x) }");
  expect_rewrite(
      fused, two_nests("a[i] = x when b[i] > 0.0", "c[i] = a[i]"),
      "nest p(i in 0 .. n) { a[i] = x when b[i] > 0.0  c[i] = select(b[i] > 0.0, x, a[i]) }");
}

TEST(FuseNests, ProducersInBetweenMoveAhead) {
  expect_rewrite(fused,
                 "nest p(i in 0 .. n) { a[i] = x } stage t(i) { t[i] = c[i] } nest q(i in 0 .. n) "
                 "{ b[i] = t[i] }",
                 "stage t(i) { t[i] = c[i] } nest p(i in 0 .. n) { a[i] = x  b[i] = t[i] }");
}

TEST(FuseNests, LeavesDependencesBetweenPoints) {
  expect_unchanged(fused, two_nests("a[i] = x", "b[i] = a[i + 1]"));
  expect_unchanged(fused, two_nests("b[i] = a[i - 1]", "a[i] = x"));
  expect_unchanged(fused, two_nests("u[i, 0, 0] = x", "a[i] = u[i, 0, n - 1]"));
}

TEST(FuseNests, LeavesDependencesThroughProducers) {
  expect_unchanged(fused, "stage t(i) { t[i] = a[i] }" + two_nests("b[i] = t[i - 1]", "a[i] = x"));
  expect_unchanged(fused,
                   "nest p(i in 0 .. n) { a[i] = x } stage t(i) { t[i] = a[i] } nest q(i in 0 .. "
                   "n) { b[i] = t[i] }");
}

TEST(FuseNests, LeavesNestsOverOtherPoints) {
  for (const std::string header :
       {"(i in 0 .. n + 1)", "(i in 0 .. n) when flag", "(i in 0 .. n) during (s in 0 .. 2)"}) {
    expect_unchanged(fused,
                     "nest p(i in 0 .. n) { a[i] = x } nest q" + header + " { b[i] = b[i] + x }");
  }
}

}  // namespace
}  // namespace halogen::test
