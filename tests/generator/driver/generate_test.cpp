#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>

#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kSmooth = R"(#include <halogen/halogen.hpp>
#include "weights.hpp"
using namespace halogen;

#pragma halogen stencil
void smooth(Box box, Field<double> out, Field<const double> in) {
  auto scaled = stage([&](int i, int j, int k) { return WEIGHT * in(i, j, k); });
  #pragma halogen \
      buffer(scaled)
  for_each(box, [&](int i, int j, int k) { out(i, j, k) = scaled(i - 1, j, k) + scaled(i + 1, j, k); });
}

int main() {
  Array<double> in(Box{9, 2, 2}.grow(1)), out(Box{9, 2, 2});
  for_each(in.box(), [&](int i, int j, int k) { in(i, j, k) = i; });
  smooth(out.box(), out, in);
  std::printf("%g\n", out(8, 1, 1));
}
)";

class Generate : public Sandbox {
 protected:
  fs::path smooth(const std::string& directory = "src", const std::string& text = kSmooth) const {
    write(directory + "/weights.hpp", "#ifndef WEIGHT\n#define WEIGHT 0.5\n#endif\n");
    return write(directory + "/smooth.cpp", text);
  }

  Outcome build(const std::string& directory, const Command& options) const {
    return run(Command{"c++", "-O2", path(directory + "/smooth.host.cpp"),
                       path(directory + "/smooth.kernel.cpp"), "-o", path("program")} +
               options);
  }
};

TEST_F(Generate, OutputBuildsWithThePrintedFlagsAndWithoutWarnings) {
  optimize_kernels();
  EXPECT_EQ(succeed(halogen({"generate", smooth(), "-o", path("out/deep")})), "");
  Command flags;
  std::istringstream words(succeed(halogen({"flags"})));
  for (std::string word; words >> word;) flags.push_back(word);
  succeed(build("out/deep", flags + Command{"-Wall", "-Wextra", "-Werror"}));
  EXPECT_EQ(succeed(run({path("program")})), "8\n");
  EXPECT_THAT(read_file(path("out/deep/smooth.host.cpp")), Not(HasSubstr("pragma")));
}

TEST_F(Generate, ALongAssumptionLeavesNoUnusedVariable) {
  std::string text = kSmooth;
  text.insert(text.find("  auto scaled"),
              "#pragma halogen assume(box.size() < 99 || box.size() > 999)\n");
  succeed(halogen({"generate", smooth("src", text), "-o", path("out"), "--werror"}));
  succeed(run(Command{"c++", "-fsyntax-only", "-Wall", "-Werror", path("out/smooth.kernel.cpp")} +
              target_flags(kOpenMp)));
}

TEST_F(Generate, KernelsCompileWithoutWarningsUnderClang) {
  succeed(halogen({"generate", source_path("tests/programs/language.cpp"), "-o", path("out"), "--",
                   "-std=c++20"}));
  succeed(run(Command{"clang++-22", "-march=native", "-Wall", "-Wextra", "-Wshadow", "-Werror",
                      "-fsyntax-only", path("out/language.kernel.cpp")} +
              target_flags(kOpenMp)));
}

TEST_F(Generate, FlagsThatChangeResultsAreCaught) {
  optimize_kernels();
  succeed(halogen({"generate", smooth(), "-o", path("out")}));
  EXPECT_THAT(build("out", target_flags(kOpenMp) + Command{"-ffast-math"}).output,
              HasSubstr("fast-math options change"));
  succeed(build("out", target_flags(kOpenMp) + Command{"-funsafe-math-optimizations"}));
  EXPECT_THROW(run({path("program")}), std::runtime_error);
  EXPECT_THAT(read_file(path("output.log")), HasSubstr("fused or reordered"));
}

TEST_F(Generate, FilesAsWindowsSavesThemInAwkwardPlacesGiveTheSameKernel) {
  succeed(halogen({"generate", smooth(), "-o", path("clean")}));
  const std::string saved = "\xEF\xBB\xBF" + std::regex_replace(kSmooth, std::regex("\n"), "\r\n");
  succeed(halogen({"generate", smooth("mes modèles $#", saved), "-o", path("ré sultat")}));
  EXPECT_EQ(read_file(path("ré sultat/smooth.kernel.cpp")),
            read_file(path("clean/smooth.kernel.cpp")));
  EXPECT_THAT(read_file(path("ré sultat/smooth.halogen.d")),
              HasSubstr("mes\\ modèles\\ $$\\#/weights.hpp"));
  succeed(build("ré sultat", target_flags(kOpenMp)));
  EXPECT_EQ(succeed(run({path("program")})), "8\n");
}

TEST_F(Generate, OutputIsTheSameWhereverTheTreeLiesAndIsWrittenOnlyIfItChanges) {
  const auto generate = [&](const std::string& tree, const Command& options = {}) {
    return run(Command{"env", "-C", path(tree), program_directory() / "halogen", "generate",
                       "src/smooth.cpp", "-o", "out", "--bindings", "fortran,python"} +
               options);
  };
  for (const std::string tree : {"here", "là bas/deep"}) {
    smooth(tree + "/src");
    succeed(generate(tree));
  }
  succeed(run({"diff", "-r", path("here"), path("là bas/deep")}));

  const fs::path kernel = path("here/out/smooth.kernel.cpp");
  const fs::file_time_type written = fs::last_write_time(kernel);
  write("here/src/weights.hpp", "#define WEIGHT 0.50\n");
  succeed(generate("here"));
  succeed(generate("here", {"--check"}));
  write("here/src/weights.hpp", "#define WEIGHT 0.25\n");
  expect(2, "'out/smooth.kernel.cpp' is stale", generate("here", {"--check", "--stamp", "stamp"}));
  EXPECT_EQ(fs::last_write_time(kernel), written);
  EXPECT_FALSE(fs::exists(path("here/stamp")));
  expect(2, "cannot be the stamp", generate("here", {"--stamp", "src/weights.hpp"}));
}

TEST_F(Generate, TheManPageHasEachCommand) {
  const std::string page = read_file(source_path("docs/halogen.1"));
  const std::string help = succeed(halogen({"--help"}));
  const std::regex command("\n  ([a-z]+)  ");
  int count = 0;
  for (std::sregex_iterator match(help.begin(), help.end(), command), end; match != end;
       ++match, ++count)
    EXPECT_THAT(page, HasSubstr(".TP\n\\fB" + match->str(1)));
  EXPECT_GT(count, 5);
}

TEST_F(Generate, TakesFlagsFromTheCommandLineOrADatabase) {
  const fs::path file = smooth();
  EXPECT_THAT(succeed(halogen({"opt", file, "--", "-DWEIGHT=7.0"})),
              HasSubstr("7.0 * in[i, j, k]"));
  write("flags", "\xEF\xBB\xBFSHELL:-fipa-pta -D 'WEIGHT=(1.0 + 2)'\r\n--param\r\nx=1\r\n");
  EXPECT_THAT(succeed(halogen({"opt", file, "--flags-from", path("flags")})),
              HasSubstr("3.0 * in[i, j, k]"));
  write("include/nine.hpp", "#define WEIGHT 9.0\n");
  write("build/compile_commands.json",
        nlohmann::json::array(
            {{{"directory", path("build")},
              {"file", file},
              {"command",
               "c++ -I../include -include nine.hpp -MD -MF x.d -o x.o -c ../src/smooth.cpp"}}})
            .dump());
  EXPECT_THAT(succeed(halogen({"opt", file, "-p", path("build")})), HasSubstr("9.0 * in[i, j, k]"));
  succeed(halogen({"validate", file, "-p", path("build")}));
}

TEST_F(Generate, BadInputWritesNothing) {
  const Command out = {"-o", path("out")};
  expect(2, "absent.cpp': no such file", halogen(Command{"generate", path("absent.cpp")} + out));
  expect(2, "has no annotation",
         halogen(Command{"generate", write("plain.cpp", "void f() {}\n")} + out));
  expect(
      2, "bad.cpp:2:16: error:",
      halogen(Command{"generate", write("bad.cpp", "#pragma halogen stencil\nvoid f() { int }\n")} +
              out));
  expect(
      2, "not followed by the definition",
      halogen(Command{"generate", write("lost.cpp", "#pragma halogen stencil\nint x;\n")} + out));
  expect(2, "--target", halogen(Command{"generate", smooth(), "--target", "hip"} + out));
  expect(2, "unknown pass 'magic'",
         halogen(Command{"generate", smooth(), "--pipeline", "magic"} + out));
  EXPECT_FALSE(fs::exists(path("out")));
}

TEST_F(Generate, ReplacesOnlyItsOwnFiles) {
  write("out/smooth.kernel.cpp", "// Mine.\n");
  expect(2, "was not written by Halogen", halogen({"generate", smooth(), "-o", path("out")}));
  EXPECT_EQ(read_file(path("out/smooth.kernel.cpp")), "// Mine.\n");
  EXPECT_FALSE(fs::exists(path("out/smooth.host.cpp")));

  for (int time = 0; time < 2; ++time) succeed(halogen({"generate", smooth(), "-o", path("src")}));
  expect(2, "which has the same name", halogen({"generate", smooth("other"), "-o", path("src")}));
  expect(2, "is not a JSON file", halogen({"explain", smooth(), "--json", path("src/smooth.cpp")}));
  EXPECT_EQ(read_file(path("src/smooth.cpp")), kSmooth);
}

TEST_F(Generate, WhatIsNotLiftedRunsAsWrittenUnlessThatIsAnError) {
  const fs::path file =
      smooth("src", std::regex_replace(kSmooth, std::regex(R"(\{ out)"),
                                       "{ if (i + j + k == 0) std::printf(\"hello \"); out"));
  expect(2, "error: what 'printf' does",
         halogen({"generate", file, "-o", path("out"), "--werror"}));
  EXPECT_THAT(succeed(halogen({"generate", file, "-o", path("out")})),
              HasSubstr("warning: what 'printf' does"));
  succeed(build("out", target_flags(kOpenMp)));
  EXPECT_EQ(succeed(run({path("program")})), "hello 8\n");
}

TEST_F(Generate, OutputGrowsWithTheLengthOfAChain) {
  const auto kernel_size = [&](int length) {
    std::string text = kPrologue + std::string(
                                       "#pragma halogen stencil\nvoid chain(Box box, Field<double> "
                                       "out, Field<const double> s0) {\n");
    for (int n = 1; n <= length; ++n) {
      text += fmt::format(
          "auto s{0} = stage([&](int i, int j, int k) {{ return ({1}(i - 1, j, k) + {1}(i + 1, j, "
          "k) + {1}(i, j - 1, k) + "
          "{1}(i, j + 1, k) + {1}(i, j, k)) / 5; }});\n",
          n, fmt::format("s{}", n - 1));
    }
    write(
        "chain.cpp",
        text +
            fmt::format(
                "for_each(box, [&](int i, int j, int k) {{ out(i, j, k) = s{}(i, j, k); }}); }}\n",
                length));
    succeed(halogen({"generate", path("chain.cpp"), "-o", path("out"), "--werror"}));
    return fs::file_size(path("out/chain.kernel.cpp"));
  };
  const std::uintmax_t long_chain = kernel_size(300);
  EXPECT_LT(long_chain, 11 * kernel_size(30));
  succeed(halogen({"validate", path("chain.cpp"), "--domain", "31x29x3"}));
}

TEST_F(Generate, OptRunsPassesOnText) {
  const fs::path file = write("p.ir",
                              "stencil s { field a: f64[i] field b: f64[i] stage t(i) { t[i] = a[i "
                              "+ 1] } nest b(i in 0 .. 9) { b[i] = t[i - 3] } }");
  EXPECT_THAT(succeed(halogen({"opt", file, "--pipeline", "inline"})),
              HasSubstr("let t_im3 = a[i - 2]"));
  EXPECT_THAT(succeed(halogen({"opt", file, "--pipeline", ""})), HasSubstr("b[i] = t[i - 3]"));
  expect(2, "bad.ir:2:8: expected a name",
         halogen({"opt", write("bad.ir", "stencil s {\n  nest }")}));
}

}  // namespace
}  // namespace halogen::test
