#include "generator/driver/baseline.hpp"

#include <gmock/gmock.h>

#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using testing::HasSubstr;

Measurement measured(double ms, double floor_ms = 1, std::optional<double> joules = std::nullopt) {
  Measurement measurement{{"f<float>", "8x8x8", "OpenMP, fast"}, 5e7, floor_ms, {ms, 0.02}};
  if (joules) measurement.joules = {*joules, 0.01};
  return measurement;
}

TEST(Changes, AreRowsOfMarkdown) {
  EXPECT_THAT(
      format_changes({measured(2.5, 1, 0.2)}, {measured(2, 1, 0.25)}),
      testing::EndsWith("\n| f\\<float\\> | 8x8x8 | OpenMP, fast | 2 ms | **-20.0%** | 25.0 GB/s "
                        "| 50% | 250 mJ | **+25.0%** |\n"));
}

TEST(Changes, WithinBothSpreadsAndTheFloorsDriftAreNoise) {
  EXPECT_THAT(format_changes({measured(2)}, {measured(2.06)}),
              HasSubstr("+3.0% (within noise, ±4.0%)"));
  EXPECT_THAT(format_changes({measured(2)}, {measured(2.4, 1.2)}),
              HasSubstr("+20.0% (within noise"));
}

TEST(Changes, SayWhatIsMissing) {
  EXPECT_THAT(format_changes({measured(2, 1, 1)}, {measured(2)}), HasSubstr("| N/A | N/A |"));
  EXPECT_THAT(format_changes({}, {measured(0.0123)}), HasSubstr("| 12.3 µs | new |"));
}

using Baseline = Sandbox;

TEST_F(Baseline, ComparesEachVersionOfEachTarget) {
  const Command bench = {"bench",    source_path("kernels/laplace.cpp"),
                         "--domain", "40x9x3",
                         "--fp",     "exact",
                         "--rounds", "1",
                         "--json",   path("old é.json")};
  succeed(halogen(bench));
  write("old é.json", "\xEF\xBB\xBF" + read_file(path("old é.json")));
  fs::rename(path("old é.json"), path("kept.json"));
  const std::string output = succeed(halogen(
      bench + Command{"--baseline", path("kept.json"), "--target", "openmp,cuda-emulated"}));
  for (const std::string version : {"sequential", "OpenMP"})
    EXPECT_THAT(output,
                testing::ContainsRegex("\\| " + version + ", exact \\|[^|]*s \\| \\**[-+][0-9]"));
  EXPECT_THAT(output, testing::ContainsRegex("emulated CUDA, exact \\|[^|]*\\| new"));
  EXPECT_EQ(read_baseline(path("old é.json")).size(), 3U);
}

TEST_F(Baseline, IsCheckedBeforeAnythingRuns) {
  const std::string start = R"({"format": "halogen-bench", "version": )";
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"{", "is not JSON"},
           {"[]", "is not a report of"},
           {start + "2}", "has version 2"},
           {start + R"(1, "passed": false})", "a run that failed"},
           {start + R"(1, "passed": true, "rows": [{}]})", "is damaged"}}) {
    const Outcome outcome =
        halogen({"bench", "missing.cpp", "--baseline", write("old.json", text)});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.output, HasSubstr(message));
  }
}

}  // namespace
}  // namespace halogen::test
