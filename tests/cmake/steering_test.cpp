// Pipelines, plug-ins and profiles, as users reach them.
#include "generator/emit/targets.hpp"
#include "tests/support/installed.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string replaced(std::string text, const std::string& part, const std::string& with) {
  return text.replace(text.find(part), part.size(), with);
}

constexpr const char* kTwoFunctions = R"(#pragma halogen stencil
void first(double* a, double* b) {
  for (int i = 0; i < 99; ++i) a[i] = 1;
  for (int i = 0; i < 99; ++i) b[i] = 2;
}
#pragma halogen pipeline(apart = default without fuse-nests)
#pragma halogen stencil
void second(double* a, double* b) {
#pragma halogen pipeline(repeat 3 apart)
  for (int i = 0; i < 99; ++i) a[i] = 1;
  for (int i = 0; i < 99; ++i) b[i] = 2;
}
)";

using Pipelines = WithPackage;

TEST_F(Pipelines, OneIsNamedInTheFileAndCanBeWatched) {
  const fs::path file = write("two.c", kTwoFunctions);
  const std::string text = succeed(halogen({"opt", file}));
  EXPECT_THAT(text.substr(0, text.find("second")), Not(HasSubstr("nest b")));
  EXPECT_THAT(text.substr(text.find("second")), HasSubstr("nest b"));
  const std::string log = succeed(halogen(
      {"generate", file, "-o", path("out"), "--print-after", "fuse-nests,apart", "--time-passes"}));
  EXPECT_THAT(log, HasSubstr("// After fuse-nests\nstencil first"));
  EXPECT_THAT(log, HasSubstr("// After apart\nstencil second"));
  EXPECT_THAT(log, testing::ContainsRegex("fuse-nests +1 +[0-9.]+\n"));
  expect(0, "default     = {specialise, expose, combine, polish}", halogen({"--list-passes"}));
  expect(2, "did you mean 'apart'?", halogen({"opt", file, "--print-after", "apar"}));
}

TEST_F(Pipelines, AMistakeIsShownAtItsPlaceEvenIfNothingUsesIt) {
  const auto with = [&](const std::string& part, const std::string& wrong) {
    return halogen({"opt", write("two.c", replaced(kTwoFunctions, part, wrong))});
  };
  EXPECT_THAT(
      expect(2, "two.c:6:50: error: 'fuse-nest' is no part", with("fuse-nests", "fuse-nest")),
      HasSubstr("note: did you mean 'fuse-nests'?"));
  expect(2, "two.c:6:53: error: 'fuse-nests' has no option 'store'",
         with("apart = ", "unused = inline,fuse-nests(store = 1), apart = "));
  expect(2, "unless it has the form name = {steps}", with("apart = ", ""));
  expect(2, "--pipeline, at column 9: unknown pass 'inlin'",
         halogen({"opt", path("two.c"), "--pipeline", "expose, inlin"}));
}

TEST_F(Pipelines, APluginThatIsBuiltAgainstThePackageRunsFromThePragma) {
  configure(source_path("examples/projects/plugin"), install(), {"-GNinja"});
  succeed(build());
  EXPECT_EQ(succeed(run({path("build/wind")})), "10 m/s\n");
  const std::string message = "NaN from 'speed' on line 11, in 'out', first at i = 4, j = 3, k = 2";
  const Outcome trapped = run({"sh", "-c", "\"$0\" negative; exit $?", path("build/wind")});
  expect(134, message, trapped);

  const fs::path plugin = path("build/libtrap-nans.so");
  expect(0, "trap-nans", halogen({"--list-passes", "--load-plugin", plugin}));
  const Command validate = {"validate",      source_path("examples/projects/plugin/wind.cpp"),
                            "--load-plugin", plugin,
                            "--target",      "cuda-emulated",
                            "--set"};
  succeed(halogen(validate + Command{"energy=1:2"}));
  expect(2, "NaN from 'speed'", halogen(validate + Command{"energy=-1:2"}));
  expect(2, "there is a pass or phase 'trap-nans' already",
         halogen({"--list-passes", "--load-plugin", plugin, "--load-plugin", plugin}));
}

TEST_F(Pipelines, AnythingElseIsRefusedAsAPlugin) {
  const auto load = [&](const std::string& source) {
    succeed(run({"gcc", "-shared", "-fPIC", write("p.c", source), "-o", path("p.so")}));
    return halogen({"--list-passes", "--load-plugin", path("p.so")});
  };
  expect(2, "it has no HALOGEN_PLUGIN", load("int x;"));
  expect(2, "it is for Halogen 0.0.9 with LLVM 3",
         load("struct { char* release; int llvm; } halogen_plugin_version = {\"0.0.9\", 3};\n"
              "void gone(void); void halogen_add_passes(void) { gone(); }"));
  expect(2, "cannot load the plug-in", halogen({"--list-passes", "--load-plugin", path("p.c")}));
}

class Profiles : public WithPackage {
 protected:
  nlohmann::json explained(const fs::path& profile, const std::string& warning = "") const {
    expect(0, warning,
           halogen({"explain", path("model/filling.cpp"), "--profile", profile, "--json",
                    path("e.json")}));
    return read_json("e.json")["functions"][0]["profile"];
  }

  const std::string source_ = read_file(source_path("tests/programs/filling.cpp"));
};

TEST_F(Profiles, AreRecordedMergedAndFollowedAndChangeNoResult) {
  write("model/filling.cpp", source_);
  write("model/CMakeLists.txt", R"(cmake_minimum_required(VERSION 4.4)
    project(model CXX)
    find_package(Halogen REQUIRED)
    add_executable(plain)
    halogen_add_stencils(plain SOURCES filling.cpp TARGET as-written)
    add_executable(recording)
    halogen_add_stencils(recording SOURCES filling.cpp RECORD)
    add_executable(special EXCLUDE_FROM_ALL)
    halogen_add_stencils(special SOURCES filling.cpp PROFILE "../sparse é" PIPELINE "repeat 2 {default}")
    target_compile_options(recording PRIVATE -Wall -Wextra -Wshadow -Wconversion -Werror -Wno-sign-conversion))");
  configure(path("model"), install(), {"-GNinja"});
  succeed(build());
  const auto expect_same = [&](const std::string& program, const Command& arguments,
                               const std::string& directory = "") {
    EXPECT_EQ(succeed(run(Command{"env", "HALOGEN_PROFILES=" + path(directory).string(),
                                  path("build/" + program)} +
                          arguments)),
              succeed(run(Command{path("build/plain")} + arguments)));
  };
  expect_same("recording", {"402", "no", "no"}, "sparse é");
  expect_same("recording", {"802", "yes", "yes"}, "filled");

  const char* const branch = "branch next[i] > 0.0";
  const nlohmann::json sparse = explained(path("sparse é"));
  EXPECT_EQ(sparse["calls"], 2);
  EXPECT_EQ(sparse["shares"][branch]["points"], 0.025);
  EXPECT_THAT(sparse["special"]["expects"], testing::Contains("!spreads"));
  EXPECT_EQ(sparse["special"]["skips"].size(), 1U);

  // It is sparse only in the first steps.
  const nlohmann::json filled = explained(path("filled"));
  EXPECT_NEAR(filled["shares"][branch]["points"], 0.77, 0.05);
  EXPECT_EQ(filled["aliases"], nlohmann::json::array({nlohmann::json::array({"eaten", "food"})}));

  succeed(halogen({"merge", path("sparse é"), path("filled"), "-o", path("both.json")}));
  const nlohmann::json both = explained(path("both.json"));
  EXPECT_EQ(both["calls"], 4);
  EXPECT_EQ(both["aliased_calls"], 2);
  EXPECT_EQ(both["values"]["cells"], nlohmann::json({402, 802}));
  EXPECT_THAT(both["special"]["expects"].dump(), Not(HasSubstr("spreads")));

  succeed(build({"--target", "special"}));
  for (const Command& arguments : {Command{"402", "no", "no"},
                                   {"402", "yes", "no"},
                                   {"33", "no", "yes"},
                                   {"90001", "no", "no"}})
    expect_same("special", arguments);
  succeed(halogen({"validate", "--run", "--capture", path("call.h5"), "--", path("build/special"),
                   "402", "no", "no"}));
  succeed(halogen({"validate", "--run", "--", path("build/special"), "402", "yes", "no"}));
  succeed(
      halogen({"validate", path("model/filling.cpp"), "--input", path("call.h5"), "--", "-O0"}));

  write("model/filling.cpp", "\n\n" + replaced(source_, "0.25", "0.5"));
  EXPECT_EQ(explained(path("sparse é"))["stale"].size(), 0U);
  write("model/filling.cpp", replaced(source_, "next[i] > 0", "next[i] > 1"));
  EXPECT_FALSE(explained(path("sparse é"),
                         "stale entries, which are ignored: 'branch next[i] > 0.0'")["shares"]
                   .contains(branch));
  write("model/filling.cpp", replaced(replaced(source_, "grow(", "rise("), "grow(", "rise("));
  EXPECT_TRUE(explained(path("sparse é"), "the profile's entry for 'grow' is ignored").is_null());
  expect(0, "cannot write a profile to",
         run({"env", "HALOGEN_PROFILES=" + path("both.json").string(), path("build/recording"), "9",
              "no", "no"}));
}

TEST_F(Profiles, AxesAreReversedOnlyIfThatSuitsEveryField) {
  const auto call_of_reversed = [](const std::string& first, const std::string& second) {
    const ir::Program program = parse_whole(
        "stencil s { field u: f64[i, j, k] unit " + first + " field p: f64[i, j] unit " + second +
        " nest r(i in 0 .. 9, j in 0 .. 9, k in 0 .. 9) { u[i, j, k] = p[i, j] } }");
    return emit_openmp(schedule_sliding(program)).at("reversed").string_value();
  };
  EXPECT_THAT(call_of_reversed("k", "j"), testing::StartsWith("if (!pace.has_twins)"));
  EXPECT_EQ(call_of_reversed("i", "j"), "");
  EXPECT_EQ(call_of_reversed("i", "i"), "");
}

TEST_F(Profiles, AMalformedOneIsNamedWithWhatIsWrong) {
  const std::string good = R"({"format": "halogen-profile", "version": 1, "functions": [
    {"file": "a.c", "function": "f", "calls": 1, "aliased_calls": 0, "aliases": [], "values": {"n": [1, 2]},
     "counts": {"read q": {"points": 8, "hold": 1, "vectors": 2, "some_hold": 1, "some_fail": 2}}}]})";
  const auto merge = [&](const std::string& text) {
    return halogen({"merge", write("p.json", text), "-o", path("out.json")});
  };
  succeed(merge("\xEF\xBB\xBF" + replaced(good, "\n", "\r\n")));
  const std::string merged = read_file(path("out.json"));
  expect(2, "is not JSON", merge(good.substr(0, 99)));
  expect(2, "is not a profile", merge(replaced(good, "profile", "tuning")));
  expect(2, "has version 2", merge(replaced(good, "\"version\": 1", "\"version\": 2")));
  expect(2, "p.json: for 'f', 'calls' must be there",
         merge(replaced(good, "\"calls\": 1", "\"calls\": -1")));
  expect(2, "the value 'n' must be [least, most]", merge(replaced(good, "[1, 2]", "[2, 1]")));
  expect(2, "in 'read q', a part is larger", merge(replaced(good, "\"hold\": 1", "\"hold\": 9")));
  expect(2, "'function' must be there", merge(replaced(good, "[\n", "[3,")));
  EXPECT_EQ(read_file(path("out.json")), merged);
  expect(2, "is not JSON",
         halogen({"merge", path("out.json"), "-o", write("notes.txt", "halogen-profile")}));
  fs::create_directory(path("empty"));
  expect(2, "holds no profile", halogen({"merge", path("empty"), "-o", path("out.json")}));
}

}  // namespace
}  // namespace halogen::test
