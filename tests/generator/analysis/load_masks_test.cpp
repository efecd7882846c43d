#include "generator/analysis/load_masks.hpp"

#include "generator/analysis/footprints.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// The loads of `b` and `c` in the masked stage, each with its mask as a last subscript.
std::vector<std::string> list_masked_loads(const std::string& value) {
  const auto needs_mask = [](ir::Expr load) { return load->name == "b" || load->name == "c"; };
  const ir::Stage stage = mask_loads(parse(make_store_nest(value)).stages[0], needs_mask);
  std::vector<std::string> texts;
  for (const ir::Expr load : ir::loads(stage.roots())) {
    if (needs_mask(load)) texts.push_back(ir::print(load, stage.axes));
  }
  return texts;
}

TEST(LoadMasks, AMaskHasEveryConditionAroundTheLoad) {
  EXPECT_THAT(list_masked_loads("select(d[i] > 0.0, select(i > 0, b[i - 1], 1.0), c[i])"),
              UnorderedElementsAre("b[i - 1, d[i] > 0.0 && i > 0]", "c[i, !(d[i] > 0.0)]"));
}

TEST(LoadMasks, TheStoresConditionCounts) {
  EXPECT_THAT(list_masked_loads("b[i] when d[i] > 0.0"), ElementsAre("b[i, d[i] > 0.0]"));
}

TEST(LoadMasks, SeparateUsesAreAlternatives) {
  EXPECT_THAT(list_masked_loads("select(flag, b[i], 1.0) + select(d[i] > 0.0, b[i], 2.0)"),
              ElementsAre("b[i, flag || d[i] > 0.0]"));
}

TEST(LoadMasks, ALoadThatAlwaysHappensHasNoMask) {
  for (const char* value : {"b[i]", "select(flag, b[i], -b[i])", "select(b[i] > 0.0, b[i], 1.0)",
                            "select(flag, b[i], 1.0) + b[i]"})
    EXPECT_THAT(list_masked_loads(value), ElementsAre("b[i]")) << value;
}

TEST(LoadMasks, AUseBehindATestOfTheSameLoadAddsNothing) {
  EXPECT_THAT(list_masked_loads("select(flag && b[i] > 0.0, b[i], 1.0)"),
              ElementsAre("b[i, flag]"));
}

TEST(LoadMasks, ACycleIsCutWithASecondCopy) {
  EXPECT_THAT(list_masked_loads(
                  "select(flag, select(b[i] > 0.0, c[i], 1.0), select(c[i] > 0.0, b[i], 2.0))"),
              testing::AllOf(testing::SizeIs(3), testing::Contains("b[i, flag]")));
}

TEST(CertainFootprints, LeaveOutWhatDataDecides) {
  const ir::Program program = parse(make_store_nest(
      "select(d[i] > 0.0, b[i - 1], select(i > 0, c[i], 0.0)) + select(i > 0, e[i - 1], 0.0)"));
  const auto certain = infer_footprints(program, Evaluation::kCertain).fields;
  const auto possible = infer_footprints(program, Evaluation::kAsWritten).fields;
  for (const char* field : {"b", "c"}) EXPECT_TRUE(certain.at(field).read.empty()) << field;
  for (const char* field : {"d", "e"})
    EXPECT_TRUE(certain.at(field).existing.contains(possible.at(field).read)) << field;
}

TEST(CertainFootprints, TheCornersAroundACrossNeedNotExist) {
  const auto is_solid = [](const std::string& value) {
    const ir::Program program =
        parse(std::string("nest r") + kCube + " { u[i, j, k] = " + value + " }");
    return infer_footprints(program, Evaluation::kCertain)
        .fields.at("v")
        .existing.contains(infer_footprints(program, Evaluation::kAsWritten).fields.at("v").read);
  };
  EXPECT_TRUE(is_solid("v[i - 1, j, k] + v[i + 1, j, k]"));
  EXPECT_FALSE(is_solid("v[i - 1, j, k] + v[i, j - 1, k]"));
}

}  // namespace
}  // namespace halogen::test
