#include "generator/ir/problem.hpp"
#include "generator/passes/registry.hpp"
#include "support/error.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kCopy = "nest r(i in 0 .. n) { a[i] = b[i] }";

/// The passes that run, less those that always do.
std::string passes_of(const std::string& text, const Registry& registry = Registry::standard(),
                      const std::string& stages = kCopy) {
  std::vector<std::string> names;
  PassContext context;
  std::ignore =
      run_pipeline(parse(stages), registry.parse(text), context,
                   [&](const Pipeline& step, const ir::Program&, const ir::Program&, double) {
                     if (step.pass) names.push_back(step.name);
                   });
  EXPECT_EQ(names.front(), "remove-dead");
  EXPECT_EQ(names.back(), "remove-dead");
  return fmt::format("{}", fmt::join(names.begin() + 2, names.end() - 2, " "));
}

Registry with_pass(const std::function<void(ir::Program&)>& change) {
  Registry registry = Registry::standard();
  registry.add({"change", "", [=](ir::Program program, PassContext&, const Pass::Settings&) {
                  change(program);
                  return program;
                }});
  return registry;
}

TEST(Pipeline, PhasesAreBuildingBlocks) {
  EXPECT_EQ(passes_of(""), "");
  EXPECT_EQ(passes_of("inline,contract,"), "inline contract");
  EXPECT_EQ(passes_of("combine without inline, contract"), "fuse-nests merge-producers contract");
  EXPECT_EQ(
      passes_of(
          "default without specialise without expose without polish with contract after inline"),
      "fuse-nests inline contract merge-producers");
  EXPECT_EQ(
      passes_of("combine with {contract, contract} before inline with contract for fuse-nests"),
      "contract contract contract inline merge-producers");
  EXPECT_EQ(passes_of("two = {inline, contract}, two, two without inline"),
            "inline contract contract");
}

TEST(Pipeline, OnlyATextThatRunsNothingLeavesItsNames) {
  Registry registry = Registry::standard();
  EXPECT_FALSE(registry.read("kept = combine without inline"));
  EXPECT_TRUE(registry.read("own = inline, own"));
  EXPECT_EQ(passes_of("kept", registry), "fuse-nests merge-producers");
  EXPECT_THROW(registry.parse("own"), TextError);
}

TEST(Pipeline, OptionsReachThePass) {
  const auto nests_after = [](const std::string& text) {
    PassContext context;
    return run_pipeline(parse(kCopy + std::string("nest s(i in 0 .. n) { c[i] = b[i] }")),
                        Registry::standard().parse(text), context)
        .stages.size();
  };
  EXPECT_EQ(nests_after("default"), 1U);
  EXPECT_EQ(nests_after("default with fuse-nests(stores = 1) for fuse-nests"), 2U);
}

TEST(Pipeline, RepeatEndsAtAFixedPointOrAtItsBound) {
  const Registry registry = with_pass([](ir::Program& program) {
    ir::Expr& value = program.stages[0].stores[0].value;
    if (value->op == ir::Op::kAdd) value = value->operands[0];
  });
  const std::string sum = "nest r(i in 0 .. n) { a[i] = b[i] + c[i] + d[i] }";
  EXPECT_EQ(passes_of("repeat 9 change", registry, sum), "change change change");
  EXPECT_EQ(passes_of("repeat 2 {change, inline}", registry, sum), "change inline change inline");
}

TEST(Pipeline, EachMistakeHasItsPlaceAndAWayOut) {
  struct Mistake {
    std::string text;
    std::size_t offset;
    std::string message;
  };
  for (const auto& [text, offset, message] : std::vector<Mistake>{
           {"inline, fuse-nest", 8, "unknown pass 'fuse-nest'; did you mean 'fuse-nests'?"},
           {"xyzzy", 0, "--list-passes"},
           {"unroll-sums(term = 2)", 12, "has no option 'term'; did you mean 'terms'?"},
           {"default(x = 1)", 8, "it has none"},
           {"unroll-sums(terms = 0)", 20, "from 2 to 16"},
           {"default without contrct", 16, "did you mean 'contract'?"},
           {"default without remove-dead", 16, "it always runs"},
           {"default with inline", 19,
            "expected 'before', 'after' or 'for', but the pipeline ends"},
           {"repeat inline", 7, "the bound of a repeat cannot be 'inline'"},
           {"{inline", 7, "expected ',' or '}'"},
           {"inline contract", 7, "expected ',', but found 'contract'"},
           {"inline = contract", 0, "there is a pass or phase 'inline' already"},
           {"a = a", 4, "unknown pass 'a'"},
           {"a = inline", 10, "does not run it"},
           {"repeat 99 repeat 99 inline", 26, "more than 1000 steps"},
           {std::string(99, '{'), 50, "nests more than 50 deep"}}) {
    try {
      Registry::standard().parse(text);
      ADD_FAILURE() << text;
    } catch (const TextError& error) {
      EXPECT_EQ(error.offset, offset) << text;
      EXPECT_THAT(error.what() + ("; " + error.way_out), HasSubstr(message));
    }
  }
}

TEST(Pipeline, APassThatBreaksTheProgramIsNamed) {
  const auto expect_refusal = [](const std::string& message, void (*change)(ir::Program&)) {
    EXPECT_THAT([&] { passes_of("change", with_pass(change)); },
                ThrowsMessage<Error>(
                    testing::AllOf(HasSubstr("the pass 'change' failed"), HasSubstr(message))));
  };
  expect_refusal("'b' is used before", [](ir::Program& p) { p.fields.pop_back(); });
  expect_refusal("a store needs",
                 [](ir::Program& p) { p.stages[0].stores[0].condition = nullptr; });
  expect_refusal("its inputs", [](ir::Program& p) { p.scalars.push_back({"more", Type::kInt32}); });
  expect_refusal("its mode", [](ir::Program& p) { p.floating_point = ir::FloatingPoint::kFast; });
  EXPECT_THROW(with_pass([](ir::Program&) {}).add({"change"}), Error);
  EXPECT_THROW(Registry().add({"two words"}), Error);
}

}  // namespace
}  // namespace halogen::test
