#include "generator/analysis/footprints.hpp"

#include <fmt/format.h>

#include <climits>
#include <regex>

#include "tests/support/ir.hpp"

namespace halogen {
namespace {

using Hull = std::vector<std::pair<std::int64_t, std::int64_t>>;

/// The hull of a region when n and flag have these values.
Hull evaluate(const Region& region, int n = 10, bool flag = true) {
  ir::Rewriter value([&](ir::Expr node) {
    if (node->op != ir::Op::kScalar) return node;
    return node->name == "n" ? ir::integer(n) : ir::boolean(flag);
  });
  Hull hull;
  for (const SymbolicBox& box : region.boxes()) {
    if (value(box.when)->is_false()) continue;
    hull.resize(box.bounds.size(), {INT_MAX, INT_MIN});
    for (std::size_t axis = 0; axis < hull.size(); ++axis) {
      hull[axis] = {std::min(hull[axis].first, value(box.bounds[axis].lo)->bits),
                    std::max(hull[axis].second, value(box.bounds[axis].hi)->bits)};
    }
  }
  return hull;
}

Footprints footprints(const std::string& stages, Evaluation evaluation = Evaluation::kAsWritten) {
  return infer_footprints(test::parse(stages), evaluation);
}

/// What `a[i] = value` reads of b, for 0 <= i < n.
Region reads(const std::string& value) {
  return footprints("nest r(i in 0 .. n) { a[i] = " + value + " }").fields.at("b").read;
}

TEST(Footprints, OffsetsAddUpThroughProducers) {
  const Footprints result = footprints(R"(
    stage s(i, j, k) { s[i, j, k] = u[i - 1, j, k] + u[i, j + 1, k] * a[j] }
    stage t(i, j, k) { t[i, j, k] = s[i - 1, j, k + 2] }
    nest r(i in 0 .. n, j in 0 .. n, k in 0 .. n) { v[i, j, k] = t[i, j, k] + s[i + 1, j - 3, k] })");
  EXPECT_EQ(evaluate(result.stages.at("s")), (Hull{{-1, 11}, {-3, 10}, {0, 12}}));
  EXPECT_EQ(evaluate(result.fields.at("u").read), (Hull{{-2, 11}, {-3, 11}, {0, 12}}));
  EXPECT_EQ(evaluate(result.fields.at("a").read), (Hull{{-3, 10}}));
  EXPECT_EQ(evaluate(result.fields.at("v").written), (Hull{{0, 10}, {0, 10}, {0, 10}}));
}

TEST(Footprints, AnEmptyNestReadsNothing) {
  EXPECT_EQ(evaluate(reads("b[i - 1] + b[i + 1] + b[7]"), 0), Hull{});
}

TEST(Footprints, FixedAndShiftedSubscripts) {
  EXPECT_EQ(evaluate(reads("b[-4] + b[i + n]")), (Hull{{-4, 20}}));
}

TEST(Footprints, ConditionsOnDataGoBothWaysAndAreReadsThemselves) {
  EXPECT_EQ(evaluate(reads("select(b[i - 2] > 0.0, b[i + 1], x)")), (Hull{{-2, 11}}));
}

TEST(Footprints, ConditionsOnIndicesKeepReadsInside) {
  for (const char* value : {"select(i > 0, b[i - 1], x) + select(i + 1 < n, b[i + 1], x)",
                            "select(i == 0 || n - 1 == i, b[i], b[i - 1] + b[i + 1])",
                            "select(i != 0 && b[i - 1] > 0.0, x, b[i])",
                            "select(c[i] > 0.0 && 1 <= i, b[i - 1], b[i])"}) {
    EXPECT_EQ(evaluate(reads(value)), (Hull{{0, 10}})) << value;
  }
}

TEST(Footprints, AWrongGuardStillShows) {
  EXPECT_EQ(evaluate(reads("select(i > 0, b[i - 2], x)")), (Hull{{-1, 8}}));
  EXPECT_EQ(evaluate(reads("select(i > 0 || c[i] > 0.0, b[i - 1], x)")), (Hull{{-1, 9}}));
}

TEST(Footprints, AFlagThatIsOffHidesAField) {
  EXPECT_EQ(evaluate(reads("select(flag, b[i], x)"), 10, true), (Hull{{0, 10}}));
  EXPECT_EQ(evaluate(reads("select(flag, b[i], x)"), 10, false), Hull{});
}

TEST(Footprints, AReadInBothArmsIsUnconditional) {
  EXPECT_TRUE(reads("select(i == 3, b[i], 2.0 * b[i])").contains(reads("b[i]")));
}

TEST(Footprints, GuardsReachThroughProducersUnlessBothArmsAreComputed) {
  const std::string stages =
      "stage t(i) { t[i] = b[i] - b[i - 1] } nest r(i in 0 .. n) { a[i] = t[i] when i > 0 }";
  EXPECT_EQ(evaluate(footprints(stages).fields.at("b").read), (Hull{{0, 10}}));
  EXPECT_EQ(evaluate(footprints(stages).fields.at("a").written), (Hull{{1, 10}}));
  EXPECT_EQ(evaluate(footprints(stages, Evaluation::kBothArms).fields.at("b").read),
            (Hull{{-1, 10}}));
}

TEST(Footprints, BoundaryConditionsInEachStageOfAChainStayAFewBoxes) {
  for (const std::string formula : {"select(i == 0 || i == n - 1, $[i], $[i - 1] + $[i + 1])",
                                    "select(i > 0, $[i - 1], $[i])"}) {
    std::string stages = "stage s0(i) { s0[i] = b[i] }";
    for (int n = 1; n <= 200; ++n) {
      stages +=
          fmt::format("stage s{0}(i) {{ s{0}[i] = {1} }}", n,
                      std::regex_replace(formula, std::regex("\\$"), fmt::format("s{}", n - 1)));
    }
    const Region read =
        footprints(stages + "nest r(i in 0 .. n) { a[i] = s200[i] }").fields.at("b").read;
    EXPECT_LE(read.boxes().size(), 4U) << formula;
    EXPECT_TRUE(evaluate(read, 1000)[0].first == 0 && evaluate(read, 1000)[0].second <= 1000)
        << formula;
  }
}

TEST(Footprints, ManyUnrelatedBoxesStayExactAtTheEnds) {
  std::string value = "x";
  for (int term = 1; term <= 40; ++term)
    value += " + select(i == n * " + std::to_string(term) + " / 20, b[i + " + std::to_string(term) +
             "], x)";
  EXPECT_EQ(evaluate(reads(value)), (Hull{{1, 29}}));
}

}  // namespace
}  // namespace halogen
