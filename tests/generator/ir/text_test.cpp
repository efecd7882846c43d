#include "support/error.hpp"
#include "tests/support/ir.hpp"

namespace halogen::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kEverything = R"(stencil everything fast {
  scalar n: i32
  scalar dt: f32&
  scalar flag: bool
  field a: f64[i, j, k]
  scratch s: f32[j]
  local t: i64[i in -1 .. n + 1]
  assume n > 0
  stage p(i, j, k) buffer {
    let twice = 2.0 * a[i - 1, j, k + 1]
    p[i, j, k] = multiply_add(twice, twice, -(1e-300 - (twice - f64(-inf))))
    q[i, j, k] = twice > 0.0 || (flag && !(i == 0))
  }
  nest fill(i in 0 .. n descending) during (step in 0 .. 3) when flag {
    t[i] = (i64(i * step) << 2L) ^ -9223372036854775808L when q[i, 0, n]
    s[i] = sqrt(dt) / f32(p[i, 0, 0]) * 0.1f
  }
}
)";

TEST(Text, PrintsWhatItParses) { EXPECT_EQ(print(test::parse_whole(kEverything)), kEverything); }

TEST(Text, IgnoresCommentsLineEndsAndAByteOrderMark) {
  EXPECT_EQ(
      print(parse(
          "\xEF\xBB\xBF// a comment\r\nstencil s {\r\n  scalar größe: i32 // too\r\n}\r\n")[0]),
      "stencil s {\n  scalar größe: i32\n}\n");
}

TEST(Text, KeepsTheOrderOfOperations) {
  const Program program =
      test::parse("nest r(i in 0 .. n) { a[i] = b[i] - (c[i] - d[i]) / (x * (x * x)) }");
  EXPECT_THAT(print(program), HasSubstr("b[i] - (c[i] - d[i]) / (x * (x * x))"));
}

TEST(Text, ErrorsGiveTheirPlace) {
  const auto fails_with = [](const std::string& text, const std::string& message) {
    EXPECT_THAT([&] { parse(text, "f.ir"); }, ThrowsMessage<Error>(HasSubstr(message)));
  };
  fails_with("", "f.ir:1:1: expected 'stencil', but the text ends");
  fails_with("stencil s {\n  field a: real[i]",
             "f.ir:2:12: expected bool, i32, i64, f32 or f64, but found 'real'");
  fails_with("stencil s { stage t(i) { t[i] = y } }", "unknown name 'y'");
  fails_with("stencil s { stage t(i) { t[i] = 1 + 1.0 } }", "'+' mixes i32 and f64");
  fails_with("stencil s { stage t(i) { t[i] = 1.2.3 } }", "expected a number");
  fails_with("stencil s { assume " + std::string(10000, '('), "nesting is deeper");
}

void expect_invalid(const std::string& stages, const std::string& message) {
  EXPECT_THAT([&] { test::parse(stages); }, ThrowsMessage<Error>(HasSubstr(message))) << stages;
}

TEST(Verify, RejectsMalformedPrograms) {
  expect_invalid("scalar a: i32", "'a' is declared twice");
  expect_invalid("field f: f64[j, i]", "in that order");
  expect_invalid("nest r(i in 0 .. n) { a[i] = u[i] }", "wrong type or number of subscripts");
  expect_invalid("nest r(i in 0 .. n) { a[i] = 1.0f }", "wrong type");
  expect_invalid("nest r(i in 0 .. i32(b[0])) { a[i] = x }", "a bound must be an invariant i32");
  expect_invalid("nest r(i in 0 .. n) { a[i] = x  a[i] = x }", "twice");
  expect_invalid("nest r(i in 0 .. n) { a[i] = multiply_add(x, x, x) }", "not exact");
  expect_invalid("stage t(i) { t[i + 1] = x }", "at its own indices");
  expect_invalid("stage t(i) { t[i] = x } nest r(i in 0 .. n) { t[i] = x }", "'t' is not a field");
}

TEST(Verify, RejectsAProducerWhoseInputChangesWhileItIsInUse) {
  const std::string producers = "stage s(i) { s[i] = a[i] } stage t(i) { t[i] = s[i + 1] }";
  expect_invalid(producers + "nest r(i in 0 .. n) { a[i] = t[i] }",
                 "'r' writes 'a', which 't' reads");
  expect_invalid(producers + "nest p(i in 0 .. n) { a[i] = x } nest r(i in 0 .. n) { b[i] = t[i] }",
                 "'p' writes 'a'");
  EXPECT_NO_THROW(test::parse(
      producers + "nest r(i in 0 .. n) { b[i] = t[i] } nest p(i in 0 .. n) { a[i] = x }"));
}

TEST(Evaluator, RunsSweepsAndHostLoopsInOrder) {
  const test::Memory memory = test::interpret(test::parse(R"(
    nest start() { a[3] = 1.0 }
    nest sweep(i in 0 .. 3 descending) during (t in 0 .. 2) { a[i] = 2.0 * a[i + 1] + f64(t) })"),
                                              {});
  EXPECT_EQ(memory.at("a").at({0}), real(15));
}

}  // namespace
}  // namespace halogen::ir
