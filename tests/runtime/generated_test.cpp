// How generated code behaves inside a program.
#include <gmock/gmock.h>
#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <stdexcept>
#include <vector>

#include "tests/runtime/stencils.hpp"

namespace {

std::atomic<long> allocations = 0;

}  // namespace

#ifndef __SANITIZE_ADDRESS__
// These count the allocations of the whole process, OpenMP's too.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* __libc_memalign(std::size_t alignment, std::size_t size);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
extern "C" void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  ++allocations;
  return __libc_memalign(alignment, size);
}
#endif

namespace halogen {
namespace {

constexpr Box kBox{37, 23, 9};

Array<double> numbered(Box box, double first = 0) {
  Array<double> array(box);
  for_each(box, [&](int i, int j, int k) { array(i, j, k) = first + i + 100 * j + 10000 * k; });
  return array;
}

bool is_shifted(Box box, In out, In in) {
  bool right = true;
  for_each(box,
           [&](int i, int j, int k) { right = right && out(i, j, k) == 2 * in(i - 1, j + 1, k); });
  return right;
}

TEST(Generated, ARepeatedCallAllocatesNothing) {
  const Array<double> in = numbered(kBox.grow(1));
  const Array<double> out(kBox);
  for (const int threads : {1, 3}) {
    omp_set_num_threads(threads);
    shift_twice(kBox, out, in);
    const long before = allocations;
    for (int call = 0; call < 3; ++call) shift_twice(kBox, out, in);
    EXPECT_EQ(allocations, before);
  }
  EXPECT_TRUE(is_shifted(kBox, out, in));
}

TEST(Generated, IsSafeInsideACallersParallelRegion) {
  omp_set_max_active_levels(2);
  int wrong = 0;
#pragma omp parallel num_threads(4) reduction(+ : wrong)
  {
    const Box box = kBox.grow(omp_get_thread_num());
    const Array<double> in = numbered(box.grow(1), omp_get_thread_num());
    const Array<double> out(box);
    for (int call = 0; call < 50; ++call) {
      shift_twice(box, out, in);
      if (!is_shifted(box, out, in)) ++wrong;
    }
  }
  EXPECT_EQ(wrong, 0);
}

TEST(Generated, TakesAnyOriginAndAnyStrides) {
  const Box box{{-50, -13}, {7, 30}, {-2, 7}};
  const Array<double> in = numbered(box.grow(1));
  std::vector<double> memory(static_cast<std::size_t>(2 * box.size()));
  const Out backwards(&memory.back(), box, {-2, -2L * 37, -2L * 37 * 23});
  shift_twice(box, backwards, in);
  EXPECT_TRUE(is_shifted(box, backwards, in));
}

TEST(Generated, ASmallHaloIsAnErrorBeforeTheFirstStore) {
  const Array<double> in = numbered(kBox.grow(1, 0, 0));
  const Array<double> out = numbered(kBox);
  const ErrorHandler previous =
      set_error_handler([](const char* message) { throw std::runtime_error(message); });
  EXPECT_THAT([&] { shift_twice(kBox, out, in); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::StrEq("shift_twice: the halo of 'in' is too small: it is read at 1 <= j "
                                 "< 24, but holds only 0 <= j < 23")));
  EXPECT_EQ(out(3, 0, 0), 3);
  set_error_handler(previous);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(shift_twice(kBox.grow(1), out, numbered(kBox.grow(2))),
               "halogen: error: .*'out' is too small: it is written at");
}

TEST(Generated, AnOutputMayBeItsOwnInput) {
  const Array<double> a = numbered(kBox);
  testing::internal::CaptureStderr();
  add(kBox, a, a, 1);
  for (const int i : kBox.i) EXPECT_EQ(a(i, 0, 0), i + 1);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Generated, OtherOverlapRunsAsWrittenAndSaysSoOnce) {
  const Array<double> a = numbered(kBox.grow(1));
  const In behind(&a(-1, 0, 0), kBox, a.layout().strides);
  testing::internal::CaptureStderr();
  add(kBox, a, behind, 2);
  add(kBox, a, behind, 2);
  EXPECT_EQ(a(36, 0, 0), a(-1, 0, 0) + 2 * 37);
  // The first store changes the amount.
  add(kBox, a, numbered(kBox, 5), a(0, 0, 0));
  EXPECT_EQ(a(1, 0, 0), 6 + 6);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "halogen: warning: add runs as written, because 'out' overlaps 'in' in memory\n");
}

TEST(Generated, TheSourcesOwnChecksStillThrow) {
  const Box box{{-1, 3}};
  EXPECT_THROW(contracted(box, numbered(box), numbered(box)), std::invalid_argument);
}

TEST(Generated, AnEmptyDomainTouchesNothing) {
  testing::internal::CaptureStderr();
  for (const Box& box : {Box{0, 4, 4}, Box{4, 4, {9, 2}}}) shift_twice(box, {}, {});
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Generated, NeverReadsWhatAConditionGuards) {
  // One page of data between two that fault.
  const auto page = static_cast<std::size_t>(getpagesize());
  auto* pages =
      static_cast<char*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
  auto* data = reinterpret_cast<double*>(pages + page);
  const int capacity = static_cast<int>(page / sizeof(double));
  for (int n = 0; n < capacity; ++n) data[n] = 3 * n;
  for (const auto& [first, length] :
       {std::pair{0, capacity}, {0, 3}, {capacity - 3, 3}, {capacity - 19, 19}}) {
    const Array<double> out(Box{length});
    guarded(out, In(data + first, Box{length}), {}, false);
    for (const int i : out.box().i) EXPECT_EQ(out(i, 0, 0), i == 0 ? 0 : 3);
  }
  munmap(pages, 3 * page);
}

TEST(Generated, FastGivesTheSameBitsForAnyAlignmentStrideAndThreadCount) {
  const Array<double> in = numbered(kBox, 1.0 / 3);
  const Array<double> expected(kBox);
  contracted(kBox, expected, in);
  std::vector<double> memory(static_cast<std::size_t>(2 * kBox.size() + 8));
  for (const int start : {1, 2, 5}) {
    omp_set_num_threads(start);
    const long step = start % 2 + 1;
    const Out out(memory.data() + start, kBox, {step, step * 37, step * 37 * 23});
    contracted(kBox, out, in);
    for_each(kBox, [&](int i, int j, int k) { ASSERT_EQ(out(i, j, k), expected(i, j, k)); });
  }
}

TEST(Generated, AMemberFunctionReadsItsObject) {
  const Array<double> state = numbered(kBox);
  Model(state, 0.5).decay();
  EXPECT_EQ(state(36, 1, 0), 68);
}

}  // namespace
}  // namespace halogen
