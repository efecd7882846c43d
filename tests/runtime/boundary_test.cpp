// Boundary conditions and totals in a plain build.
#include <gmock/gmock.h>

#include <halogen/boundary.hpp>
#include <halogen/halogen.hpp>
#include <halogen/totals.hpp>
#include <random>
#include <vector>

namespace halogen {
namespace {

/// The numbers 1 to `count`, with two layers on each side.
std::vector<double> filled(Ends ends, int count = 3) {
  std::vector<double> values(count + 4, 99);
  const Field<double, J> field(values.data(), {1, {-2, count + 2}});
  for (const int j : Range(count)) field(j) = j + 1;
  fill_halo<2>(field, {1, count}, {}, ends);
  return values;
}

TEST(Boundaries, FillEachEnd) {
  using testing::ElementsAre;
  EXPECT_THAT(filled(periodic()), ElementsAre(2, 3, 1, 2, 3, 1, 2));
  EXPECT_THAT(filled(mirror()), ElementsAre(2, 1, 1, 2, 3, 3, 2));
  EXPECT_THAT(filled(mirror().on_points().negated()), ElementsAre(-3, -2, 1, 2, 3, -2, -1));
  EXPECT_THAT(filled({fixed(7), zero_gradient()}), ElementsAre(7, 7, 1, 2, 3, 3, 3));
  EXPECT_THAT(filled({{}, fixed(7)}), ElementsAre(99, 99, 1, 2, 3, 7, 7));
}

TEST(Boundaries, OnlyAMirrorNeedsADomainAsWideAsItsHalo) {
  EXPECT_THAT(filled(periodic(), 1), testing::Each(1));
  EXPECT_DEATH(filled(mirror(), 1), "the domain is narrower than the halo that mirrors it");
}

TEST(Boundaries, ALaterAxisFillsTheCorners) {
  const Array<int, I, J> field(Box{2, 2}.grow(1));
  for_each({2, 2}, [&](int i, int j, int) { field(i, j) = 10 * i + j + 1; });
  fill_halo<1>(field, {2, 2}, periodic(), {zero_gradient(), fixed(-5)});
  EXPECT_EQ(field(-1, -1), 11);
  EXPECT_EQ(field(2, 2), -5);
}

Totals totals_of(const std::vector<double>& values) {
  return totals(Box{1, static_cast<int>(values.size())},
                [&](int, int j, int) { return values[j]; });
}

TEST(Totals, TheSumIsRoundedOnce) {
  constexpr double kLeast = 0x1p-1074;
  constexpr double kMost = 0x1.fffffffffffffp1023;
  EXPECT_EQ(totals_of({1e300, 1, -1e300}).sum(), 1);
  EXPECT_EQ(totals_of({1, 0x1p-53}).sum(), 1);
  EXPECT_EQ(totals_of({1, 0x1p-53, kLeast}).sum(), 1 + 0x1p-52);
  EXPECT_EQ(totals_of({-1, -0x1p-53, kLeast}).sum(), -1);
  EXPECT_EQ(totals_of({kLeast, kLeast, -3 * kLeast}).sum(), -kLeast);
  EXPECT_EQ(totals_of({kMost, kMost, -kMost}).sum(), kMost);
  EXPECT_EQ(totals_of({kMost, kMost}).sum(), INFINITY);
  EXPECT_EQ(totals_of(std::vector(100'000, 2 - 0x1p-52)).sum(), 100'000 * (2 - 0x1p-52));
  EXPECT_EQ(totals_of({}).sum(), 0);
}

TEST(Totals, NanAndInfinityKeepTheirMeaning) {
  EXPECT_EQ(totals_of({1, -INFINITY}).sum(), -INFINITY);
  EXPECT_EQ(totals_of({1, -INFINITY}).max(), 1);
  EXPECT_THAT(totals_of({INFINITY, -INFINITY}).sum(), testing::IsNan());
  EXPECT_THAT(totals_of({1, NAN, 2}).min(), testing::IsNan());
}

TEST(Totals, OppositesCancelInAnyOrder) {
  std::mt19937_64 random(1);
  std::vector<double> values = {0.1};
  for (int n = 0; n < 5000; ++n) {
    const double value = std::ldexp(static_cast<double>(random()), n % 2000 - 1100);
    values.insert(values.end(), {value, -value});
  }
  std::shuffle(values.begin(), values.end(), random);
  EXPECT_EQ(totals_of(values).sum(), 0.1);
}

}  // namespace
}  // namespace halogen
