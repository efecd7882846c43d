#include "generator/schedule/schedule.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

/// A chain a, p, q, r, b, in which each nest is a group.
std::string buffers_of(const std::string& third, const std::string& during = "") {
  std::string text = "local p: f64[i in 0 .. n] local q: f64[i in 0 .. n] local r: " + third;
  for (const char* link : {"pa", "qp", "rq", "br"}) {
    text += fmt::format(" nest to_{0}(i in 0 .. n) {2} {{ {0}[i] = {3}(f64({1}[i])) }}", link[0],
                        link[1], during, link[0] == 'r' ? third.substr(0, 3) : "f64");
  }
  const ir::Program program = parse(text);
  std::string names;
  for (const Buffer& buffer : schedule_sliding(program).buffers) {
    for (const ir::Field* field : buffer) names += field->name;
    names += ' ';
  }
  return names;
}

TEST(Buffers, AreSharedByFieldsThatAreNeverLiveTogether) {
  EXPECT_EQ(buffers_of("f64[i in -2 .. n + 2]"), "pr q ");
}

TEST(Buffers, AreNotSharedAcrossTypesShapesOrTheStepsOfALoop) {
  EXPECT_EQ(buffers_of("f32[i in 0 .. n]"), "p q r ");
  EXPECT_EQ(buffers_of("f64[i in 0 .. 2 * n]"), "p q r ");
  EXPECT_EQ(buffers_of("f64[i in 0 .. n]", "during (step in 0 .. 3)").size(), 6U);
}

}  // namespace
}  // namespace halogen::test
