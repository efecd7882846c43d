#include <gmock/gmock.h>
#include <llvm/Support/raw_ostream.h>

#include "generator/driver/generation.hpp"
#include "support/error.hpp"
#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using testing::HasSubstr;

struct Case {
  const char* name;
  const char* body;
  const char* expected;
};

void PrintTo(const Case& value, std::ostream* out) { *out << value.name; }

class Diagnostics : public Sandbox, public testing::WithParamInterface<Case> {
 protected:
  /// Returns the diagnostics for a function with this body, and whether they ended the run.
  std::pair<std::string, bool> diagnose(const std::string& body) const {
    const fs::path file = write("f.cpp", kPrologue + std::string(R"(
      #define EACH(...) for_each(box, [&](int i, int j, int k) { __VA_ARGS__; })
      double external(double);
      extern "C" double pow(double, double) noexcept;
      double* kept;
      struct Timer { ~Timer(); };
      #pragma halogen stencil
      void f(Box box, Field<double> a, Field<double> b, double* raw, int n) {
    )") + body + "\n}\n");
    std::string text;
    llvm::raw_string_ostream stream(text);
    try {
      EXPECT_THAT(lower_file(file, {}, stream).unit.not_lifted, testing::ElementsAre("f"));
    } catch (const Error&) {
      return {text, true};
    }
    return {text, false};
  }
};

class Refusals : public Diagnostics {};
class Errors : public Diagnostics {};

TEST_P(Refusals, WarnWithACaretAndAWayOut) {
  const auto [text, failed] = diagnose(GetParam().body);
  EXPECT_FALSE(failed);
  EXPECT_THAT(
      text,
      testing::ContainsRegex(
          "f.cpp:[0-9]+:[0-9]+: warning: .*, so 'f' runs as written \\[[a-z-]+\\].*\\^.*note: "));
  EXPECT_THAT(text, HasSubstr(GetParam().expected));
}

TEST_P(Errors, StopWithACaret) {
  const auto [text, failed] = diagnose(GetParam().body);
  EXPECT_TRUE(failed);
  EXPECT_THAT(text, testing::ContainsRegex("f.cpp:[0-9]+:[0-9]+: error: .*\\^"));
  EXPECT_THAT(text, HasSubstr(GetParam().expected));
}

constexpr Case kRefusals[] = {
    {"Gather", "for (int i = 0; i < n; ++i) a(i, 0, 0) = raw[int(b(i, 0, 0))];",
     "the reach of this subscript of 'raw' is not known"},
    {"WalkingPointer", "for (int i = 0; i < n; ++i) *raw++ = 1;",
     "'raw' points elsewhere in each iteration"},
    {"TwoLayoutsInOneNest", "EACH(raw[i + j * n] = raw[i + k * box.i.hi + j * box.j.hi]);",
     "[layout]"},
    {"RecastPointer", "for (int i = 0; i < n; ++i) ((float*)raw)[i] = 1;",
     "to 'float *' cannot be lifted"},
    {"DeepLoops",
     "#define L(v) for (int v = 0; v < n; ++v)\nL(c) L(d) L(e) L(g) L(h) L(l) L(m) L(o) L(p) L(q) "
     "L(r) L(s) L(t) raw[t] += 1;",
     "nested more than 12 deep"},
    {"ManyLoops",
     "#define T(x) x x x x x x x x x x\nT(T(T(T(for (int i = 0; i < n; ++i) raw[i] += 1;)))) "
     "T(raw[0] = 1; for (int i = 0; i < n; ++i) raw[i] += 1;)",
     "more than 10000 stages and loops"},
    {"CheckOnData", "EACH(if (b(i, j, k) < 0) throw 1; a(i, j, k) = 1);",
     "a check on fields or indices"},
    {"AmbiguousExponent",
     "const double e = -1; auto s = stage([&](int i) { return pow(b(i, 0, 0), e); }); a(0, 0, 0) = "
     "s(0);",
     "declare it constexpr"},
    {"OpaqueCall", "EACH(a(i, j, k) = external(b(i, j, k)));",
     "what 'external' does is not visible"},
    {"Printing", "printf(\"%d\", n);", "'printf'"},
    {"Destructor", "EACH(Timer timer; a(i, j, k) = 1);", "an object of type 'Timer'"},
    {"PointerOutput", "kept = raw;", "'::kept' is assigned, and outlives the call"},
    {"StaticCounter", "EACH(static int calls = 0; a(i, j, k) = calls);", "'calls'"},
    {"WideInteger", "EACH(a(i, j, k) = __int128(b(i, j, k)) - 1);", "'__int128'"},
    {"LongDouble", "EACH(a(i, j, k) = b(i, j, k) * 0.1L);", "'long double'"},
    {"StageThatStores", "auto s = stage([&](int i) { return a(i, 0, 0) = 1; }); b(0, 0, 0) = s(0);",
     "a stage writes to 'a'"},
    {"StageThatCounts", "auto s = stage([&](int) { return ++n; }); b(0, 0, 0) = s(0);",
     "a stage assigns 'n'"},
    {"Recursion",
     "auto g = [](auto self, int m) -> int { return m > 0 ? self(self, m - 1) : 0; }; a(0, 0, 0) = "
     "g(g, n);",
     "[too-large]"},
    {"LongUnrolledStores", "for (int i = 0, m = 0; i < 2000; ++i) { raw[m] = 1; m += raw[i] > 0; }",
     "stores to arrays in more than 256 iterations"},
    {"OrphanedWorksharing", "#pragma omp for\nfor (int i = 0; i < n; ++i) a(i, 0, 0) += 1;",
     "an OpenMP directive outside a parallel region"},
};

constexpr Case kErrors[] = {
    {"Syntax", "EACH(a(i, j, k) = );", "expected expression"},
    {"UnknownPragma", "#pragma halogen bufer(a)", "unknown pragma 'bufer'"},
    {"UnknownNameInAPragma", "int flux = 0;\n#pragma halogen buffer(flix)", "did you mean 'flux'"},
    {"HintOnANumber", "#pragma halogen inline(n)", "neither a stage nor a field"},
    {"UnknownMode", "#pragma halogen fp(quick)", "'exact' or 'fast'"},
    {"UnknownPass", "#pragma halogen pipeline(inline, fuse)", "unknown pass 'fuse'"},
    {"PragmaAsABranch", "if (n > 0)\n#pragma halogen fp(fast)\na(0, 0, 0) = 1;",
     "takes the place of a statement"},
    {"StageOfAnUpdatedField",
     "auto s = stage([&](int i, int j, int k) { return a(i - 1, j, k); }); EACH(a(i, j, k) = s(i, "
     "j, k));",
     "the stage 's' depends on 'a', which changes before its last use [stale-stage]"},
    {"StageOfAChangedScalar",
     "auto s = stage([&](int) { return n; }); auto t = stage([&](int i) { return s(i); }); ++n; "
     "a(0, 0, 0) = t(0);",
     "the stage 't' depends on 'n'"},
    {"StageAcrossTimeSteps",
     "auto s = stage([&](int i, int j, int k) { return a(i, j, k); });"
     "for (int t = 0; t < n; ++t) { EACH(b(i, j, k) = s(i, j, k)); EACH(a(i, j, k) += 1); }",
     "[stale-stage]"},
    {"SmallLocalArray", "Array<double> t(box); EACH(t(i, j + 1, k) = 1);",
     "the halo of 't' is too small"},
    {"UnwrittenHalo",
     "Array<double> t(box.grow(1)); EACH(t(i, j, k) = 1); EACH(a(i, j, k) = t(i + 1, j, k));",
     "this loop writes only box_i_lo <= i < box_i_hi; extend it"},
    {"UnwrittenLevel",
     "Array<double> t(box); const Box top{box.i, box.j, {box.k.hi - 1, box.k.hi}};"
     "for_each(top, [&](int i, int j, int k) { t(i, j, k) = 2; }); for_each(top, [&](int i, int j, "
     "int k) { b(i, j, k) = t(i, j, k - 1); });",
     "[unwritten-halo]"},
    {"UnwrittenScratch",
     "#pragma halogen scratch(raw)\nfor (int i = 0; i < n; ++i) raw[i] = i; for (int i = 0; i < n; "
     "++i) a(i, 0, 0) = raw[i + 1];",
     "this loop writes only 0 <= i < n; extend it"},
    {"ExtentOfANumber", "#pragma halogen extent(n[0:2])", "this is not an array's extent"},
    {"NeverWritten", "Array<double> t(box); EACH(a(i, j, k) = t(i, j, k));",
     "'t' is read, but nothing writes it"},
};

INSTANTIATE_TEST_SUITE_P(, Refusals, testing::ValuesIn(kRefusals),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Errors, testing::ValuesIn(kErrors), testing::PrintToStringParamName());

}  // namespace
}  // namespace halogen::test
