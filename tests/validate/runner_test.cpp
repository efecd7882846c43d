// Runners that are written here and run elsewhere, and launchers.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using testing::HasSubstr;

class Runner : public Sandbox {
 protected:
  static Command laplace(const std::string& command) {
    return {command, source_path("kernels/laplace.cpp")};
  }
};

TEST_F(Runner, CarriesItsDataAndLibrariesWhereverItIsMoved) {
  fs::copy_file(source_path("kernels/laplace.h5"), path("données.h5"));
  succeed(halogen(laplace("validate") + Command{"--input", path("données.h5:/in"), "--reference",
                                                path("données.h5:/out"), "--runner", path("made"),
                                                "--job", "golden"}));
  succeed(halogen(laplace("bench") + Command{"--target", "cuda-emulated", "--domain", "40x9x3",
                                             "--fp", "exact", "--rounds", "1", "--calls", "4",
                                             "--runner", path("made")}));
  fs::remove(path("données.h5"));
  const fs::path moved = path("elsewhere é");
  fs::rename(path("made"), moved);

  EXPECT_EQ(succeed(run({moved / "run", "--list"})), "bench\ngolden\n");
  const std::string output =
      succeed(run({"env", "-i", "LD_DEBUG=libs", moved / "run", "--reports", path("")}));
  EXPECT_THAT(output, HasSubstr("cuda-emulated: milliseconds per 4 calls"));
  EXPECT_EQ(read_json("golden.json")["functions"][0]["outputs"][1]["against"], "reference");
  const nlohmann::json bench = read_json("bench.json");
  EXPECT_EQ(bench["device"], "emulated on the CPU");
  for (const char* name : {"exact", "staged", "inlined"})
    EXPECT_TRUE(bench["rows"][0]["variants"].contains(name)) << name;

  int loaded = 0;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("calling init: ") == std::string::npos) continue;
    ++loaded;
    EXPECT_THAT(line,
                testing::AnyOf(HasSubstr(moved.string()),
                               testing::ContainsRegex("/(ld-linux|lib(c|m|dl|pthread)\\.so)")));
  }
  EXPECT_GT(loaded, 8);
  expect(2, "there is no job 'silver'", run({moved / "run", "silver"}));
  write("elsewhere é/jobs/golden/plan", "?");
  expect(2, "is damaged, or is for another version", run({moved / "run", "golden"}));
}

TEST_F(Runner, ReplacesOnlyAJobOfTheSameNameAndOnlyOnSuccess) {
  write("notes/mine.txt", "mine");
  expect(2, "exists and is not a runner",
         halogen(laplace("validate") + Command{"--runner", path("notes")}));
  const Command add = laplace("validate") + Command{"--runner", path("runner")};
  expect(2, "a name has letters", halogen(add + Command{"--job", "../x"}));
  succeed(halogen(add + Command{"--domain", "5x5x5"}));
  succeed(halogen(add + Command{"--domain", "6x6x6"}));
  expect(2, "failed", halogen(add + Command{"--compiler", "false"}));
  EXPECT_THAT(succeed(run({path("runner/run")})), HasSubstr("domain 6x6x6"));
}

TEST_F(Runner, ALauncherGetsItsWordsAsTheyAreAndCannotFakeTheVerdict) {
  const auto launch = [&](const std::string& body, const Command& more = {}) {
    return halogen(
        laplace("validate") + more +
        Command{"--launcher", '"' + write_script("my launcher", body).string() + "\" '$HOME; x'"});
  };
  EXPECT_THAT(
      succeed(launch(R"(echo "got $1"; shift; cd /; exec "$@")", {"--json", path("report.json")})),
      HasSubstr("got $HOME; x\n"));
  EXPECT_EQ(read_json("report.json")["passed"], true);
  expect(2, "ended with status 0, and left no report", launch("exit 0"));
  expect(2, "ended with status 1", launch(R"(shift; "$@"; exit 1)"));
}

}  // namespace
}  // namespace halogen::test
