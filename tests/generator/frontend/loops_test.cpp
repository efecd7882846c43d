// Which loops stay sequential, and what `explain` gives as the reason.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <llvm/Support/raw_ostream.h>

#include "generator/driver/explain.hpp"
#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Loops : public Sandbox {
 protected:
  /// The body starts on line 2.
  nlohmann::ordered_json explained(const std::string& body,
                                   ir::FloatingPoint mode = ir::FloatingPoint::kExact) const {
    const fs::path file =
        write("f.cpp",
              "#define FOR(v) for (int v = 0; v < n; ++v)\n#pragma halogen stencil\n"
              "void f(double* a, double* b, double* t, double& sum, int n, int m, bool flag) "
              "{\n#line 2\n" +
                  body + "\n}\n");
    return explain(lower_file(file, {.floating_point = mode, .refusals_are_errors = true},
                              llvm::errs()))["functions"]
        .at(0);
  }

  std::vector<std::string> sequential(const std::string& body,
                                      ir::FloatingPoint mode = ir::FloatingPoint::kExact) const {
    std::vector<std::string> reasons;
    const auto function = explained(body, mode);
    for (const auto& loop : function["sequential_loops"])
      reasons.push_back(fmt::format("{} {}: {}", loop["line"].dump(),
                                    loop["order"].get<std::string>(),
                                    loop["reason"].get<std::string>()));
    return reasons;
  }
};

TEST_F(Loops, ASweepNamesItsDependence) {
  EXPECT_THAT(
      sequential("FOR(i)\nfor (int k = n; k > 0; --k)\na[i + k * m] +=\na[i + (k + 1) * m];"),
      ElementsAre("3 backward: it writes 'a(i, k)' (line 4) and uses 'a(i, k + 1)' (line 5)"));
}

TEST_F(Loops, AReusedScalarCarriesNothing) {
  EXPECT_THAT(sequential("double x; FOR(j) FOR(i) { x = b[i + j * m]; a[i + j * m] = x * x; }"),
              IsEmpty());
  EXPECT_THAT(sequential("double x = 1; FOR(i) { if (flag) x = b[i]; a[i] = x; }"), IsEmpty());
  EXPECT_THAT(sequential("double x = 1; FOR(i) { if (b[i] > 0) x = b[i]; a[i] = x; }"),
              ElementsAre(HasSubstr("'x' (line 2) carries a value")));
}

TEST_F(Loops, AReusedScratchRowCarriesNothingIfItIsFilledFirst) {
  const std::string body = "FOR(j) { FOR(i) t[i] = b[i + j * m]; FOR(i) a[i + j * m] = t[i]; }";
  const std::string scratch = "#pragma halogen scratch(t)\n";
  EXPECT_THAT(sequential(scratch + body + body), IsEmpty());
  EXPECT_THAT(sequential(body), ElementsAre(HasSubstr("'t(i)'")));
  EXPECT_THAT(sequential(scratch + body + "a[0] = t[0];"), ElementsAre(HasSubstr("'t(i)'")));
  EXPECT_THAT(
      sequential(scratch +
                 "FOR(j) { FOR(i) if (b[i + j * m] > 0) t[i] = j; FOR(i) a[i + j * m] = t[i]; }"),
      ElementsAre(HasSubstr("'t(i)'")));
}

TEST_F(Loops, ASumKeepsItsOrderUnlessFast) {
  const std::string body = "FOR(j) FOR(i) { a[i + j * m] = 1; sum += b[i + j * m]; }";
  EXPECT_THAT(sequential(body), ElementsAre(HasSubstr("in the source's order")));
  EXPECT_THAT(sequential(body, ir::FloatingPoint::kFast),
              ElementsAre(HasSubstr("with the rows in parallel")));
}

TEST_F(Loops, ARunningSumIsNoReduction) {
  EXPECT_THAT(sequential("FOR(i) { sum += b[i]; a[i] = sum; }"),
              ElementsAre(HasSubstr("carries a value")));
}

TEST_F(Loops, WorkForOneThreadLeavesASequentialLoopIfItCan) {
  const auto ranks_of = [&](const std::string& term) {
    return explained("FOR(j) { FOR(i) t[j] += " + term +
                     "; FOR(i) a[i] += t[j]; }")["stages"][0]["halo"]
        .size();
  };
  EXPECT_EQ(ranks_of("b[i + j * m]"), 1U);
  EXPECT_EQ(ranks_of("b[i + j * m] * a[i]"), 0U);
  EXPECT_EQ(ranks_of("b[i + j * m] * t[j - 1]"), 0U);
}

TEST_F(Loops, ANestAfterSwapsIsParallel) {
  EXPECT_THAT(sequential("FOR(step) { FOR(i) a[i] = b[i + 1]; double* c = a; a = b; b = c; "
                         "}\nFOR(i) a[i] = b[i - 1];"),
              ElementsAre(testing::StartsWith("2 forward")));
}

TEST_F(Loops, AReadAfterAStoreRulesOutTwins) {
  EXPECT_EQ(explained("FOR(i) { t[i] = b[i]; a[i] = b[i] + 1; }")["twins"].dump(),
            R"([["a","b"]])");
  EXPECT_EQ(explained("const double x = b[n]; FOR(i) a[i] = 1; FOR(i) t[i] = x;")["twins"].dump(),
            R"([["a","t"]])");
}

}  // namespace
}  // namespace halogen::test
