#include "generator/passes/merge_producers.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

const std::string kTwo = "stage s(i) { s[i] = a[i] * b[i] } stage t(i) { t[i] = a[i] * c[i] } ";
const std::string kDifferences = "nest r(i in 0 .. n) { d[i] = s[i + 1] - s[i] + t[i + 1] - t[i] }";

TEST(MergeProducers, ThoseThatShareALoadAndTheirReads) {
  expect_rewrite(merge_producers, kTwo + kDifferences,
                 "stage t(i) { s[i] = a[i] * b[i]  t[i] = a[i] * c[i] }" + kDifferences);
}

TEST(MergeProducers, AndThenWhatThoseRead) {
  expect_rewrite(merge_producers,
                 "stage p(i) { p[i] = e[i] + b[i] } stage q(i) { q[i] = e[i] + c[i] } "
                 "stage s(i) { s[i] = a[i] * p[i] } stage t(i) { t[i] = a[i] * q[i] }" +
                     kDifferences,
                 "stage q(i) { p[i] = e[i] + b[i]  q[i] = e[i] + c[i] } "
                 "stage t(i) { s[i] = a[i] * p[i]  t[i] = a[i] * q[i] }" +
                     kDifferences);
}

TEST(MergeProducers, NotWithNothingInCommon) {
  expect_unchanged(merge_producers,
                   "stage s(i) { s[i] = b[i] } stage t(i) { t[i] = c[i] }" + kDifferences);
}

TEST(MergeProducers, NotIfOneWouldReadMore) {
  expect_unchanged(merge_producers, kTwo + "nest r(i in 0 .. n) { d[i] = s[i + 1] + t[i] }");
  expect_unchanged(merge_producers,
                   kTwo + "nest r(i in 0 .. n) { d[i] = select(i > 0, s[i], x) + t[i] }");
}

TEST(MergeProducers, NotIfOneReadsTheOther) {
  expect_unchanged(merge_producers,
                   "stage s(i) { s[i] = a[i] } stage t(i) { t[i] = a[i] * s[i] }" + kDifferences);
}

}  // namespace
}  // namespace halogen::test
