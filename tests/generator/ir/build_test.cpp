#include <cmath>

#include "support/error.hpp"
#include "tests/support/ir.hpp"

namespace halogen::ir {
namespace {

/// What the builders make of an expression in the scalars n, x and flag.
std::string simplified(const std::string& text) {
  const Stage stage =
      parse("stencil s { scalar n: i32 scalar x: f64 scalar flag: bool stage t(i) { t[i] = " +
            text + " } }")[0]
          .stages[0];
  return print(stage.stores[0].value, stage.axes);
}

TEST(Build, EqualExpressionsAreOneNode) {
  const Expr x = scalar("x", Type::kDouble);
  EXPECT_EQ(binary(Op::kAdd, x, real(1)), binary(Op::kAdd, x, real(1)));
  EXPECT_NE(real(0.0), real(-0.0));
  EXPECT_NE(real(1), real(1, Type::kFloat));
}

TEST(Build, IntegerSumsKeepOneOffset) {
  EXPECT_EQ(simplified("(i + 1) - 1"), "i");
  EXPECT_EQ(simplified("2 + (i - 5) + n"), "i + n - 3");
  EXPECT_EQ(simplified("(n + 3) - (n - 1)"), "4");
  EXPECT_EQ(simplified("i - 1 < i + 1"), "true");
}

TEST(Build, RealsAreNotTreatedAsRealNumbers) {
  for (const char* text : {"x + 0.0", "x * 0.0", "x - x", "x + 1.0 + 2.0", "x == x", "!(x < 1.0)",
                           "f64(f32(x))", "f64(i32(x))"}) {
    EXPECT_EQ(simplified(text), text);
  }
}

TEST(Build, ConstantsFoldInTheirOwnType) {
  EXPECT_EQ(simplified("1 / 2"), "0");
  EXPECT_EQ(simplified("-7 % 5"), "-2");
  EXPECT_EQ(simplified("0.1f + 0.2f"), "0.3f");
  EXPECT_EQ(simplified("0.1 + 0.2"), "0.30000000000000004");
  EXPECT_EQ(simplified("f64(0.1f)"), "0.10000000149011612");
  EXPECT_EQ(simplified("f32(16777217)"), "16777216.0f");
}

TEST(Build, LibraryCallsAreLeftAlone) {
  EXPECT_EQ(simplified("pow(x, 2.0)"), "pow(x, 2.0)");
  EXPECT_EQ(simplified("exp(1.0)"), "exp(1.0)");
}

TEST(Build, SelectsLoseRepeatedAndNegatedConditions) {
  EXPECT_EQ(simplified("select(!flag, x, 1.0)"), "select(flag, 1.0, x)");
  EXPECT_EQ(simplified("select(flag, select(flag, x, 2.0), 1.0)"), "select(flag, x, 1.0)");
  EXPECT_EQ(simplified("select(flag, x, x)"), "x");
}

TEST(Build, RejectsMixedTypes) {
  EXPECT_THROW(binary(Op::kAdd, real(1), integer(1)), Error);
  EXPECT_THROW(binary(Op::kRemainder, real(1), real(1)), Error);
  EXPECT_THROW(select(integer(1), real(1), real(2)), Error);
}

TEST(Rewriter, SubstitutesEachIndexOnce) {
  const Expr element = load("a", Type::kDouble, {plus(index(0), 1), index(1)});
  EXPECT_EQ(substitute_indices({plus(index(1), -1), index(0)})(element),
            load("a", Type::kDouble, {index(1), index(0)}));
}

TEST(Rewriter, HandlesAMillionLevels) {
  Expr sum = convert(index(0), Type::kDouble);
  for (int level = 0; level < 1'000'000; ++level) sum = binary(Op::kAdd, sum, real(1));
  EXPECT_EQ(substitute_indices({integer(5)})(sum), real(1'000'005));
}

}  // namespace
}  // namespace halogen::ir
