// The model as users run it.
#include "tests/support/mpi.hpp"

namespace halogen::test {
namespace {

class Bubble : public Sandbox {
 protected:
  Outcome bubble(const Command& launcher, const std::string& program, const std::string& options,
                 const std::string& output) const {
    return run(launcher + Command{program_directory() / program, "--output", path(output)} +
               split_words(options));
  }

  void expect_plain_result(const std::string& name) const {
    expect(0, "theta   reference", halogen({"compare", path(name), path("plain.nc")}));
  }
};

TEST_F(Bubble, AHundredStepsHaveTheBitsOfThePlainBuildOnAnyNumberOfRanks) {
  const std::string options = "--cells 19 17 11 --dx 300 --dz 300 --steps 100 --every 50";
  const auto progress = [](const std::string& output) {
    return output.substr(output.find("     100 "), 54);
  };
  const std::string last =
      progress(succeed(bubble(mpirun(1), "bubble-as-written", options, "plain.nc")));
  succeed(bubble(mpirun(1) + Command{"-x", "OMP_NUM_THREADS=3"}, "bubble", options, "threads.nc"));
  expect_plain_result("threads.nc");
  for (const auto& [ranks, grid] : {std::pair{1, "0 0"}, {2, "0 0"}, {4, "2 2"}, {6, "3 2"}}) {
    const std::string name = fmt::format("{}.nc", ranks);
    const std::string output =
        succeed(bubble(mpirun(ranks), "bubble", options + " --ranks " + grid, name));
    EXPECT_EQ(progress(output), last);
    expect_plain_result(name);
  }
  EXPECT_THAT(succeed(run({"ncdump", "-h", path("6.nc")})),
              testing::AllOf(testing::HasSubstr("(3 currently)"),
                             testing::HasSubstr("double w(time, z_face, y, x)"),
                             testing::HasSubstr("Conventions = \"CF-")));
}

TEST_F(Bubble, SoDoesEmulatedCuda) {
  const std::string options = "--cells 7 6 5 --dx 600 --dz 600 --steps 100";
  succeed(bubble(mpirun(1), "bubble-as-written", options, "plain.nc"));
  for (const int ranks : {1, 2}) {
    succeed(bubble(mpirun(ranks), "bubble-emulated", options, fmt::format("{}.nc", ranks)));
    expect_plain_result(fmt::format("{}.nc", ranks));
  }
}

TEST_F(Bubble, AFailedRunLeavesFilesAsTheyWere) {
  const std::string options = "--cells 8 8 8 --dx 400 --dz 400 --steps 40";
  write("old.nc", "mine");
  expect(2, "old.nc' exists", bubble(mpirun(2), "bubble", options, "old.nc"));
  EXPECT_EQ(read_file(path("old.nc")), "mine");
  expect(2, "the flow has blown up",
         bubble(mpirun(1), "bubble", options + " --viscosity 1e9", "new.nc"));
  expect(2, "narrower than the halo of 3",
         bubble(mpirun(4), "bubble", options + " --ranks 4 1", "new.nc"));
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(path(""))), 2);
}

}  // namespace
}  // namespace halogen::test
