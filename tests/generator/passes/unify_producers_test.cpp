#include "generator/passes/unify_producers.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

TEST(UnifyProducers, EqualChainsBecomeOne) {
  expect_rewrite(unify_producers, R"(
    stage p(i) { p[i] = a[i] * x }
    stage q(i) { q[i] = p[i + 1] - p[i] }
    stage r(i) { r[i] = a[i] * x }
    stage s(i) { s[i] = r[i + 1] - r[i] }
    nest out(i in 0 .. n) { b[i] = q[i] * s[i - 1] })",
                 R"(
    stage p(i) { p[i] = a[i] * x }
    stage q(i) { q[i] = p[i + 1] - p[i] }
    nest out(i in 0 .. n) { b[i] = q[i] * q[i - 1] })");
}

TEST(UnifyProducers, NotAcrossANestOrAgainstAPragma) {
  expect_unchanged(unify_producers, R"(
    stage p(i) { p[i] = a[i] * x }
    nest first(i in 0 .. n) { b[i] = p[i] }
    nest change(i in 0 .. n) { a[i] = b[i] }
    stage q(i) { q[i] = a[i] * x }
    stage r(i) buffer { r[i] = a[i] * x }
    nest second(i in 0 .. n) { c[i] = q[i] + r[i] })");
}

}  // namespace
}  // namespace halogen::test
