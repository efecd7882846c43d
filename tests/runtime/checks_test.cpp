#include "halogen/kernel/checks.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "halogen/kernel/tiles.hpp"

namespace halogen::rt {
namespace {

std::set<const double*> addresses(const Use& field) {
  std::set<const double*> result;
  for_each(field.touched(), [&](int i, int j, int k) {
    result.insert(static_cast<const double*>(field.data) + field.layout.offset(i, j, k));
  });
  return result;
}

TEST(Overlap, IsNeverMissedOnRandomLayouts) {
  std::vector<double> memory(400);
  std::mt19937 random(1);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  const auto random_use = [&] {
    const Box box{1 + below(3), 1 + below(3), 1 + below(2)};
    return use("f", &memory[200] + below(30), {box, {below(9) - 4, below(25) - 12, below(61) - 30}},
               {}, box);
  };
  int apart = 0;
  for (int trial = 0; trial < 50'000; ++trial) {
    const Use a = random_use();
    const Use b = random_use();
    std::set<const double*> all = addresses(a);
    ASSERT_TRUE(detail::overlaps_itself(a) || std::ssize(all) == a.written.size());
    if (detail::may_overlap(a, b)) continue;
    ++apart;
    for (const double* address : addresses(b)) ASSERT_FALSE(all.contains(address));
  }
  EXPECT_GT(apart, 1000);
}

TEST(Overlap, ComponentsOfOneArrayAreApart) {
  std::vector<double> memory(128);
  const Box box{4, 4, 4};
  // Interleaved by point, by row and by plane.
  for (const auto& [gap, strides] :
       {std::pair{1, Strides{2, 8, 32}}, {4, {1, 8, 32}}, {16, {1, 4, 32}}}) {
    EXPECT_FALSE(detail::may_overlap(use("u", memory.data(), {box, strides}, {}, box),
                                     use("v", memory.data() + gap, {box, strides}, box, {})));
  }
}

}  // namespace
}  // namespace halogen::rt
