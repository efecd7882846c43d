#include "generator/passes/split_nests.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

ir::Program split(const ir::Program& program) { return split_nests(program, 7); }

TEST(SplitNests, PartsStoresThatKeepTooManyValuesAlive) {
  expect_rewrite(split,
                 "nest r(i in 0 .. n) { a[i] = c[i] + c[i + 1] + c[i + 2]  d[i] = x "
                 "b[i] = c[i] * c[i + 1] * c[i + 2] }",
                 "nest r(i in 0 .. n) { a[i] = c[i] + c[i + 1] + c[i + 2]  d[i] = x }"
                 "nest r_2(i in 0 .. n) { b[i] = c[i] * c[i + 1] * c[i + 2] }");
}

TEST(SplitNests, LeavesANestThatFits) {
  expect_unchanged(split, "nest r(i in 0 .. n) { a[i] = c[i] + x  b[i] = c[i] * x }");
}

TEST(SplitNests, LeavesANestThatReadsWhatItWrites) {
  expect_unchanged(split,
                   "nest r(i in 0 .. n) { a[i] = c[i] + c[i + 1] + c[i + 2] "
                   "b[i] = c[i] * c[i + 1] * c[i + 2] * a[i] }");
}

}  // namespace
}  // namespace halogen::test
