#include "generator/passes/forward_stores.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

std::string with_temporary(const std::string& stages) {
  return "local t: f64[i in -9 .. n + 9] " + stages;
}

TEST(ForwardStores, ACoveredTemporaryBecomesAProducer) {
  expect_rewrite(forward_stores,
                 with_temporary("nest p(i in -1 .. n) { t[i] = x * a[i] } nest q(i in 0 .. n) { "
                                "b[i] = t[i - 1] + t[i] }"),
                 "stage t(i) { t[i] = x * a[i] } nest q(i in 0 .. n) { b[i] = t[i - 1] + t[i] }");
}

TEST(ForwardStores, AnOutputIsStillStored) {
  expect_rewrite(
      forward_stores,
      "nest p(i in 0 .. n + 1) { b[i] = x * a[i] } nest q(i in 0 .. n) { c[i] = b[i + 1] }",
      R"(stage b_value(i) { b_value[i] = x * a[i] }
                    nest p(i in 0 .. n + 1) { b[i] = b_value[i] }
                    nest q(i in 0 .. n) { c[i] = b_value[i + 1] })");
}

TEST(ForwardStores, EachWriteIsAVersionOfItsOwn) {
  expect_rewrite(forward_stores, with_temporary(R"(
                   nest p(i in 0 .. n) { t[i] = a[i] } nest q(i in 0 .. n) { b[i] = t[i] }
                   nest r(i in 0 .. n) { t[i] = t[i] * x } nest s(i in 0 .. n) { c[i] = t[i] })"),
                 R"(stage t(i) { t[i] = a[i] } nest q(i in 0 .. n) { b[i] = t[i] }
                    stage t_value_2(i) { t_value_2[i] = t[i] * x } nest s(i in 0 .. n) { c[i] = t_value_2[i] })");
}

TEST(ForwardStores, ReachesThroughAProducer) {
  expect_rewrite(forward_stores,
                 with_temporary("nest p(i in 0 .. n + 1) { t[i] = a[i] } stage s(i) { s[i] = t[i] "
                                "} nest q(i in 0 .. n) { b[i] = s[i + 1] }"),
                 "stage t(i) { t[i] = a[i] } stage s(i) { s[i] = t[i] } nest q(i in 0 .. n) { b[i] "
                 "= s[i + 1] }");
}

TEST(ForwardStores, LeavesReadsBeyondWhatWasWritten) {
  expect_unchanged(
      forward_stores,
      "nest p(i in 0 .. n) { b[i] = a[i] } nest q(i in 0 .. n) { c[i] = b[i] + b[i + 1] }");
  expect_unchanged(forward_stores,
                   "nest p(i in 0 .. 3) { b[i] = a[i] } nest q(i in 0 .. n) { c[i] = b[i] }");
}

TEST(ForwardStores, LeavesStoresThatMayNotHappen) {
  expect_unchanged(
      forward_stores,
      "nest p(i in 0 .. n) { b[i] = x when a[i] > 0.0 } nest q(i in 0 .. n) { c[i] = b[i] }");
  expect_unchanged(
      forward_stores,
      "nest p(i in 0 .. n) when flag { b[i] = x } nest q(i in 0 .. n) { c[i] = b[i] }");
  expect_unchanged(
      forward_stores,
      "nest p(i in 0 .. n) during (s in 1 .. n) { b[i] = x } nest q(i in 0 .. n) { c[i] = b[i] }");
}

TEST(ForwardStores, LeavesADoubleBuffer) {
  expect_unchanged(forward_stores, with_temporary("nest p(i in -1 .. n + 1) { t[i] = a[i] } nest "
                                                  "q(i in 0 .. n) { a[i] = t[i - 1] + t[i + 1] }"));
}

TEST(ForwardStores, LeavesAValueWhoseInputIsOverwrittenInBetween) {
  expect_unchanged(forward_stores,
                   with_temporary("nest p(i in 0 .. n) { t[i] = a[i] } nest q(i in 0 .. n) { a[i] "
                                  "= x } nest r(i in 0 .. n) { b[i] = t[i] }"));
}

TEST(ForwardStores, LeavesUpdatesAndSweeps) {
  expect_unchanged(
      forward_stores,
      "nest p(i in -1 .. n) { a[i] = a[i] + x } nest q(i in 0 .. n) { b[i] = a[i - 1] }");
  expect_unchanged(
      forward_stores,
      "nest p(i in 0 .. n) { a[i] = a[i - 1] + x } nest q(i in 0 .. n) { b[i] = a[i] }");
}

TEST(ForwardStores, LeavesAnOutputThatTheReaderHasToWaitForAnyway) {
  expect_unchanged(forward_stores, R"(
    nest p(i in 0 .. n) { a[i] = d[i] / e[i] }
    nest q(i in 0 .. n) { b[i] = x }
    nest r(i in 0 .. n) { c[i] = a[i] + b[i + 1] })");
}

}  // namespace
}  // namespace halogen::test
