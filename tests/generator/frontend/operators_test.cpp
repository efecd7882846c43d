// What operators expand to, with and without each rewrite. tests/programs/operators.cpp checks the
// numbers.
#include <llvm/Support/raw_ostream.h>

#include "generator/driver/generation.hpp"
#include "generator/ir/text.hpp"
#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct Lifted {
  std::vector<std::string> rules;  ///< With a '?' if only `fast` would take it.
  std::string ir;
  std::size_t deepest = 0;  ///< The most loops around any store.
  std::size_t producers = 0;
};

class Operators : public Sandbox {
 protected:
  /// One function for each body, in one run of Clang.
  std::vector<Lifted> lift(const std::vector<std::string>& bodies,
                           const std::string& preamble = "") {
    std::string text =
        "#include <halogen/operators.hpp>\nusing namespace halogen;\n"
        "template <class T> using M = Field<const T, I, J>;\n" +
        preamble + '\n';
    for (const std::string& body : bodies) {
      text += fmt::format(
          "#pragma halogen stencil\nvoid f{}(Box box, double& out, Field<double, I, J> z, "
          "M<double> "
          "x, M<double> y, M<int> n, M<long> wide, Field<const double, I> row, double c) "
          "{{\n{};\n}}\n",
          &body - bodies.data(), body);
    }
    llvm::raw_string_ostream stream(diagnostics_);
    std::vector<Lifted> results;
    for (const LoweredFunction& function : lower_file(write("f.cpp", text), {}, stream).lowered) {
      Lifted& lifted = results.emplace_back(Lifted{{}, ir::print(function.staged)});
      for (const ir::Rewrite& rewrite : function.rewrites)
        lifted.rules.push_back(rewrite.rule + (rewrite.has_fired ? "" : "?"));
      for (const ir::Stage& stage : function.staged.stages) {
        if (stage.is_nest())
          lifted.deepest = std::max(lifted.deepest, stage.axes.size() + stage.host_loops.size());
        lifted.producers += stage.name.starts_with("kept") ? 1 : 0;
      }
    }
    return results;
  }

  /// The pragma comes last, since its place must not matter.
  static std::string fast(const std::string& body) {
    return body + ";\n#pragma halogen fp(fast)\n";
  }

  std::string diagnostics_;
};

TEST_F(Operators, ASumIsDistributedWhereATermRepeats) {
  const auto f = lift({"out = sum(n + row)", fast("out = sum(n + row)"), "out = sum(n + 3)",
                       fast("out = sum(x + y)"), fast("out = sum(wide + 3)")});
  EXPECT_THAT(f.at(0).rules, ElementsAre("SumOfPlus?"));
  EXPECT_THAT(f[0].ir, HasSubstr("partial[i] + (f64(n[i, n_2]) + row[i])"));
  EXPECT_THAT(f[1].rules, ElementsAre("SumOfPlus"));
  EXPECT_THAT(f[1].ir, HasSubstr("partial[i] + f64(n[i, n_2])\n"));
  EXPECT_THAT(f[2].rules, ElementsAre("SumOfPlus"));
  EXPECT_THAT(f[2].ir, HasSubstr("partial[i] + i64(n[i, n_2])\n"));
  EXPECT_THAT(f[3].rules, IsEmpty());
  EXPECT_THAT(f[4].rules, IsEmpty());
}

TEST_F(Operators, ASumDropsATranspose) {
  const auto f = lift({"out = sum(transpose(x))", fast("out = sum(transpose(x))"),
                       "out = sum(transpose(n))", fast("out = sum<J>(transpose(x))(0)")});
  EXPECT_THAT(f.at(0).rules, ElementsAre("SumOfTranspose?"));
  EXPECT_THAT(f[0].ir, HasSubstr("x[n_2, i]"));
  EXPECT_THAT(f[1].ir, HasSubstr("x[i, n_2]"));
  EXPECT_THAT(f[2].rules, ElementsAre("SumOfTranspose"));
  EXPECT_THAT(f[3].rules, IsEmpty());
}

TEST_F(Operators, OnlyAScalarFactorLeavesASum) {
  const auto f = lift({"out = sum(c * x)", fast("out = sum(x * c)"), "out = sum(3 * n)",
                       fast("out = sum(row * x)")});
  EXPECT_THAT(f.at(0).rules, ElementsAre("SumOfMultiple?"));
  EXPECT_THAT(f[0].ir, HasSubstr("partial[i] + c * x[i, n_2]"));
  EXPECT_THAT(f[1].ir, HasSubstr("partial[i] + x[i, n_2]\n"));
  EXPECT_THAT(f[2].rules, ElementsAre("SumOfMultiple"));
  EXPECT_THAT(f[3].rules, IsEmpty());
}

TEST_F(Operators, ATraceOrAnElementOfAProductNeedsNoProduct) {
  const auto f = lift({"out = trace(evaluate(matmul(x, y)))", "out = trace(matmul(x, y))",
                       "out = evaluate(matmul(x, y))(1, 2)", "out = matmul(transpose(x), y)(1, 2)",
                       "out = trace(matmul<J>(x, y))"});
  EXPECT_EQ(f.at(0).deepest, 3U);
  EXPECT_THAT(f[1].rules, ElementsAre("TraceOfProduct"));
  EXPECT_THAT(f[1].ir, HasSubstr("x[i, n_2] * y[n_2, i]"));
  EXPECT_EQ(f[1].deepest, 2U);
  EXPECT_EQ(f[2].deepest, 3U);
  EXPECT_THAT(f[3].rules, ElementsAre("ElementOfProduct"));
  EXPECT_THAT(f[3].ir, HasSubstr("x[n, 1] * y[n, 2]"));
  EXPECT_EQ(f[3].deepest, 1U);
  EXPECT_THAT(f[4].rules, IsEmpty());
}

TEST_F(Operators, AnExactCalleeKeepsTheRulesOfItsCallerExact) {
  const auto f =
      lift({fast("out = sum(c * x); careful()")}, "void careful() {\n#pragma halogen fp(exact)\n}");
  EXPECT_THAT(f.at(0).rules, ElementsAre("SumOfMultiple?"));
}

TEST_F(Operators, ExpansionTakesEachOperandOnceToAnyDepth) {
  const auto f = lift(
      {"assign(slice(z, box), power<12>(x))",
       "const auto twice = laplacian(x, Spacing{c, c}); assign(slice(z, box), twice * twice)"},
      "template <int N, class X> auto power(const X& x) { if constexpr (N == 0) return operand(x); "
      "else return laplacian(power<N - 1>(x), Spacing{1.0}); }");
  // Two fluxes for each Laplacian, and each result but the last.
  EXPECT_EQ(f.at(0).producers, 12U * 3 - 1);
  EXPECT_EQ(f[1].producers, 2U);
}

TEST_F(Operators, ACycleIsNamed) {
  lift({"relax(z, box)"}, R"(void smooth(Field<double, I, J> z, Box box);
    void relax(Field<double, I, J> z, Box box) { assign(slice(z, box), z / 2); smooth(z, box); }
    void smooth(Field<double, I, J> z, Box box) { relax(z, box); })");
  EXPECT_THAT(
      diagnostics_,
      testing::ContainsRegex("in the cycle (relax -> smooth -> relax|smooth -> relax -> smooth)"));
}

TEST_F(Operators, RanksCanShareThem) {
  const fs::path file = write("f.cpp", R"(#include <halogen/domain.hpp>
    #include <halogen/operators.hpp>
    using namespace halogen;
    #pragma halogen stencil
    void f(Domain domain, Field<double> q) { assign(slice(q, domain), laplacian<I>(q, Spacing{1.0})); })");
  EXPECT_THAT(expect(0, "what is stale of: q (i [1,1], j [0,0])", halogen({"explain", file})),
              Not(HasSubstr("warning")));
}

}  // namespace
}  // namespace halogen::test
