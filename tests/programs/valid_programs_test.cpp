// Whole programs, whose generated build has to print what their ordinary build prints.
#include "tests/support/program_sandbox.hpp"

namespace halogen::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class ValidPrograms : public ProgramSandbox {
 protected:
  /// Every function has to be lifted as a whole.
  void build(const std::string& name, const std::string& target = "openmp") {
    const fs::path source = source_path("tests/programs/valid") / (name + ".cpp");
    original_ = build_original(source);
    generated_ = build_generated(source, target, {"--werror"});
    EXPECT_THAT(read_file(generated_.string() + ".halogen.json"), Not(HasSubstr("from line")));
  }

  Outcome run_generated(const Command& arguments) const {
    return run(Command{"env", "OMP_NUM_THREADS=3", generated_} + arguments);
  }

  /// A warning that a call ran as written counts as a difference.
  void expect_same_output(const Command& arguments = {}) const {
    EXPECT_EQ(succeed(run_generated(arguments)), succeed(run(Command{original_} + arguments)));
  }

  void check_guards(const std::string& target) {
    build("guards", target);
    expect_same_output();
    expect(0, "advect_upwind: the halo of 'in' is too small",
           run({"sh", "-c", "! \"$0\" inflow", generated_}));
  }

  fs::path original_;
  fs::path generated_;
};

TEST_F(ValidPrograms, ConditionsGuardTheirAccesses) {
  optimize_kernels("O1");
  check_guards("openmp");
}
TEST_F(ValidPrograms, ConditionsGuardTheCopiesToADevice) { check_guards("cuda-emulated"); }

TEST_F(ValidPrograms, KernelsFollowTheLanguage) {
  optimize_kernels("O1");
  build("semantics");
  expect_same_output();
  const std::string output = succeed(run({"sh", "-c", "\"$0\" aliased 2>/dev/null", generated_}));
  EXPECT_EQ(output, succeed(run({original_, "aliased"})));
}

TEST_F(ValidPrograms, CallsRespectTheProcess) {
  build("process");
  for (const char* scenario : {"rounding", "traps", "fork", "memory"})
    expect_same_output({scenario});
  // The shell's status for SIGFPE.
  for (const fs::path& program : {original_, generated_})
    expect(0, "status 136", run({"sh", "-c", "\"$0\" overflow; echo status $?", program}));
}

TEST_F(ValidPrograms, ModesThatAKernelLacksRunTheSource) {
  const fs::path source = write("modes.cpp", R"(#include <cfenv>
#include <cstdio>
#pragma halogen stencil
void scale(double* x) { x[0] *= 1.0 / 3; }
int main(int argc, char**) {
  double x[] = {argc > 1 ? 0x1p-1022 : 1};
  if (argc == 1) std::fesetround(FE_UPWARD);
  scale(x);
  std::printf("%a\n", x[0]);
}
)");
  const fs::path upward = build_generated(source, "openmp", {}, {}, {"-frounding-math"});
  expect(0, "'rounding is to nearest' does not hold\n0x1.5555555555556p-2", run({upward}));
  // -ffast-math links the code that turns flush-to-zero on.
  for (const fs::path& flushing :
       {build_generated(source, "cuda-emulated", {}, {"-ffast-math"}),
        build_generated(source, "openmp", {}, {"-ffast-math"}, {"-frounding-math"})})
    expect(0, "'flush-to-zero is off' does not hold\n0x0p+0", run({flushing, "subnormal"}));
}

TEST_F(ValidPrograms, APlainCopyOfAHeadersFunctionDoesNotReplaceTheKernel) {
  write("scale.hpp", R"(#pragma halogen stencil
template <class T>
void scale(T* values, int n) { for (int i = 0; i < n; ++i) values[i] *= 2; }
)");
  const fs::path plain =
      write("plain.cpp", "#include \"scale.hpp\"\nvoid other(double* x) { scale(x, 1); }\n");
  succeed(run({"c++", "-w", "-c", plain, "-o", path("plain.o")}));
  const fs::path program = build_generated(
      write("main.cpp", "#include \"scale.hpp\"\nint main() { double x[1] = {}; scale(x, 1); }\n"),
      "openmp", {"--werror"}, {path("plain.o")});
  // Only a kernel prints this.
  expect(0, "because of HALOGEN_AS_WRITTEN", run({"env", "HALOGEN_AS_WRITTEN=*", program}));
}

}  // namespace
}  // namespace halogen::test
