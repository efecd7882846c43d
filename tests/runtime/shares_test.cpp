#include "halogen/shares.hpp"

#include <gtest/gtest.h>
#include <omp.h>
#include <sys/resource.h>

#include "halogen/array.hpp"
#include "halogen/kernel/boxes.hpp"

namespace halogen::detail {
namespace {

/// Returns the largest block over an even share.
double imbalance(const Box& box, const Halo& overlap, int threads) {
  long total = 0;
  long most = 0;
  for (int thread = 0; thread < threads; ++thread) {
    const Box block = share(box, overlap, thread, threads);
    EXPECT_TRUE(rt::covers(box, block));
    for (int other = 0; other < thread; ++other)
      EXPECT_TRUE(rt::intersection(block, share(box, overlap, other, threads)).empty());
    total += block.size();
    most = std::max(most, block.size());
  }
  EXPECT_EQ(total, box.size());
  return static_cast<double>(most * threads) / static_cast<double>(total);
}

TEST(Shares, AreEvenOnDeepShallowFlatAndThinDomains) {
  for (const Box& box : {Box{{-3, 250}, 256, 64}, Box{301, 203, 71}, Box{1440, 721, 3},
                         Box{2000, 1500}, Box{100'000, 5}, Box{1'000'000}}) {
    for (const Halo& overlap : {Halo{}, Halo{4, 4, 0}, Halo{2, 2, 2}}) {
      for (const int threads : {1, 2, 5, 12, 96, 127, 128})
        EXPECT_LE(imbalance(box, overlap, threads), 1.15) << box.size() << " on " << threads;
    }
  }
}

TEST(Shares, CoverDomainsWithFewerPointsThanThreads) {
  EXPECT_LE(imbalance({3, 2, 5}, {}, 128), 128.0 / 30);
}

TEST(Array, EachThreadTouchesItsOwnPagesFirst) {
  constexpr int kThreads = 4;
  const int usual_threads = omp_get_max_threads();
  omp_set_num_threads(kThreads);
  const auto page_faults = [] {
    std::array<long, kThreads> counts{};
#pragma omp parallel
    {
      rusage usage{};
      getrusage(RUSAGE_THREAD, &usage);
      counts[omp_get_thread_num()] = usage.ru_minflt;
    }
    return counts;
  };
  page_faults();
  const std::array before = page_faults();
  const Array<double> array({512, 512, 64});
  const std::array after = page_faults();
  omp_set_num_threads(usual_threads);
  // Each has 32 MB, which may be in huge pages.
  for (int thread = 0; thread < kThreads; ++thread) EXPECT_GE(after[thread] - before[thread], 14);
}

}  // namespace
}  // namespace halogen::detail
