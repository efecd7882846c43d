// Box, Field, Array and stage in a plain build.
#include <gtest/gtest.h>

#include <cstdint>
#include <halogen/halogen.hpp>
#include <numeric>
#include <vector>

namespace halogen {
namespace {

TEST(Box, IsWalkedWithIFastestFromAnyLowerBound) {
  std::vector<int> order;
  for_each(Box{{-1, 1}, 2, {5, 6}},
           [&](int i, int j, int k) { order.push_back(100 * k + 10 * j + i); });
  EXPECT_EQ(order, (std::vector{499, 500, 509, 510}));
  EXPECT_EQ((Box{2, 3, 4}.grow(1).size()), 4 * 5 * 6);
}

TEST(Box, ABackwardRangeIsEmpty) {
  const Box box{{3, -2}, 4, 4};
  EXPECT_EQ(box.size(), 0);
  for_each(box, [](int, int, int) { FAIL(); });
}

TEST(Field, WrapsAnyLayout) {
  std::vector<float> memory(24);
  std::iota(memory.begin(), memory.end(), 0.0F);
  const Box box{{1, 3}, {-1, 2}, 4};
  EXPECT_EQ(Field<float>(memory.data(), box)(2, 0, 1), 9);
  EXPECT_EQ(Field<float>(memory.data(), box, {12, 4, 1})(2, 0, 1), 17);
  EXPECT_EQ(Field<const float>(&memory.back(), box, {-1, -2, -6})(2, 0, 1), 14);
  EXPECT_EQ((Field<float, K, J>(memory.data(), box)(2, 1)), 8);
}

TEST(Field, ConvertsOnlyTowardsConstAndTheSameAxes) {
  EXPECT_TRUE((std::is_convertible_v<Array<double>, Field<const double, I, J, K>>));
  EXPECT_FALSE((std::is_convertible_v<Field<const double>, Field<double>>));
  EXPECT_FALSE((std::is_convertible_v<Field<double, I>, Field<double, J>>));
}

TEST(Array, AlignsIndexZeroOfEachRowAndKeepsEveryPointApart) {
  const Array<int> array(Box{13, 5, 3}.grow(3));
  int next = 0;
  for_each(array.box(), [&](int i, int j, int k) { array(i, j, k) = next++; });
  next = 0;
  for_each(array.box(), [&](int i, int j, int k) { EXPECT_EQ(array(i, j, k), next++); });
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&array(0, 1, -2)) % 64, 0U);
}

TEST(Array, IsContiguousAlongItsFirstAxis) {
  EXPECT_EQ((Array<double, J, K>(Box{9, 9, 9}).layout().strides.j), 1);
}

TEST(Array, MovesItsStorage) {
  Array<double> target;
  {
    Array<double> source(Box{2, 2, 2});
    source(1, 1, 1) = 7;
    target = std::move(source);
  }
  EXPECT_EQ(target(1, 1, 1), 7);
}

TEST(Stage, ComputesEachPointOnceForAllItsCopies) {
  int calls = 0;
  const auto square = stage([&](int i, int j) {
    ++calls;
    return std::pair(i * i, j);
  });
  const auto copy = square;  // NOLINT(performance-unnecessary-copy-initialization)
  for (const int i : {0, 40, -40, 7, -3}) {
    EXPECT_EQ(square(i, -i), std::pair(i * i, -i));
    EXPECT_EQ(copy(i, -i).first, i * i);
  }
  EXPECT_EQ(calls, 5);
}

}  // namespace
}  // namespace halogen
