#include <fmt/format.h>

#include "generator/ir/names.hpp"
#include "generator/schedule/schedule.hpp"
#include "halogen/cuda/geometry.hpp"
#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

using Text = std::vector<std::string>;

/// `body` gives v from the stages.
ir::Program program_of(const std::string& stages, const std::string& body) {
  return parse(stages + " nest r(i in 0 .. n, j in 0 .. n, k in 0 .. n) { v[i, j, k] = " + body +
               " }");
}

constexpr const char* kSquare = "stage s(i, j, k) { s[i, j, k] = u[i, j, k] * u[i, j, k] }";

/// One line for each kernel.
Text summarize_launches(const ir::Program& program, std::optional<int> march = std::nullopt) {
  Text lines;
  for (const Group& group : schedule_device(program, {.march = march}).groups) {
    for (const Launch& launch : group.launches) {
      std::string names;
      for (const Step& step : launch.steps) names += step.stage->name + ' ';
      lines.push_back(names + describe(launch));
    }
  }
  return lines;
}

TEST(DeviceSchedule, WithoutReuseEachThreadTakesOnePoint) {
  EXPECT_EQ(summarize_launches(program_of("", "u[i, j, k] + w[i, j, k]")),
            Text{"r one thread for each point"});
}

TEST(DeviceSchedule, TheOffsetsOfAKeptStageChooseTheMarchAndTheExchange) {
  const auto kernels = [](const std::string& body) {
    return summarize_launches(program_of(kSquare, body));
  };
  EXPECT_EQ(kernels("s[i, j - 1, k] + s[i, j + 1, k]"), Text{"s r marches along j"});
  EXPECT_EQ(kernels("s[i, j, k - 1] + s[i, j, k + 1]"), Text{"s r marches along k"});
  EXPECT_EQ(kernels("s[i - 1, j, k] + s[i, j + 1, k]"),
            Text{"s r marches along j, with warp shuffles"});
  EXPECT_THAT(kernels("s[i, j, k] + s[i, j - 1, k] + s[i, j, k + 1]"),
              testing::ElementsAre(testing::EndsWith(", with shared tiles")));
}

TEST(DeviceSchedule, AStageThatThreadsCannotReachGoesThroughMemory) {
  const Text apart = {"s one thread for each point", "r one thread for each point"};
  EXPECT_EQ(summarize_launches(program_of(kSquare, "s[i, j, k] + s[i + 20, j, k]"), 0), apart);
  EXPECT_EQ(summarize_launches(program_of(kSquare, "s[i, j, k] + s[i, j, k + 1]"), 0), apart);
  EXPECT_EQ(summarize_launches(program_of(kSquare, "s[i, j, k] + s[i, j + 500, k]")).size(), 2U);
}

TEST(DeviceSchedule, AChainIsCutBeforeItsWindowsWouldSpill) {
  std::string stages = "stage s0(i, j, k) { s0[i, j, k] = u[i, j, k] }";
  for (int n = 1; n < 24; ++n) {
    stages += fmt::format(
        " stage s{0}(i, j, k) {{ s{0}[i, j, k] = s{1}[i, j - 4, k] + s{1}[i, j + 4, k] }}", n,
        n - 1);
  }
  const ir::Program program = program_of(stages, "s23[i, j, k]");
  const Group group = schedule_device(program).groups.at(0);
  EXPECT_THAT(group.launches, testing::SizeIs(testing::AllOf(testing::Gt(2U), testing::Lt(12U))));
  for (const Launch& launch : group.launches) EXPECT_LE(launch.registers, 150);
  EXPECT_EQ(std::ranges::count(group.members, Storage::kWhole, &Member::storage),
            std::ssize(group.launches) - 1);
  EXPECT_EQ(schedule_device_staged(program).groups.at(0).launches.size(), 25U);
}

TEST(DeviceSchedule, AMarchLoadsEachRowOnceAndAStepAhead) {
  const ir::Program program =
      program_of("", "u[i, j - 1, k] + u[i, j + 1, k] + u[i + 1, j, k] + a[i]");
  const Launch launch = schedule_device(program, {.march = 1}).groups.at(0).launches.at(0);
  std::map<std::string, Held::Source> sources;
  for (const Held& held : launch.values)
    sources[held.base->name + ir::offset_suffix(held.load()->operands)] = held.source;
  using enum Held::Source;
  EXPECT_EQ(sources, (decltype(sources){{"u_jm1", kLastStep},
                                        {"u", kLastStep},
                                        {"u_jp1", kLastStep},
                                        {"u_jp2", kAhead},
                                        {"u_ip1", kMemory},
                                        {"a", kBeforeMarch}}));
  EXPECT_EQ(launch.tiling.extra(1), 3);
}

TEST(DeviceSchedule, OnlyAnOutputThatOneStoreFillsNeedsNoUpload) {
  const ir::Program program = parse(
      "nest p(i in 0 .. n) { a[i] = x  b[i] = x when i > 2  c[i] = c[i] + x  d[i] = x }"
      "nest q(i in n + 5 .. n + 9) { d[i] = x }");
  const Schedule schedule = schedule_device(program);
  EXPECT_THAT(schedule.overwritten, testing::ElementsAre("a"));
}

TEST(Geometry, BlocksFitTheBoxAndStripsFillTheDevice) {
  constexpr rt::Tiling kPoints{0, rt::Team::kThread, 256, 4};
  EXPECT_EQ(rt::Geometry(kPoints, {5000}, 1).warps, 8);
  EXPECT_EQ(rt::Geometry(kPoints, {20, 5000}, 1).rows, 8);
  constexpr rt::Tiling kMarch{1, rt::Team::kWarp, 128, 1, {{-1, 1}, {-4, 0}}};
  EXPECT_THAT(rt::Geometry(kMarch, {512, 512, 80}, 132 << 10).points,
              testing::ElementsAre(112, 1, 32));
  EXPECT_THAT(rt::Geometry(kMarch, {64, 64, 64}, 132 << 10).points, testing::ElementsAre(84, 1, 3));
}

}  // namespace
}  // namespace halogen::test
