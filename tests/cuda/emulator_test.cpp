// What the emulator catches, in generated code that is spoilt on purpose.
#include <gmock/gmock.h>

#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using testing::HasSubstr;

constexpr const char* kProgram = R"(
#include <halogen/device.hpp>
#pragma halogen stencil
void smooth(Box box, Field<double> out, Field<const double> in) {
  auto twice = stage([&](int i, int j, int k) { return 2 * in(i, j, k); });
#pragma halogen buffer(twice)
  for_each(box, [&](int i, int j, int k) {
    out(i, j, k) = twice(i - 1, j, k) + twice(i, j + 1, k) + twice(i, j - 1, k + 1);
  });
}
int main() {
  const Box box{40, 20, 12};
  Array<double> in(box.grow(1)), out(box);
  for_each(in.box(), [&](int i, int j, int k) { in(i, j, k) = i + 100 * j + 10000 * k; });
  DeviceArray<double> resident({{-1, 40}, {-1, 21}, 13});
  copy(resident, in);
  set_error_handler([](const char* message) { std::puts(message), std::exit(3); });
  smooth(box, out, resident);
  bool right = true;
  for_each(box, [&](int i, int j, int k) { right &= out(i, j, k) == 6 * in(i, j, k) + 19998; });
  std::puts(right ? "right" : "wrong");
})";

class Emulator : public Sandbox {
 protected:
  /// Builds the program as the manual says, with the first `from` in its kernel made `to`.
  Outcome run_spoilt(const std::string& from, const std::string& to,
                     const Command& flags = {}) const {
    succeed(halogen({"generate", write("smooth.cpp", kPrologue + std::string(kProgram)), "-o",
                     path("out"), "--target", "cuda-emulated", "--march", "k", "--werror"}));
    std::string kernel = read_file(path("out/smooth.kernel.cu"));
    write("spoilt.cu", kernel.replace(kernel.find(from), from.size(), to));
    succeed(run(Command{"c++", "-x", "c++", path("out/smooth.host.cpp"), path("spoilt.cu"), "-o",
                        path("program"), "-Wall", "-Wextra", "-Wshadow"} +
                flags + target_flags(kCuda, /*emulated=*/true)));
    return run({path("program")});
  }
};

TEST_F(Emulator, RunsTheVeryFileThatNvccGets) {
  EXPECT_EQ(run_spoilt("", "", {"-Werror", "-fsanitize=address"}).output, "right\n");
  succeed(halogen({"generate", path("smooth.cpp"), "-o", path("real"), "--target", "cuda",
                   "--march", "k", "--", "-I" + emulator_headers().string()}));
  EXPECT_EQ(read_file(path("real/smooth.kernel.cu")), read_file(path("out/smooth.kernel.cu")));
}

TEST_F(Emulator, CatchesARemovedBarrierBeforeAReadOrBeforeTheNextWrite) {
  EXPECT_EQ(run_spoilt("__syncthreads();\n", "\n").output, "wrong\n");
  EXPECT_EQ(run_spoilt("__syncthreads();  // The next", "//").output, "wrong\n");
}

TEST_F(Emulator, CatchesABarrierOrShuffleThatSomeThreadsMiss) {
  EXPECT_THAT(run_spoilt("__syncthreads();\n", "if (threadIdx.y > 0) __syncthreads();\n").output,
              HasSubstr("did not all reach the same barrier"));
  EXPECT_THAT(run_spoilt("rt::neighbour(", "threadIdx.x == 7 ? 0 : rt::neighbour(").output,
              HasSubstr("a shuffle names a lane that does not take part"));
}

TEST_F(Emulator, CatchesAReadOutsideTheFootprintAndNamesTheKernel) {
  EXPECT_THAT(run_spoilt("= in(i,", "= in(i + 1,").output,
              testing::ContainsRegex("smooth: CUDA failed to run the kernel 'out': the emulator "
                                     "found that a thread read 'in' at \\(40, .*outside"));
}

TEST_F(Emulator, CatchesAnyOtherReadOutOfBoundsUnderAddressSanitizer) {
  const Outcome outcome =
      run_spoilt(".get(0, 1)", ".cells[threadIdx.y + 1][threadIdx.x]", {"-fsanitize=address"});
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("AddressSanitizer: global-buffer-overflow"));
}

}  // namespace
}  // namespace halogen::test
