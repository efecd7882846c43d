#include "generator/ir/problem.hpp"
#include "generator/schedule/schedule.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

ir::Program parse_partitioned(const std::string& stages) {
  return parse("scalar cut: i64 partition cut field t: f64[i, j, k] " + stages);
}

std::string nest(const std::string& name, const std::string& stores) {
  return "nest " + name + "(i in 0 .. n, j in 0 .. n, k in 0 .. n) { " + stores + " }\n";
}

/// The halos that travel before each group.
std::vector<std::string> exchanges(const std::string& stages) {
  const ir::Program program = parse_partitioned(stages);
  std::vector<std::string> texts;
  for (const Group& group : schedule_sliding(program).groups) {
    std::string& text = texts.emplace_back();
    for (const Need& need : group.needs) {
      if (need.has_halo())
        text += fmt::format("{} {} {} {} {};", need.field, ir::print(need.reach[0].lowest),
                            ir::print(need.reach[0].highest), ir::print(need.reach[1].lowest),
                            ir::print(need.reach[1].highest));
    }
  }
  return texts;
}

TEST(Distribution, AStarNeedsNoCornersAndAChainDoes) {
  EXPECT_THAT(exchanges(nest("p", "v[i, j, k] = u[i - 1, j, k] + u[i + 2, j, k] + u[i, j + 1, k]")),
              testing::ElementsAre("u -1 2 0 0;u 0 0 0 1;"));
  EXPECT_THAT(exchanges("stage s(i, j, k) { s[i, j, k] = u[i - 1, j, k + 5] }" +
                        nest("p", "v[i, j, k] = s[i, j + 1, k] + w[i, j, k - 1]")),
              testing::ElementsAre("u -1 0 0 1;"));
}

TEST(Distribution, AHaloTravelsEarlyUnlessItIsWrittenInBetween) {
  EXPECT_THAT(exchanges(nest("p", "v[i, j, k] = u[i - 1, j, k]") +
                        nest("q", "t[i, j, k] = v[i, j + 1, k] + w[i + n, j, k]")),
              testing::ElementsAre(testing::MatchesRegex("u -1 0 0 0;w .*n.* 0 0;"),
                                   testing::StartsWith("v 0 0 0 1;w ")));
}

TEST(Distribution, WorkThatSpansColumnsIsRefused) {
  const std::pair<std::string, const char*> cases[] = {
      {nest("p", "v[i, j, k] = u[n - i, j, k]"), "reads 'u' at no bounded distance along i"},
      {nest("p", "v[i, j, k] = u[i, 0, k]"), "reads 'u' at no bounded distance along j"},
      {nest("p", "v[i, j, k] = x w[i + 1, j, k] = x"), "writes 'w' in another column"},
      {"nest p(j in 0 .. n, k in 0 .. n) during (i in 0 .. n) { u[i, j, k] = u[i - 1, j, k] }",
       "along i, its loop runs in order"},
      {"nest p(i in 0 .. n) during (j in 0 .. n) { a[i] = a[i] + u[i, j, 0] }",
       "along j, its loop runs in order"}};
  for (const auto& [stages, cause] : cases) {
    EXPECT_THAT([&text = stages] { exchanges(text); },
                testing::ThrowsMessage<Problem>(testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace halogen::test
