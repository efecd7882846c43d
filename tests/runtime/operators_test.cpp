// The operators' definitions, in a plain build.
#include <gmock/gmock.h>

#include <halogen/operators.hpp>
#include <vector>

namespace halogen {
namespace {

using testing::ElementsAre;

template <class X>
std::vector<double> values_of(const X& x) {
  const auto known = evaluate(x);
  std::vector<double> values;
  detail::for_each_in<decltype(known)::kMask>(
      known.shape.box, [&](int i, int j, int k) { values.push_back(known.node.read(i, j, k)); });
  return values;
}

/// The order at which the largest error falls, between two grids. `error(h)` is an expression.
template <class Error>
double order_of(const Error& error) {
  const auto largest = [&](int cells) {
    return norm_max(slice(error(0.5 / cells), Box{cells, cells / 4, cells / 4}));
  };
  return std::log2(largest(16) / largest(32));
}

/// The derivative of exp(x + 2y + 3z) along an axis is that times the axis's number, from 1.
auto wave(double h, double x, double y, double z) {
  return stage(
      [=](int i, int j, int k) { return std::exp(h * ((i + x) + 2 * (j + y) + 3 * (k + z))); });
}

#define EXPECT_ORDER(order, ...) \
  EXPECT_NEAR(order_of([](double h) { return __VA_ARGS__; }), order, 0.2)

TEST(Operators, DerivativesAndAveragesConvergeAtSecondOrder) {
  EXPECT_ORDER(2, backward_difference<J>(wave(h, 0, 0.5, 0)) / h - 2 * wave(h, 0, 0, 0));
  EXPECT_ORDER(2, forward_difference<K>(wave(h, 0, 0, 0)) / h - 3 * wave(h, 0, 0, 0.5));
  EXPECT_ORDER(2, centred_difference<I>(wave(h, 0, 0, 0)) / h - wave(h, 0, 0, 0));
  EXPECT_ORDER(2, backward_average<I>(wave(h, 0.5, 0, 0)) - wave(h, 0, 0, 0));
  EXPECT_ORDER(2, forward_average<J>(wave(h, 0, 0, 0)) - wave(h, 0, 0.5, 0));
  EXPECT_ORDER(2, gradient(wave(h, 0, 0, 0.5), Spacing{1.0, 1.0, h}).z - 3 * wave(h, 0, 0, 0));
  EXPECT_ORDER(2, laplacian(wave(h, 0, 0, 0), Spacing{h, h, h}) - 14 * wave(h, 0, 0, 0));
  EXPECT_ORDER(2, biharmonic<I, J>(wave(h, 0, 0, 0), Spacing{h, h}) - 25 * wave(h, 0, 0, 0));
}

auto wind(double h) {
  return components(5 * wave(h, 0, 0.5, 0.5), wave(h, 0.5, 0, 0.5), -wave(h, 0.5, 0.5, 0));
}

TEST(Operators, SoDoDivergenceAndCurl) {
  EXPECT_ORDER(2, divergence(wind(h), Spacing{h, h, h}) - 4 * wave(h, 0.5, 0.5, 0.5));
  EXPECT_ORDER(2, curl(wind(h), Spacing{h, h, h}).x + 5 * wave(h, 0.5, 0, 0));
  EXPECT_ORDER(2, curl(wind(h), Spacing{h, h, h}).y - 16 * wave(h, 0, 0.5, 0));
  EXPECT_ORDER(2, curl(wind(h), Spacing{h, h, h}).z + 9 * wave(h, 0, 0, 0.5));
}

/// The means over cells along i.
auto means(double h) { return std::sinh(h / 2) / (h / 2) * wave(h, 0.5, 0, 0); }

TEST(Operators, ReconstructionsConvergeAtTheirOrder) {
  EXPECT_ORDER(1, upwind<I>(means(h), 1) - wave(h, 0, 0, 0));
  EXPECT_ORDER(3, upwind<I, 3>(means(h), -1) - wave(h, 0, 0, 0));
  EXPECT_ORDER(5, upwind<I, 5>(means(h), 1) - wave(h, 0, 0, 0));
  EXPECT_ORDER(5, weno5<I>(means(h), -1, 1e-40) - wave(h, 0, 0, 0));
}

TEST(Operators, ReconstructionsLookUpstreamAndWenoDoesNotOvershoot) {
  const auto jump = stage([](int i) { return i < 0 ? 1.0 : 0.0; });
  EXPECT_THAT(values_of(slice(upwind<I>(jump, 2), {{0, 1}})), ElementsAre(1));
  EXPECT_THAT(values_of(slice(upwind<I>(jump, -2), {{0, 1}})), ElementsAre(0));
  EXPECT_GT(max(slice(upwind<I, 5>(jump, 1), {{-4, 4}})), 1.04);
  EXPECT_NEAR(max(slice(weno5<I>(jump, 1), {{-4, 4}})), 1, 1e-10);
}

class Matrices : public testing::Test {
 protected:
  // The rows are 1 3 5 and 2 4 6.
  std::vector<int> numbers_ = {1, 2, 3, 4, 5, 6};
  const Field<int, I, J> m_{numbers_.data(), {2, 3}};
};

TEST_F(Matrices, ReduceAlongAllAxesOrSome) {
  EXPECT_EQ(sum(m_), 21);
  EXPECT_THAT(values_of(sum<J>(m_)), ElementsAre(9, 12));
  EXPECT_THAT(values_of(max<I>(m_)), ElementsAre(2, 4, 6));
  EXPECT_EQ(min(m_ - 3), -2);
  EXPECT_EQ(dot(m_, m_), 91);
  EXPECT_EQ(norm1(m_ - 3), 9);
  EXPECT_EQ(norm_max(1 - m_), 5);
  EXPECT_THAT(values_of(norm2<I>(slice(m_, {2, {1, 2}}))), ElementsAre(5));
  EXPECT_EQ(sum(m_ * 300'000'000), 6'300'000'000);
  EXPECT_EQ(sum(slice(stage([](int i) { return i; }), {{1, 5001}})), 5000 * 5001 / 2);
  EXPECT_THAT(max(elementwise([](int n) { return n == 2 ? NAN : 1.0F; }, m_)), testing::IsNan());
  EXPECT_EQ(sum(slice(m_, {0, 3})), 0);
}

TEST_F(Matrices, Multiply) {
  EXPECT_THAT(values_of(matmul(m_, transpose(m_))), ElementsAre(35, 44, 44, 56));
  EXPECT_EQ(matmul(transpose(m_), 0.5 * m_)(2, 0), 8.5);
  EXPECT_EQ(trace(matmul(m_, transpose(m_))), 91);
  EXPECT_THAT(values_of(matmul<K>(m_, Field<int, K>(numbers_.data(), {1, 1, 3}))),
              ElementsAre(22, 28));
  EXPECT_DEATH(matmul(m_, m_), "a matrix's columns must have the indices of the axis");
}

TEST_F(Matrices, RunAlongAnAxis) {
  EXPECT_THAT(values_of(cumulative_sum<J>(m_)), ElementsAre(1, 2, 4, 6, 9, 12));
  // The right sides are those for the solution `m_`.
  std::vector<double> right = {10, 16, 21, 26, 17, 20};
  EXPECT_THAT(values_of(tridiagonal<J>(-1, 4, 2, Field<double, I, J>(right.data(), {2, 3}))),
              testing::Pointwise(testing::DoubleNear(1e-14), std::vector{1, 2, 3, 4, 5, 6}));
}

TEST_F(Matrices, AssignmentComputesAllBeforeItStoresAny) {
  assign(slice(m_, {2, {1, 3}}), shift<J>(m_, -1) + 0.9);
  EXPECT_THAT(numbers_, ElementsAre(1, 2, 1, 2, 3, 4));
  EXPECT_DEATH(assign(m_, forward_difference<J>(m_)), "reaches past the values of its operand");
  EXPECT_DEATH(sum(stage([](int i) { return i; })), "give it a slice");
}

}  // namespace
}  // namespace halogen
