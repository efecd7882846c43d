#include "generator/analysis/sides.hpp"

#include "generator/passes/fuse_nests.hpp"
#include "generator/schedule/schedule.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

std::string plane(const std::string& name, const std::string& stores) {
  return "nest " + name + "(j in 0 .. n, k in 0 .. n) { " + stores + " }\n";
}

TEST(Sides, LayersMergeAndOvertakeThoseOfOtherFields) {
  const ir::Program program =
      parse(plane("p", "u[-1, j, k] = -u[0, j, k]") + plane("q", "u[-2, j, k] = -u[1, j, k]") +
            plane("r", "u[n, j, k] = x") + plane("s", "v[-1, j, k] = v[n - 1, j, k]") +
            plane("t", "u[-3, j, k] = u[n, j, k]"));
  const Schedule schedule = schedule_sliding(program);
  // The last plane is near the first, but has to wait for the one that it copies.
  ASSERT_EQ(schedule.groups.size(), 3U);
  const std::vector<Side>& low = schedule.groups[0].sides;
  ASSERT_EQ(low.size(), 2U);
  EXPECT_EQ(std::tuple(low[0].count, low[0].to.step, low[0].from.step, low[0].negates),
            std::tuple(2, -1, 1, true));
  EXPECT_EQ(low[1].field->name, "v");
  EXPECT_EQ(schedule.groups[1].sides.at(0).value, ir::scalar("x", Type::kDouble));
}

TEST(Sides, AnythingButAPlainCopyIsANest) {
  for (const char* stores :
       {"u[-1, j, k] = 2.0 * u[0, j, k]", "u[-1, j, k] = v[0, j, k]", "u[-1, j, k] = x when j > 2",
        "u[-1, j, k] = u[0, k, j]", "u[-1, j, k] = u[0, j + 1, k]",
        "u[0, j, k] = u[1, j, k] u[1, j, k] = u[0, j, k]", "u[0, j, k] = x v[j, 0, k] = x"}) {
    const ir::Program program = parse(plane("p", stores));
    EXPECT_TRUE(sides_of(program, program.stages[0]).empty()) << stores;
  }
}

TEST(Sides, AreNotFused) {
  expect_unchanged(
      [](const ir::Program& program) { return fuse_nests(program); },
      plane("p", "u[-1, j, k] = u[0, j, k]") + plane("q", "v[-1, j, k] = 2.0 * w[0, j, k]"));
}

}  // namespace
}  // namespace halogen::test
