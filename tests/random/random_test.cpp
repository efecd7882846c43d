// Random programs, compiled as written, against their generated code.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdlib>
#include <random>

#include "generator/driver/generation.hpp"
#include "generator/ir/text.hpp"
#include "tests/random/program_generator.hpp"
#include "tests/support/ir.hpp"
#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

const int kProgramsPerTest = programs_per_test();

std::string random_pipeline(std::mt19937_64& random, int depth = 1) {
  const auto& known = Registry::standard().steps();
  std::vector<std::string> steps(random() % 7);
  for (std::string& text : steps) {
    const Pipeline& step =
        std::next(known.begin(), static_cast<long>(random() % known.size()))->second;
    text = step.name;
    if (depth > 0 && random() % 6 == 0) {
      text = fmt::format("repeat 3 {{{}}}", random_pipeline(random, depth - 1));
    } else if (!step.pass) {
      text += " without " + step.steps[random() % step.steps.size()].name;
    } else if (!step.pass->options.empty()) {
      const Pass::Option& option = step.pass->options[0];
      text += fmt::format("({} = {})", option.name, option.least + static_cast<int>(random() % 8));
    }
  }
  return fmt::format("{}", fmt::join(steps, ", "));
}

/// Each function gets a pipeline of its own.
template <auto Function>
std::string with_pipeline(std::uint64_t seed, bool libm) {
  std::mt19937_64 random(seed);
  std::string text = Function(seed, libm);
  return text.insert(text.find("{\n", text.find("halogen stencil")) + 2,
                     "#pragma halogen pipeline(" + random_pipeline(random) + ")\n");
}

class Random : public Sandbox {
 protected:
  void TearDown() override { unsetenv("HALOGEN_CACHES"); }

  fs::path keep(const std::string& text) const { return write("random.cpp", keep_copy(text)); }

  fs::path programs(int batch, decltype(random_stages)* kind = random_stages) const {
    return keep(random_file(kind, first_seed(batch), kProgramsPerTest));
  }

  fs::path loops(int batch, int count = kProgramsPerTest) const {
    return keep(random_file(random_loops, first_seed(batch), count));
  }

  /// Programs that take one array for `p` and `a`.
  fs::path loops_with_twins(int batch) const {
    std::string text = random_prologue();
    std::uint64_t seed = first_seed(batch);
    int count = 0;
    for (const LoweredFunction& function : lower_file(loops(batch, 40), {}, llvm::errs()).lowered) {
      const Schedule& last = function.in_order ? function.in_order->schedule : function.schedule;
      if (last.twins.contains({"a", "p"}) && count++ < kProgramsPerTest) text += random_loops(seed);
      ++seed;
    }
    EXPECT_GE(count, 3);
    return keep(text);
  }

  void expect_same_loops(const fs::path& file, const std::string& sizes,
                         const Command& options) const {
    Command command = {"validate", file,      "--werror", "--threads", "1,3",
                       "--set",    "shift=2", "--set",    "flag=true"};
    for (const llvm::StringRef setting : llvm::split(sizes, ' '))
      command.insert(command.end(), {"--set", setting.str()});
    succeed(halogen(command + options));
  }

  /// Tuning that has every arm skipped, in any of the batch's functions.
  Command skipping(int batch) const {
    Tuning tuning;
    for (int n = 0; n < kProgramsPerTest; ++n) {
      for (const char* kind : {"loops", "random"})
        tuning["openmp"][fmt::format("{}_{}", kind, first_seed(batch) + n)].skip_cost = 0;
    }
    return {"--tuning", write("tuning.json", format_tuning(tuning))};
  }

  /// Makes a profile of the file, and returns the options that follow it.
  Command profiled(const fs::path& file, const Command& options) const {
    succeed(run(Command{"env", "HALOGEN_PROFILES=" + path("profiles").string(),
                        program_directory() / "halogen", "validate", file, "--record", "--set",
                        "shift=2", "--set", "flag=true"} +
                options));
    const Command following = {"--profile", path("profiles")};
    expect(0, "a special kernel is tried first", halogen(Command{"explain", file} + following));
    return following;
  }

  void expect_same_bits(int batch, const Command& options,
                        decltype(random_stages)* kind = random_stages) const {
    const Command domains = {"--domain", "37x19x5",       "--domain", "3x1x2",
                             "--domain", "0x4x3",         "--domain", "5x4x0",
                             "--domain", "17x61x3:dense", "--domain", "9x7x41:k-fastest"};
    const Outcome outcome =
        halogen(Command{"validate", programs(batch, kind), "--werror", "--threads", "1,2,5",
                        "--json", path("report.json"), "--set", "shift=2", "--set",
                        batch % 2 == 0 ? "flag=true" : "flag=false"} +
                domains + options);
    ASSERT_LT(outcome.status, 2) << outcome.output;
    const nlohmann::json report = read_json("report.json");
    EXPECT_EQ(report["functions"].size(), kProgramsPerTest * 3 * domains.size() / 2);
    for (const nlohmann::json& entry : report["functions"])
      EXPECT_TRUE(entry["passed"]) << entry.dump();
  }
};

TEST_F(Random, Default) {
  optimize_kernels();
  expect_same_bits(0, {});
}
TEST_F(Random, SkippingEveryArmWithTheFlagOff) { expect_same_bits(1, skipping(1)); }
TEST_F(Random, WithoutInlining) { expect_same_bits(2, {"--no-inline"}); }
TEST_F(Random, Pipelines) { expect_same_bits(3, {}, with_pipeline<random_stages>); }
TEST_F(Random, WithAProfileOfOneOfTheDomains) {
  expect_same_bits(14, profiled(programs(14), {"--domain", "9x7x41:k-fastest"}));
}
TEST_F(Random, Clang) { expect_same_bits(4, {"--compiler", "clang++-22"}); }
#ifdef __x86_64__
TEST_F(Random, Sse2) {
  optimize_kernels("O1");
  expect_same_bits(5, {"--", "-march=x86-64"});
}
TEST_F(Random, Avx2) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor lacks AVX2";
  optimize_kernels("O1");
  expect_same_bits(6, {"--", "-march=x86-64-v3"});
}
#endif
TEST_F(Random, Emulated) { expect_same_bits(7, {"--target", "cuda-emulated", "--sanitize"}); }
TEST_F(Random, EmulatedOnHostMemory) {
  expect_same_bits(9, {"--target", "cuda-emulated", "--memory", "host"});
}
TEST_F(Random, EmulatedWithEachMarch) {
  for (int batch = 20; const char* march : {"none", "j", "k"})
    expect_same_bits(batch++, {"--target", "cuda-emulated", "--no-inline", "--march", march});
}

TEST_F(Random, Loops) {
  optimize_kernels();
  expect_same_loops(loops(0), "nx=37 ny=19 nz=5", {});
}
TEST_F(Random, LoopsWithPipelinesSkippingEveryArm) {
  expect_same_loops(programs(15, with_pipeline<random_loops>), "nx=37 ny=7 nz=5", skipping(15));
}
TEST_F(Random, LoopsWithAProfileAndItsOpposite) {
  const fs::path file = loops(16);
  const Command options = profiled(file, {"--set", "nx=9", "--set", "ny=3", "--set", "nz=2"}) +
                          Command{"--cache", path("cache")};
  expect_same_loops(file, "nx=9 ny=3 nz=2", options);
  expect_same_loops(file, "nx=37 ny=19 nz=5 flag=false", options);
}
TEST_F(Random, ShortLoopsUnderClang) {
  expect_same_loops(loops(1), "nx=3 ny=1 nz=2", {"--compiler", "clang++-22", "--", "-O0"});
}
TEST_F(Random, LoopsEmulated) {
  expect_same_loops(loops(2), "nx=37 ny=4 nz=5", {"--target", "cuda-emulated", "--sanitize"});
}
TEST_F(Random, LoopsWithTwins) {
  expect_same_loops(loops_with_twins(3), "nx=37 ny=19 nz=5", {"--same", "p=a"});
}
TEST_F(Random, LoopsWithTwinsEmulatedOnHostMemory) {
  expect_same_loops(loops_with_twins(7), "nx=9 ny=7 nz=5",
                    {"--same", "p=a", "--target", "cuda-emulated", "--memory", "host"});
}

TEST_F(Random, Operators) {
  const fs::path file = keep(random_file(random_operators, first_seed(13), kProgramsPerTest));
  succeed(halogen({"validate", file, "--werror", "--threads", "1,3", "--domain", "37x19x5",
                   "--domain", "3x1x2", "--set", "margin=1", "--set", "flag=true"}));
}

TEST_F(Random, BeyondTheCaches) {
  setenv("HALOGEN_CACHES", "4,8", 1);
  expect_same_bits(11, {});
}

TEST_F(Random, TimeLoopsInTiles) {
  Tuning tuning;
  for (int n = 0; n < kProgramsPerTest; ++n)
    tuning["openmp"][fmt::format("loops_{}", first_seed(12) + n)].time_steps = 2 + n % 2;
  setenv("HALOGEN_CACHES", "96,96", 1);
  expect_same_loops(keep(random_file(random_time_loops, first_seed(12), kProgramsPerTest)),
                    "nx=19 ny=70 nz=41", {"--tuning", write("tuning.json", format_tuning(tuning))});
}

TEST_F(Random, CompileWithoutWarnings) {
  const fs::path file = keep(random_file(random_stages, first_seed(8), 2) +
                             random_loops(first_seed(8)) + random_time_loops(first_seed(9)));
  succeed(halogen({"generate", file, "-o", path("out")}));
  // Only g++ has warnings that need its optimiser.
  for (const Command& compiler : {Command{"g++", "-O2", "-c", "-o", path("kernel.o")},
                                  Command{"clang++-22", "-fsyntax-only"}}) {
    succeed(run(compiler +
                Command{"-march=native", "-Wall", "-Wextra", "-Wshadow", "-Wconversion",
                        "-Wpedantic", "-Werror", path("out/random.kernel.cpp")} +
                target_flags(kOpenMp)));
  }
  if (std::string_view(HALOGEN_NVCC).empty()) return;
  succeed(halogen({"generate", path("random.cpp"), "-o", path("cuda"), "--target", "cuda",
                   "--no-inline", "--record"}));
  succeed(run(make_nvcc_command() +
              Command{"-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror", "-c",
                      path("cuda/random.kernel.cu"), "-o", path("kernel.o")} +
              target_flags(kCuda)));
}

// Far more than there is time to compile.
TEST_F(Random, PipelinesKeepTheMeaningOfTheIr) {
  const int count = 3 * kProgramsPerTest;
  for (const auto kind : {with_pipeline<random_stages>, with_pipeline<random_loops>}) {
    const Generation generation =
        lower_file(keep(random_file(kind, first_seed(17), count)), {}, llvm::errs());
    ASSERT_EQ(std::ssize(generation.lowered), count);
    for (int n = 0; n < count; ++n) {
      const frontend::Function& function = generation.unit.functions[n];
      std::map<std::string, ir::Expr> scalars;
      for (const ir::Scalar& scalar : function.program.scalars) {
        if (scalar.type == Type::kInt32)
          scalars[scalar.name] = ir::integer(scalar.name.ends_with("_lo") ? 0
                                             : scalar.name == "shift"     ? 2
                                                                          : 3);
      }
      EXPECT_TRUE(interpret(*generation.lowered[n].program, scalars) ==
                  interpret(function.program, scalars))
          << function.name << ": " << function.pipeline.value();
    }
  }
}

TEST_F(Random, IrTextRoundTrips) {
  for (const auto kind : {random_stages, random_loops}) {
    const Generation generation =
        lower_file(keep(random_file(kind, first_seed(10), 60)), {}, llvm::errs());
    ASSERT_EQ(generation.lowered.size(), 60U);
    for (const LoweredFunction& function : generation.lowered) {
      EXPECT_EQ(stages_of(parse_whole(ir::print(*function.program))), stages_of(*function.program));
    }
  }
}

}  // namespace
}  // namespace halogen::test
