#include "generator/passes/specialise.hpp"

#include "generator/passes/observe.hpp"
#include "generator/passes/unroll_loops.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(FixFlags, AConditionThatNeverChangedIsDecidedAndExpected) {
  const std::string facts = "seen (flag) in 0 .. 0 seen (x > 0.0) in 1 .. 1 ";
  EXPECT_THAT(fix_flags(parse(facts + R"(
    nest r(i in 0 .. n) { a[i] = select(x > 0.0 && b[i] > x, b[i], select(flag, c[i], x)) }
    nest s(i in 0 .. n) when flag { d[i] = x })")),
              HasStages(facts + R"(expect !flag expect x > 0.0
    nest r(i in 0 .. n) { a[i] = select(b[i] > x, b[i], x) })"));
}

TEST(FixFlags, NotOneThatChangedOrWasNotSeenOrIsAboutTheDomain) {
  const ir::Program program = parse(R"(seen (flag) in 0 .. 1 seen (n > 3) in 1 .. 1
    nest r(i in 0 .. n) when n > 3 { a[i] = select(flag, b[i], select(x > 0.0, c[i], x)) })");
  EXPECT_EQ(stages_of(fix_flags(program)), stages_of(program));
}

TEST(FixStrides, OnlyForAnUnusualLayoutOrAKernelThatIsSpecialAnyway) {
  const auto unit_axis = [](const std::string& facts) {
    return fix_strides(parse(facts + " nest r(i in 0 .. n) { u[i, 0, 0] = x }"))
        .field("u")
        ->unit_axis;
  };
  EXPECT_EQ(unit_axis("seen stride_i of u in 9 .. 9 seen stride_k of u in 1 .. 1"), 2);
  EXPECT_EQ(unit_axis("seen stride_i of u in 1 .. 1 expect flag"), 0);
  EXPECT_EQ(unit_axis("seen stride_i of u in 1 .. 1"), std::nullopt);
  EXPECT_EQ(unit_axis("seen stride_i of u in 1 .. 2 expect flag"), std::nullopt);
}

TEST(FitSizes, SmallDomainsGetNoPrefetchesUnlessTuningSaysOtherwise) {
  const auto with_size = [](int size) {
    return fmt::format(
        "seen (n) in 1 .. {0} seen size_i of a in 1 .. {0} nest r(i in 0 .. n) {{ a[i] = x }}",
        size);
  };
  Choices choices;
  EXPECT_FALSE(fit_sizes(parse(with_size(1 << 20)), choices).is_special());
  EXPECT_EQ(choices, Choices());
  EXPECT_THAT(fit_sizes(parse(with_size(50)), choices),
              HasStages(with_size(50) + "expect f64(n) <= 100.0"));
  EXPECT_EQ(choices.prefetch_bytes, 0);
  choices.prefetch_bytes = 512;
  EXPECT_FALSE(fit_sizes(parse(with_size(50)), choices).is_special());
}

std::string make_profiled_sweep(const std::string& steps, const std::string& loop,
                                const std::string& store) {
  return fmt::format("seen (n) in {} nest s(i in 0 .. 4) during (k in {}) {{ {} }}", steps, loop,
                     store);
}

TEST(UnrollLoops, EachStepBecomesANestInTheSameOrder) {
  const ir::Program program =
      parse(make_profiled_sweep("2 .. 2", "0 .. n descending", "u[i, 0, k] = u[i, 0, k + 1] * x"));
  EXPECT_THAT(unroll_loops(program), HasStages(R"(seen (n) in 2 .. 2 expect n == 2
    nest s_2(i in 0 .. 4) { u[i, 0, 1] = u[i, 0, 2] * x }
    nest s_3(i in 0 .. 4) { u[i, 0, 0] = u[i, 0, 1] * x })"));
  EXPECT_EQ(interpret(unroll_loops(program), {{"n", ir::integer(2)}}),
            interpret(program, {{"n", ir::integer(2)}}));
}

TEST(UnrollLoops, NotOneThatVariesOrIsLongOrReadsOtherColumnsOrHoldsAnother) {
  const std::string sum = "a[i] = a[i] + c[k]";
  for (const std::string& text :
       {make_profiled_sweep("2 .. 3", "0 .. n", sum), make_profiled_sweep("9 .. 9", "0 .. n", sum),
        make_profiled_sweep("2 .. 2", "0 .. n", "u[i, 0, k + 1] = u[i + 1, 0, k]"),
        make_profiled_sweep("2 .. 2", "0 .. n", sum) +
            "nest t(i in 0 .. 4) during (k in 0 .. n, m in 0 .. 9) { b[i] = b[i] + c[m] }"})
    EXPECT_THAT(unroll_loops(parse(text)), HasStages(text));
}

std::set<std::string> marks_of(const std::string& stages) {
  const ir::Program program = mark_observations(parse(stages));
  std::set<std::string> names;
  for (const ir::Fact& fact : program.facts) names.insert(fact.name);
  for (const ir::Stage& stage : program.stages) {
    for (const ir::Label& label : stage.labels) names.insert(label.site);
  }
  return names;
}

TEST(Observe, TheSameTestInTwoStagesHasTwoEntriesAndAMaximumHasNone) {
  EXPECT_THAT(
      marks_of(R"(
    nest r(i in 1 .. n) { a[i] = select(a[i] < x, x, a[i]) when flag && a[i] > 0.0 }
    nest s(i in 1 .. n) { a[i] = x when !(a[i] > 0.0) })"),
      ElementsAre("alignment of a", "branch a[i] > 0.0", "branch a[i] > 0.0 (2)", "flag", "n",
                  "n - 1", "read a", "size_i of a", "stride_i of a", "written a", "x"));
}

TEST(Observe, NamesOutlastOtherStagesAndLoopsButNotAChangeDeepInTheCondition) {
  const auto nest = [](const char* counter, const char* weight) {
    return fmt::format(
        "nest r(i in 0 .. n) during ({0} in 0 .. n) {{ a[i] = x when ((c[{0}] * {1} + x) * x + x) "
        "* x > 0.0 }}",
        counter, weight);
  };
  const std::set<std::string> before = marks_of(nest("k", "2.0"));
  EXPECT_THAT(marks_of("nest q(i in 0 .. n) { b[i] = x when b[i] > x }" + nest("k_2", "2.0")),
              testing::IsSupersetOf(before));
  EXPECT_NE(marks_of(nest("k", "3.0")), before);
}

TEST(Observe, EntriesFillTheirMarksAndTheRestAreStale) {
  ir::Program program = mark_observations(parse("nest r(i in 0 .. n) { a[i] = x when b[i] > x }"));
  const rt::Observations seen{.values = {{"n", {3, 7}}, {"gone", {1, 1}}},
                              .counts = {{"branch b[i] > x", {80, 4, 20, 3, 20}}, {"read b", {}}}};
  EXPECT_THAT(fill_observations(program, seen), ElementsAre("gone"));
  const std::string text = ir::print(program);
  EXPECT_THAT(text, testing::HasSubstr("[i]\n  seen (n) in 3 .. 7\n  nest"));
  EXPECT_THAT(text, testing::HasSubstr("x\n    seen (b[i] > x) at 0.05, 0.15, 1\n  }"));
  EXPECT_EQ(ir::print(parse_whole(text)), text);
  EXPECT_THAT(fill_observations(program, {}), IsEmpty());
}

}  // namespace
}  // namespace halogen::test
