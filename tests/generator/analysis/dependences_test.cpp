#include "generator/analysis/dependences.hpp"

#include "tests/support/ir.hpp"

namespace halogen {
namespace {

/// The axes that carry a dependence.
std::string ordered_axes(const std::string& store) {
  const ir::Program program =
      test::parse("nest r(i in 0 .. n, j in 0 .. n, k in 0 .. n) { " + store + " }");
  std::string axes;
  for (int axis = 0; axis < 3; ++axis) {
    if (carried_dependence(program.stages, axis)) axes += ir::kAxisNames[axis];
  }
  return axes;
}

TEST(Dependences, OtherFieldsAndTheSamePointCarryNothing) {
  EXPECT_EQ(ordered_axes("u[i, j, k] = u[i, j, k] + v[i - 1, j + 1, k - 1]"), "");
}

TEST(Dependences, AnOffsetOrdersItsOwnAxis) {
  EXPECT_EQ(ordered_axes("u[i, j, k] = u[i, j, k + 1]"), "k");
  EXPECT_EQ(ordered_axes("u[i, j, k] = u[i - 1, j, k]"), "i");
}

TEST(Dependences, AnAxisThatAStoreLacksIsOrdered) {
  EXPECT_EQ(ordered_axes("u[i, j, 0] = v[i, j, k]"), "k");
}

TEST(Dependences, ATransposeOrdersBothAxes) {
  EXPECT_EQ(ordered_axes("u[i, j, k] = u[j, i, k]"), "ij");
}

TEST(Dependences, EvenAndOddPointsAreApart) {
  EXPECT_EQ(ordered_axes("u[2 * i, j, k] = u[2 * i + 1, j, k]"), "");
  EXPECT_EQ(ordered_axes("u[2 * i, j, k] = u[2 * i + 2, j, k]"), "i");
}

TEST(Dependences, ASubscriptFromDataMayBeAnything) {
  EXPECT_EQ(ordered_axes("u[i, j, k] = u[i, j, i32(v[i, j, k])]"), "k");
}

TEST(Dependences, PlanesAreApartOnlyIfThatIsProved) {
  EXPECT_EQ(ordered_axes("u[i, j, n] = u[i + 1, j, n - 1]"), "k");
  EXPECT_EQ(ordered_axes("u[i, j, n] = u[i + 1, j, 0]"), "ik");
}

}  // namespace
}  // namespace halogen
