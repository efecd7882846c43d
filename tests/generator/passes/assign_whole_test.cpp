#include "generator/passes/assign_whole.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

ir::Program pass(const ir::Program& program) {
  std::vector<ir::Rewrite> log;
  ir::Program result = assign_whole(program, log);
  EXPECT_EQ(log.empty(), stages_of(result) == stages_of(program));
  return result;
}

/// Fills `x`, assigns `value` to its part `range`, and goes on with `rest`.
std::string assignment(const std::string& x, const std::string& range, const std::string& value,
                       const std::string& rest) {
  return fmt::format(R"(local t: f64[i] local held: f64[i]
    nest old(i in 0 .. n) {{ {0}[i] = 1.0 }}
    nest compute(i in {1}) {{ held[i] = {2} }}
    nest copy(i in {1}) {{ {0}[i] = held[i] }} {3})",
                     x, range, value, rest);
}

constexpr const char* kReader = "nest out(i in 1 .. n) { b[i] = t[i] - t[i - 1] }";

TEST(AssignWhole, ALocalThatIsCoveredIsItsValueInItsOwnType) {
  expect_rewrite(pass, assignment("t", "0 .. n", "f64(f32(a[i]))", kReader), R"(
    stage t_value(i) { t_value[i] = f64(f32(a[i])) }
    nest out(i in 1 .. n) { b[i] = t_value[i] - t_value[i - 1] })");
}

TEST(AssignWhole, AnOutputLosesOnlyItsEarlierStores) {
  expect_rewrite(pass, assignment("c", "0 .. n", "a[i]", ""), R"(local held: f64[i]
    nest compute(i in 0 .. n) { held[i] = a[i] }
    nest copy(i in 0 .. n) { c[i] = held[i] })");
}

TEST(AssignWhole, EachCallDecidesIfTheBoundsDoNotTell) {
  expect_rewrite(pass, assignment("t", "0 .. 3", "a[i]", "nest out(i in 0 .. n) { b[i] = t[i] }"),
                 R"(
    local t: f64[i] local held: f64[i]
    nest old(i in 0 .. n) when !(!(0 < n) || !(3 < n)) { t[i] = 1.0 }
    nest compute(i in 0 .. 3) when !(!(0 < n) || !(3 < n)) { held[i] = a[i] }
    nest copy(i in 0 .. 3) when !(!(0 < n) || !(3 < n)) { t[i] = held[i] }
    stage t_value(i) { t_value[i] = select(!(0 < n) || !(3 < n), a[i], t[i]) }
    nest out(i in 0 .. n) { b[i] = t_value[i] })");
}

TEST(AssignWhole, LeavesAPartAnUpdateAndAValueWhoseInputChanges) {
  expect_unchanged(pass, assignment("t", "1 .. n", "a[i]", kReader));
  expect_unchanged(pass, assignment("t", "0 .. n", "2.0 * t[i]", kReader));
  const ir::Program changed = parse(assignment(
      "t", "0 .. n", "a[i]", std::string("nest clear(i in 0 .. n) { a[i] = 0.0 }") + kReader));
  EXPECT_THAT(pass(changed), ComputesSameBitsAs(changed));
}

}  // namespace
}  // namespace halogen::test
