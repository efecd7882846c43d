#include "validate/compare.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "validate/timing.hpp"
#include "validate/values.hpp"

namespace halogen::validate {
namespace {

Grid copy_of(const Grid& grid) {
  Grid twin = grid.blank_twin();
  twin.copy_from(grid);
  return twin;
}

/// An output on 0 <= i < 3, which both sides have written with 1, -100 and 0.
class Compare : public testing::Test {
 protected:
  Compare() {
    for (const Grid* grid : {&initial, &result_grid, &expected_grid}) fill_poison(*grid);
    for (const Field<double>& field : {result, expected}) {
      field(0, 0, 0) = 1;
      field(1, 0, 0) = -100;
      field(2, 0, 0) = 0;
    }
  }

  Comparison run(const Tolerance& tolerance = {}) const {
    return compare({initial.whole(), result_grid.whole(), expected_grid.whole(), Box{3}, true},
                   {tolerance});
  }

  Grid initial{Type::kDouble, Box{{-1, 4}}, Packing::kPadded};
  Grid result_grid = copy_of(initial);
  Grid expected_grid = copy_of(initial);

  Field<double> result = result_grid.view<double>();
  Field<double> expected = expected_grid.view<double>();
};

constexpr Tolerance kLax{.absolute = 1e300, .relative = 1e300, .ulps = 1e300, .scaled = 1e300};

TEST_F(Compare, EqualBitsPass) {
  EXPECT_TRUE(run().passed());
  EXPECT_EQ(run().points, 3);
  EXPECT_EQ(run().differing, 0);
}

TEST_F(Compare, MeasuresEachError) {
  result(0, 0, 0) = 1.5;
  result(1, 0, 0) = -102;
  const Comparison report = run();
  EXPECT_EQ(report.differing, 2);
  EXPECT_EQ(report.max_absolute, 2);
  EXPECT_EQ(report.max_relative, 0.5);
  EXPECT_EQ(report.max_ulps, 0x1p51);
  EXPECT_DOUBLE_EQ(report.l2_relative, std::sqrt(4.25 / 10001));
  EXPECT_EQ(report.scaled, 0.02);
  EXPECT_EQ(report.worst, (Index{1, 0, 0}));
}

TEST_F(Compare, TheLastBitAndTheSignOfZeroFailUnlessALimitAllowsThem) {
  result(2, 0, 0) = -0.0;
  EXPECT_FALSE(run().passed());
  EXPECT_TRUE(run({.absolute = 0}).passed());
  result(0, 0, 0) = std::nextafter(1.0, 2.0);
  EXPECT_FALSE(run({.ulps = 0}).passed());
  EXPECT_TRUE(run({.ulps = 1}).passed());
  EXPECT_TRUE(run({.relative = 1e-15}).passed());
}

TEST_F(Compare, TheFastToleranceFollowsTheScaleOfTheField) {
  result(2, 0, 0) = 0.9e-11;
  EXPECT_TRUE(run(default_fast_tolerance(false)).passed());
  result(2, 0, 0) = 1.1e-11;
  EXPECT_FALSE(run(default_fast_tolerance(false)).passed());
}

TEST_F(Compare, NanPassesOnlyOnBothSides) {
  result(1, 0, 0) = NAN;
  EXPECT_EQ(run(kLax).non_finite_mismatches, 1);
  EXPECT_FALSE(run(kLax).passed());
  expected(1, 0, 0) = -NAN;
  EXPECT_TRUE(run().passed());
  result(1, 0, 0) = INFINITY;
  EXPECT_FALSE(run(kLax).passed());
}

TEST_F(Compare, AnUnwrittenPointFailsEvenWhereNanIsExpected) {
  expected(0, 0, 0) = NAN;
  result(0, 0, 0) = result(-1, 0, 0);
  EXPECT_EQ(run(kLax).unwritten, 1);
  EXPECT_FALSE(run(kLax).passed());
}

TEST_F(Compare, AWriteOutsideTheRegionFails) {
  result(3, 0, 0) = 0;
  EXPECT_EQ(run(kLax).stray_writes, 1);
  EXPECT_EQ(run(kLax).worst, (Index{3, 0, 0}));
  EXPECT_FALSE(run(kLax).passed());
}

TEST(Values, SeededDataDoesNotDependOnTheLayoutOrTheBounds) {
  const Grid small(Type::kFloat, Box{2, 2, 2}, Packing::kKFastest);
  const Grid large(Type::kFloat, Box{2, 2, 2}.grow(3), Packing::kPadded);
  fill_seeded(small, 1, "u", std::nullopt);
  fill_seeded(large, 1, "u", std::nullopt);
  EXPECT_EQ(small.view<float>()(1, 0, 1), large.view<float>()(1, 0, 1));
  fill_seeded(large, 1, "v", std::nullopt);
  EXPECT_NE(small.view<float>()(1, 0, 1), large.view<float>()(1, 0, 1));
}

TEST(Timing, TheMedianIgnoresAnOutlier) {
  const Timing timing = summarise({4, 100, 3, 5, 1});
  EXPECT_EQ(timing.median, 4);
  EXPECT_EQ(timing.spread, 0.5);
}

}  // namespace
}  // namespace halogen::validate
