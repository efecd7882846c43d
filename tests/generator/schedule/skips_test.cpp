#include "generator/schedule/skips.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

ir::Stage parse_costly_nest(const std::string& body) {
  return parse(
             "nest r(i in 0 .. n) { let some = x / (x / (x / (x / c[i])))\n"
             "let much = x / (x / (x / (x / (x / (x / (x / (x / d[i])))))))\n" +
             body + " }")
      .stages[0];
}

/// For each part in turn, the test that it waits for.
std::vector<std::string> parts_of(const std::string& body, std::optional<int> least_cost = {}) {
  const Skips skips = find_skips(parse_costly_nest(body), least_cost);
  std::vector<std::string> tests;
  for (const std::optional<std::size_t> arm : skips.parts) {
    if (arm) tests.push_back(ir::abridge(skips.arms[*arm].test));
  }
  return tests;
}

TEST(Skips, WithoutAProfileOnlyFlagsAndVeryDearArmsAreTested) {
  EXPECT_THAT(parts_of("a[i] = select(flag, x, some)"), ElementsAre("!flag"));
  EXPECT_THAT(parts_of("a[i] = much when b[i] > x"), ElementsAre("b[i] > x"));
  EXPECT_THAT(parts_of("a[i] = some when b[i] > x"), IsEmpty());
  EXPECT_THAT(parts_of("a[i] = select(flag, b[i] + x, x)"), IsEmpty());
}

TEST(Skips, AProfileDecidesEitherWay) {
  EXPECT_THAT(parts_of("a[i] = select(b[i] > x, some, x) seen (b[i] > x) at 0.02, 0.08, 1"),
              ElementsAre("b[i] > x"));
  EXPECT_THAT(parts_of("a[i] = select(b[i] > x, x, some) seen (b[i] > x) at 0.98, 1, 0.08"),
              ElementsAre("!(b[i] > x)"));
  EXPECT_THAT(parts_of("a[i] = much when b[i] > x seen (b[i] > x) at 0.6, 0.97, 0.8"), IsEmpty());
}

TEST(Skips, NotWhatIsNeededElsewhereToo) {
  EXPECT_THAT(parts_of("a[i] = select(flag, much, x) + much"), IsEmpty());
  EXPECT_THAT(parts_of("a[i] = select(b[i] > x, much, x) e[i] = select(b[i] < 0.0, much, x)"),
              IsEmpty());
}

TEST(Skips, AnArmHasOnePartUnlessSomethingOutsideComesBetween) {
  EXPECT_THAT(parts_of("a[i] = select(flag, much, x) e[i] = much * x when flag"),
              ElementsAre("flag"));
  EXPECT_THAT(parts_of("let y = select(flag, much, x) a[i] = y e[i] = y * y when flag"),
              ElementsAre("flag", "flag"));
  EXPECT_THAT(parts_of("a[i] = select(flag, select(some > x, much, x) * x, x)", 0),
              ElementsAre("flag", "flag && x / ... > x", "flag"));
}

}  // namespace
}  // namespace halogen::test
