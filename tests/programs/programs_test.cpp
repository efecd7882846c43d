#include <gmock/gmock.h>

#include <regex>

#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

Command settings(std::initializer_list<const char*> values) {
  Command options;
  for (const char* value : values) options.insert(options.end(), {"--set", value});
  return options;
}

Command emulated() { return {"--target", "cuda-emulated"}; }

class Programs : public Sandbox {
 protected:
  void validate(const std::string& file, const Command& options) const {
    succeed(halogen(Command{"validate", source_path(file), "--werror", "--threads", "1,5",
                            "--domain", "43x13x15", "--domain", "32x9x8", "--domain", "3x2x1:dense",
                            "--domain", "7x9x4:k-fastest"} +
                    options));
  }

  void validate_language(const Command& options) const {
    validate("tests/programs/language.cpp", settings({"n=3", "scheme=1"}) + options);
  }

  void validate_hazards(const Command& options) const {
    validate("tests/programs/hazards.cpp", Command{"--same", "same_out=same_in"} + options);
  }

  void validate_pointers(const Command& options) const {
    validate("tests/programs/pointers.cpp",
             settings({"nx=43", "size=43", "ny=13", "nz=9", "steps=8", "option=1", "flag=true"}) +
                 options);
  }

  void validate_c(const Command& options) const {
    validate("tests/programs/arrays.c",
             settings({"nx=43", "ny=13", "nz=9", "constants->option=1", "first=-2", "last=300"}) +
                 options);
  }

  void validate_examples(const Command& options) const {
    validate("examples/adi.c", settings({"nx=43", "ny=19", "steps=3"}) + options);
    validate("examples/heat.cpp",
             settings({"nx=43", "ny=13", "nz=9", "steps=5", "r=0.1"}) + options);
    validate("examples/microphysics.cpp",
             settings({"blocks=3", "columns=37", "levels=17", "dt=30", "p=5e4:1e5", "t=270:300",
                       "vapour=0:0.02", "cloud=0:0.002", "rain=-0.001:0.001"}) +
                 options);
  }

  void expect_model_unchanged(const std::string& target) const {
    const fs::path main = source_path("tests/programs/model/main.cpp");
    succeed(run({"c++", "-std=c++20", "-ffp-contract=off", main, "-o", path("plain")}));
    succeed(halogen(
        {"generate", main, "-o", path("out"), "--werror", "--branches", "--target", target}));
    EXPECT_EQ(read_json("out/main.halogen.json")["functions"].size(), 15U);
    const bool is_cuda = target != "openmp";
    succeed(run(Command{"c++", "-O1", path("out/main.host.cpp"), "-xc++",
                        path(is_cuda ? "out/main.kernel.cu" : "out/main.kernel.cpp"), "-o",
                        path("generated")} +
                target_flags(is_cuda ? kCuda : kOpenMp, is_cuda)));
    const std::string output = succeed(run({path("generated")}));
    const std::regex warning("halogen: warning: (.*)\n");
    EXPECT_EQ(std::regex_replace(output, warning, ""), succeed(run({path("plain")})));
    EXPECT_THAT(std::vector<std::string>(
                    std::sregex_token_iterator(output.begin(), output.end(), warning, 1), {}),
                testing::ElementsAre(
                    "added_where_negative runs as written, because 'source' is null",
                    "copy_rows runs as written, because the strides of 'to' may give two points "
                    "one address",
                    "scaled_by_element runs as written, because 'a' overlaps 'factor' in memory"));

    expect(2, "12 passed, 3 failed", halogen({"validate", "--run", "--", path("generated")}));
  }

  void expect_replay(const std::string& function, const std::string& call) const {
    const std::string capture = path("call.h5");
    expect(0, "Wrote call",
           halogen({"validate", "--function", function, "--capture", capture, "--call", call,
                    "--run", "--", path("generated")}));
    expect(0, " reference ",
           halogen({"validate", source_path("tests/programs/model/main.cpp"), "--input", capture}));
  }
};

TEST_F(Programs, Language) { validate_language({"--set", "model::gravity=1.62"}); }
TEST_F(Programs, LanguageWithoutInlining) {
  validate_language({"--no-inline", "--set", "scheme=0"});
}
TEST_F(Programs, LanguageUnderClang) { validate_language({"--compiler", "clang++-19"}); }
TEST_F(Programs, LanguageEmulated) { validate_language(emulated()); }
TEST_F(Programs, Hazards) { validate_hazards({}); }
TEST_F(Programs, HazardsEmulated) { validate_hazards(emulated()); }
TEST_F(Programs, HazardsEmulatedOnHostMemory) {
  validate_hazards(emulated() + Command{"--memory", "host"});
}
TEST_F(Programs, Pointers) { validate_pointers({}); }
TEST_F(Programs, PointersWhenFast) { validate_pointers({"--fp", "fast", "--set", "flag=false"}); }
TEST_F(Programs, PointersEmulated) { validate_pointers(emulated()); }
TEST_F(Programs, C) { validate_c({}); }
TEST_F(Programs, CUnderClang) { validate_c({"--compiler", "clang++-19", "--", "-std=c11"}); }
TEST_F(Programs, CEmulatedOnHostMemory) { validate_c(emulated() + Command{"--memory", "host"}); }
TEST_F(Programs, ALoopOverBlocksOfColumnsIsOneKernel) {
  succeed(halogen({"explain", source_path("tests/programs/arrays.c"), "--target", "cuda", "--json",
                   path("c.json")}));
  const nlohmann::json function = read_json("c.json")["functions"][2];
  EXPECT_EQ(function["name"], "the_last_block_is_short");
  EXPECT_EQ(function["groups"].size(), 1U);
}
TEST_F(Programs, Examples) { validate_examples({}); }
TEST_F(Programs, ExamplesWhenFast) { validate_examples({"--fp", "fast", "--tolerance", "1e-11"}); }
TEST_F(Programs, ExamplesEmulated) { validate_examples(emulated()); }
TEST_F(Programs, DataBeyondAnAssumptionIsAnError) {
  const Outcome outcome = halogen(Command{"validate", source_path("tests/programs/pointers.cpp"),
                                          "--function", "an_assumption_bounds_an_offset"} +
                                  settings({"nx=9", "ny=9", "nz=9", "wind=-1:1.6"}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.output,
              testing::ContainsRegex("the assumption on line [0-9]+ does not hold"));
}

TEST_F(Programs, AnExtentThatIsTooSmallIsAnError) {
  const fs::path file = write("f.c",
                              "#pragma halogen stencil\nvoid f(double* a, double* b, int n) "
                              "{\n#pragma halogen extent(b[-1:n + 1])\n"
                              "for (int i = 0; i < n; ++i) a[i] = b[i - 1] + b[i + 1];\n}\n");
  const Outcome outcome = halogen({"validate", file, "--set", "n=9"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.output, testing::HasSubstr("the extent of 'b' is too small: it is used from "
                                                 "element -1 to 9, but holds only -1 to 8"));
}

TEST_F(Programs, RawArraysTakeDatasetsOfAnyShape) {
  const fs::path file =
      write("f.c",
            "#pragma halogen stencil\nvoid f(double* phi_out, const double* phi, int n) {\n"
            "for (int i = 0; i < n; ++i) phi_out[i] = 2 * phi[i];\n}\n");
  const Command command = {"validate", file, "--input", source_path("kernels/semi_lag.h5:/in"),
                           "--set"};
  EXPECT_THAT(succeed(halogen(command + Command{"n=5985"})), testing::HasSubstr(" 5985 "));
  EXPECT_THAT(halogen(command + Command{"n=5986"}).output,
              testing::HasSubstr("is too small: it holds 0 <= i < 5985"));
}

TEST_F(Programs, ArraysAreAsLargeAsTheSourceNeeds) {
  const fs::path file = write(
      "f.c",
      "#pragma halogen stencil\nvoid f(double* a, double* t, int n) {\n#pragma halogen scratch(t)\n"
      "for (int j = 0; j < n; ++j) {\nfor (int i = 0; i < n; ++i) t[i + 9999999] = j;\n"
      "for (int i = 0; i < n; ++i) a[i + j * n] = t[i + 9999999];\n}\n}\n");
  succeed(halogen({"validate", file, "--set", "n=20"}));
  // Unoptimised, the reference makes a read that nothing uses.
  const fs::path unused = write(
      "g.c",
      "#pragma GCC optimize(\"O0\")\n#pragma halogen stencil\nvoid g(double* a, int n) {\n"
      "for (int i = 0; i < n; ++i) { double x = a[i + 9999999]; a[i] = n < 0 ? x : 1; }\n}\n");
  succeed(halogen({"validate", unused, "--set", "n=20"}));
}

TEST_F(Programs, Model) {
  expect_model_unchanged("openmp");
  expect_replay("apply", "2");
  expect_replay("one_block", "1");
  expect_replay("optional_arrays", "1");
}
TEST_F(Programs, ModelEmulated) { expect_model_unchanged("cuda-emulated"); }

}  // namespace
}  // namespace halogen::test
