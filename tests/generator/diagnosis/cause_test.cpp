#include <gmock/gmock.h>

#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Cause : public Sandbox {
 protected:
  /// The entries of a report in which something has to differ.
  json entries(const fs::path& file, const Command& options) const {
    expect(1, " differs:\n",
           halogen(Command{"validate", file, "--json", path("report.json")} + options));
    return read_json("report.json")["functions"];
  }

  static std::string function(const std::string& name, const std::string& body) {
    return "#pragma halogen stencil\nvoid " + name +
           "(double* out, const double* a, const double* b, int n) {\n" +
           "for (int i = 0; i < n; ++i) {\n" + body + "\n}\n}\n";
  }

  /// The tests' compiler defines this macro only when it preprocesses, so the two sides see
  /// different programs.
  static std::string differing(const std::string& name, const std::string& lifted,
                               const std::string& compiled) {
    return function(name,
                    "#ifdef ONLY_IN_FRONT_END\n" + lifted + "\n#else\n" + compiled + "\n#endif");
  }
};

TEST_F(Cause, AFaultPlantedInOneStageOfFvtp2dIsTracedToItsLine) {
  std::string text = read_file(source_path("kernels/fvtp2d.cpp"));
  const std::size_t at = text.find("xfx(i, j, k) * fx2_value(i, j, k)");
  text.at(at) = 'y';
  const fs::path data = source_path("kernels/fvtp2d.h5");
  const json cause =
      entries(write("fvtp2d.cpp", text),
              {"--input", data.string() + ":/in", "--reference", data.string() + ":/out", "--",
               "-O0", "-I" + data.parent_path().string()})[0]["cause"];
  EXPECT_EQ(cause["kind"], "fault");
  const json& first = cause["first_difference"];
  EXPECT_EQ(first["stage"], "fxx");
  EXPECT_EQ(first["line"], 1 + std::ranges::count(text.substr(0, at), '\n'));
  EXPECT_EQ(first["index"].size(), 3U);
  EXPECT_EQ(std::stod(first["value"].get<std::string>()),
            std::stod(first["inputs"]["yfx[i, j, k]"].get<std::string>()) *
                std::stod(first["inputs"]["fx2_value[i, j, k]"].get<std::string>()));
  EXPECT_EQ(cause["slips"][0]["change"], "were xfx[i, j, k]");
}

TEST_F(Cause, FmaIsNamedWithThePassThatBringsIt) {
  const json cause = entries(write("f.c", function("f", "out[i] = a[i] * b[i] + b[i + 1];")),
                             {"--set", "n=500", "--fp", "fast", "--ulp", "0"})[0]["cause"];
  EXPECT_EQ(cause["kind"], "fma");
  EXPECT_EQ(cause["departs"], "generated");
  EXPECT_EQ(cause["first_difference"]["line"], 4);
  EXPECT_EQ(cause["vanishes_without"], json::array({"contract"}));
}

TEST_F(Cause, RoundingIsToldFromAFault) {
  const std::string sum = "out[i] = a[i] * b[i] + b[i + 1];";
  const std::string source =
      differing("fused", sum, "out[i] = __builtin_fma(a[i], b[i], b[i + 1]);") +
      differing("flips", "out[i] = a[i] * 0.1 > a[i] / 10 ? 1 : 2;", "out[i] = 2;") +
      differing("cancels", "out[i] = (a[i] + 1e8) - (b[i] + 1e8);", "out[i] = a[i] - b[i];") +
      differing("in_float", sum, "out[i] = (float)(a[i] * b[i]) + b[i + 1];") +
      differing("constant", "out[i] = 0.1 * a[i] + b[i];", "out[i] = 0.100000001 * a[i] + b[i];") +
      differing("threshold", "out[i] = a[i] > 0 ? b[i] : 1;", "out[i] = a[i] > 1 ? b[i] : 1;") +
      differing("offset", sum, "out[i] = a[i] * b[i] + b[i];");
  const json all = entries(write("f.c", source), {"--set", "n=500"});
  std::vector<std::string> kinds;
  for (const json& entry : all) kinds.push_back(entry["cause"]["kind"]);
  ASSERT_THAT(kinds, testing::ElementsAre("fma", "rounding", "rounding", "fault", "fault", "fault",
                                          "fault"));
  EXPECT_THAT(all[0]["cause"]["summary"][0], HasSubstr("FMA: the compiled source fuses"));
  EXPECT_EQ(all[1]["cause"]["flipped_branch"]["expression"], "a[i] * 0.1 > a[i] / 10.0");
  EXPECT_EQ(all[2]["cause"]["cancellation"]["line"], 25);
  EXPECT_THAT(all[3]["cause"]["slips"][0]["change"], HasSubstr("f32"));
  EXPECT_EQ(all[4]["cause"]["slips"][0]["expression"], "0.1");
  EXPECT_FALSE(all[5]["cause"].contains("flipped_branch"));
  EXPECT_EQ(all[6]["cause"]["slips"][0]["change"], "were b[i]");
}

}  // namespace
}  // namespace halogen::test
