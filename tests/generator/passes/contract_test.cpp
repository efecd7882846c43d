#include "generator/passes/contract.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

ir::Program contracted(const std::string& value) {
  return contract(parse(make_store_nest(value), "fast"));
}

TEST(Contract, FusesAProductOnEitherSide) {
  EXPECT_THAT(contracted("x * b[i] + c[i]"),
              HasStages(make_store_nest("multiply_add(x, b[i], c[i])")));
  EXPECT_THAT(contracted("x * b[i] - c[i]"),
              HasStages(make_store_nest("multiply_add(x, b[i], -c[i])")));
  EXPECT_THAT(contracted("c[i] - x * b[i]"),
              HasStages(make_store_nest("multiply_add(-x, b[i], c[i])")));
}

TEST(Contract, FollowsHornersRule) {
  EXPECT_THAT(contracted("(x * b[i] + 2.0) * b[i] + 3.0"),
              HasStages(make_store_nest("multiply_add(multiply_add(x, b[i], 2.0), b[i], 3.0)")));
}

TEST(Contract, ChainsASumOfProductsOntoWhatItIsAddedTo) {
  EXPECT_THAT(
      contracted("e[i] - (x * b[i] + c[i] * d[i])"),
      HasStages(make_store_nest("multiply_add(-c[i], d[i], multiply_add(-x, b[i], e[i]))")));
  // A difference that the source puts in parentheses stays as it is.
  EXPECT_THAT(contracted("e[i] + (x * b[i] - c[i])"),
              HasStages(make_store_nest("e[i] + multiply_add(x, b[i], -c[i])")));
}

TEST(Contract, InvertsADivisorThatHoldsStillAlongTheRow) {
  EXPECT_THAT(contracted("b[i] / x"), HasStages(R"(nest r(i in 0 .. n) {
    let scale = select(fabs(x) < 2.2250738585072014e-308, 18014398509481984.0,
                       select(4.49423283715579e+307 < fabs(x), 0.25, 1.0))
    a[i] = b[i] * (1.0 / (x * scale)) * scale
  })"));
  for (const double divisor : {1e-320, 1.7e308}) {
    const Memory quotients = interpret(contracted("(x * f64(i + 1)) / x"),
                                       {{"n", ir::integer(1)}, {"x", ir::real(divisor)}});
    EXPECT_NEAR(quotients.at("a").at({0})->real(), 1, 3e-16) << divisor;
  }
  for (const char* value : {"x / b[i]", "b[i] / c[i]", "b[i] / 0.0", "b[i] / 1e300", "f64(i / n)"})
    EXPECT_THAT(contracted(value), HasStages(make_store_nest(value)));
}

TEST(Contract, LeavesSharedProductsAndIntegers) {
  for (const char* value :
       {"(x * b[i] + 1.0) / (x * b[i])", "x * b[i] - x * b[i]", "f64(i * n + i)"}) {
    EXPECT_THAT(contracted(value), HasStages(make_store_nest(value)));
  }
}

TEST(Contract, MultipliesOutSmallWholePowersOnly) {
  EXPECT_THAT(contracted("pow(b[i], 3.0)"), HasStages(make_store_nest("b[i] * b[i] * b[i]")));
  for (const char* value : {"pow(b[i], 1.5)", "pow(b[i], 5.0)", "pow(b[i], x)"})
    EXPECT_THAT(contracted(value), HasStages(make_store_nest(value)));
}

TEST(Contract, LeavesExactPrograms) {
  expect_unchanged(contract, make_store_nest("x * b[i] + pow(c[i], 3.0) / x"));
}

}  // namespace
}  // namespace halogen::test
