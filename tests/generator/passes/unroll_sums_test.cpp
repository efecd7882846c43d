#include "generator/passes/unroll_sums.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

ir::Program unrolled(const ir::Program& program) { return unroll_sums(program); }

std::string sweep(const std::string& stores, const std::string& levels = "0 .. n") {
  return "nest s(i in 0 .. n) during (k in " + levels + ") { " + stores + " }";
}

TEST(UnrollSums, FourTermsAreAddedInOrderAndThenTheRest) {
  expect_rewrite(unrolled, sweep("a[i] = a[i] + u[i, 0, k] when i < 3", "0 .. 11"), R"(
    nest s(i in 0 .. n) during (k_quad in 0 .. 2) {
      a[i] = a[i] + u[i, 0, k_quad * 4] + u[i, 0, k_quad * 4 + 1] + u[i, 0, k_quad * 4 + 2] +
             u[i, 0, k_quad * 4 + 3] when i < 3
    }
    nest s_rest(i in 0 .. n) during (k in 8 .. 11) { a[i] = a[i] + u[i, 0, k] when i < 3 })");
}

TEST(UnrollSums, ConditionsAndTotalsThatReadEachOtherKeepTheirBits) {
  for (const char* stores :
       {"a[i] = a[i] * c[k] when c[k] > 0.0", "a[i] = a[i] + c[k] when a[i] < 2.0",
        "a[i] = a[i] + c[k] when i > 1 b[i] = b[i] - a[i]"}) {
    const ir::Program program = parse(sweep(stores, "-1 .. 2 * n"));
    EXPECT_EQ(unroll_sums(program).stages.size(), 2U);
    EXPECT_THAT(unroll_sums(program), ComputesSameBitsAs(program)) << stores;
  }
}

TEST(UnrollSums, LeavesOtherLoops) {
  expect_unchanged(unrolled, sweep("u[i, 0, k] = u[i, 0, k - 1] + a[i]"));
  expect_unchanged(unrolled, sweep("a[i] = a[i] + select(k > 0, c[k - 1], x)"));
  expect_unchanged(unrolled, sweep("a[i] = a[i] + c[k]", "0 .. n descending"));
  expect_unchanged(unrolled, sweep("a[i] = a[i] * x"));
  expect_unchanged(unrolled,
                   sweep("a[i] = a[i] + c[k] + c[k + 1] + c[k + 2] + c[k + 3] + c[k + 4]"));
  expect_unchanged(unrolled, sweep("a[i] = a[i] + c[k]") +
                                 "nest t(i in 0 .. n) during (k in 0 .. n) { u[i, 0, k] = a[i] }");
}

}  // namespace
}  // namespace halogen::test
