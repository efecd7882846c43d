// `validate --run` and captures. tests/programs checks the kinds of function that need them.
#include <H5Cpp.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// A member function with a global, a struct and one array under two names. Its second call is the
/// first on data that rounds.
constexpr const char* kModel = R"(
#include <cstdio>
#include <cstdlib>
#include <string>
double gravity = 0;
struct Grid { int n; double dx; };
struct Model {
  Grid grid;
  void step(double* out, const double* in) const;
};
#pragma halogen stencil
void Model::step(double* out, const double* in) const {
  for (int i = 0; i < grid.n; ++i) {
    out[i] = in[i] * gravity + grid.dx;
    while (out[i] < -1e9) out[i] *= 2;
  }
}
int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  const char* rank = std::getenv("PMI_RANK");
  double a[101];
  for (int i = 0; i < 101; ++i) a[i] = 1.0 / (i + 1) + (rank ? std::atoi(rank) : 0);
  const Model model{{100, 0.3}};
  for (const double value : {1.0, mode == "hang" ? -1e99 : 9.81, 1.62}) {
    gravity = value;
    model.step(mode == "crash" && value > 1 ? (double*)8 : a + (mode == "overlap"), a);
  }
  for (const double value : a) std::printf("%a\n", value);
  return mode == "fail";
}
)";

class CheckedRun : public Sandbox {
 protected:
  void build(const Command& options) const {
    succeed(halogen(Command{"generate", write("model.cpp", kModel), "-o", path("out")} + options));
    succeed(run(Command{"c++", "-O1", "-march=native", path("out/model.host.cpp"),
                        path("out/model.kernel.cpp"), "-o", program_} +
                target_flags(kOpenMp)));
  }

  Outcome check(const Command& options, const Command& command) const {
    return halogen(Command{"validate", "--json", path("report.json")} + options +
                   Command{"--run", "--"} + command);
  }
  json entry() const { return read_json("report.json")["functions"][0]; }

  std::string program_ = path("my model");
  std::string capture_ = path("appel é.h5");
};

TEST_F(CheckedRun, ChecksEachCallOfEachRankAndCapturesTheChosenOne) {
  build({"--branches"});
  expect(0, "Wrote call 2 of Model::step on rank 1",
         check({"--capture", capture_, "--call", "2", "--rank", "1"},
               {"sh", "-c", R"(PMI_RANK=0 "$0" & PMI_RANK=1 "$0" && wait)", program_}));
  EXPECT_EQ(entry()["calls"], 6);
  EXPECT_EQ(entry()["processes"], 2);
  EXPECT_EQ(entry()["outputs"][0]["points"], 600);
  {
    const H5::H5File file(capture_, H5F_ACC_RDONLY);
    const auto first = [&](const char* name) {
      std::vector<double> values(file.openDataSet(name).getSpace().getSimpleExtentNpoints());
      file.openDataSet(name).read(values.data(), H5::PredType::NATIVE_DOUBLE);
      return values.at(0);
    };
    EXPECT_EQ(first("in/gravity"), 9.81);
    EXPECT_EQ(first("in/this->grid.dx"), 0.3);
    EXPECT_EQ(first("in/in"), 2.3);
    EXPECT_DOUBLE_EQ(first("out/out"), 2.3 * 9.81 + 0.3);
  }
  expect(0, "out     reference  100",
         halogen({"validate", path("model.cpp"), "--input", capture_}));
  expect(0, "out     reference  100",
         halogen({"compare", capture_ + ":/generated", capture_ + ":/out"}));

  const std::string saved = read_file(capture_);
  expect(2, "rank 0 finished no call 9", check({"--capture", capture_, "--call", "9"}, {program_}));
  EXPECT_EQ(read_file(capture_), saved);
  expect(2, "exists and is not a capture", check({"--capture", path("model.cpp")}, {program_}));
  const int version = 2;
  H5::H5File(capture_, H5F_ACC_RDWR)
      .openAttribute("version")
      .write(H5::PredType::NATIVE_INT, &version);
  expect(2, "has version 2", halogen({"validate", path("model.cpp"), "--input", capture_}));
}

TEST_F(CheckedRun, AFailureIsExplainedAndTheSwitchAvoidsIt) {
  build({"--fp", "fast"});
  const std::string output =
      expect(1, "2 of 3 calls failed, first call 2 on rank 0",
             check({path("model.cpp"), "--ulp", "0", "--capture", capture_}, {program_}));
  EXPECT_THAT(output, HasSubstr("Wrote call 2"));
  EXPECT_EQ(entry()["cause"]["kind"], "fma");
  EXPECT_EQ(entry()["cause"]["vanishes_without"], json::array({"contract"}));

  // A checked program goes on with the source's results, as one that is switched back does.
  const std::string warning =
      "halogen: warning: Model::step runs as written, because of HALOGEN_AS_WRITTEN\n";
  const std::string as_written =
      expect(0, warning, run({"env", "HALOGEN_AS_WRITTEN=other,step", program_}))
          .substr(warning.size());
  EXPECT_THAT(output, testing::StartsWith(as_written));
  EXPECT_NE(succeed(run({"env", "HALOGEN_AS_WRITTEN=other", program_})), as_written);

  expect(2, "ran as written in 3 of 3 calls, because 'out' overlaps 'in'",
         check({}, {program_, "overlap"}));
  expect(2, "ended with status 1", check({}, {program_, "fail"}));
  expect(2, "Segmentation fault", check({}, {program_, "crash"}));
  expect(2, "in call 2 on rank 0, the generated code did not finish within 0.5 s",
         check({"--timeout", "0.5"}, {program_, "hang"}));
  expect(2, "called no generated kernel of other", check({"--function", "other"}, {program_}));
  expect(2, "cannot find the program 'no-such-model'", check({}, {"no-such-model"}));
}

}  // namespace
}  // namespace halogen::test
