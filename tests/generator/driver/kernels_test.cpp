// The weather kernels against their golden data, and against their specifications' halos.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/weather_kernels.hpp"

namespace halogen::test {
namespace {

struct WeatherKernel {
  const char* name;
  int outputs;
  /// Those that are not zero: below and above, along each axis that the field or stage has.
  const char* field_halos;
  const char* stage_halos;  ///< Null where stages cover only some levels.
  std::size_t groups = 1;
};

constexpr WeatherKernel kKernels[] = {
    {"laplace", 1, "phi 11 11 00", ""},
    {"fastwavesuv", 2, "wgtfac 01 01 01, pp 01 01 11, hhl 01 01 01, rho 01 01 00",
     "pp_half 01 01 01, dpp 01 01 00"},
    {"fvtp2d_flux", 2, "q_j 00 32 00", "edge 00 11 00, parabola 00 10 00"},
    {"fvtp2d_qi", 2, "q 00 33 00, cry 00 01 00, yfx 00 01 00",
     "edge 00 12 00, parabola 00 11 00, fy2_value 00 01 00, fyy 00 01 00"},
    {"fvtp2d_qj", 3, "q 33 00 00, crx 01 00 00, xfx 01 00 00, q_i 32 00 00",
     "edge_a 11 00 00, parabola_a 10 00 00, edge_b 12 00 00, parabola_b 11 00 00, fx2_value 01 00 "
     "00, fxx 01 00 00"},
    {"hadvuv", 2, "u 22 22 00, v 22 22 00", ""},
    {"hadvuv5th", 2, "u 33 33 00, v 33 33 00", ""},
    {"hdiffsa", 1, "phi 22 22 00, crlato 11, crlatu 11",
     "lap 11 11 00, flux_i 10 00 00, flux_j 00 10 00"},
    {"nh_p_grad", 2, "gz 01 01 01, pp 01 01 01, pk3 01 01 01, delp 01 01 00", "wk 01 01 00"},
    {"p_grad_c", 2, "delpc 10 10 00, gz 10 10 01, pkc 10 10 01", "wk 10 10 00"},
    {"uvbke", 2, "uc 00 10 00, vc 10 00 00", ""},
    {"hdiffsmag", 2, "u 11 11 00, v 11 11 00, acrlat0 11", "tension2 01 01 00, shear2 10 10 00"},
    {"fvtp2d", 6,
     "q 33 33 00, crx 01 32 00, cry 32 01 00, ra_x 00 32 00, ra_y 32 00 00, xfx 01 32 00, yfx 32 "
     "01 00, area 32 32 00",
     "edge_a 32 12 00, parabola_a 32 11 00, fy2_value 32 01 00, fyy 32 01 00, q_i_value 32 00 00, "
     "edge_b 11 00 00, parabola_b 10 00 00, "
     "edge_c 12 32 00, parabola_c 11 32 00, fx2_value 01 32 00, fxx 01 32 00, q_j_value 00 32 00, "
     "edge_d 00 11 00, parabola_d 00 10 00"},
    {"fastwaves", 2,
     "u_tens 10 01 00, v_tens 01 10 00, wgtfac 01 01 00, pp 11 11 00, hhl 01 01 00, rho 11 11 00, "
     "rho0 01 01 00, p0 01 01 00, fx 01, dzdx 10 01, dzdy 01 10, cwp 01 01, w_tens 01 01",
     nullptr, 3},
    {"semi_lag", 1, "phi varies 00 00", ""},
    {"tridiagonal", 1, "", nullptr},
    {"vadv", 1, "wcon 01 00 00", nullptr},
};

std::string halos(const nlohmann::json& entries) {
  std::vector<std::string> parts;
  for (const nlohmann::json& entry : entries) {
    std::string digits;
    for (const nlohmann::json& halo : entry["halo"])
      digits += halo.is_string() ? " varies" : ' ' + halo[0].dump() + halo[1].dump();
    if (digits.find_first_not_of(" 0") != std::string::npos)
      parts.push_back(entry["name"].get<std::string>() + digits);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

static_assert(std::size(kKernels) == kWeatherKernelCount);

class Kernels : public Sandbox {
 protected:
  /// The first call for some `options` compiles all kernels, and later ones find them in the cache.
  Outcome validate(const Command& options) const {
    return halogen(Command{"validate", source_, "--werror", "--cache", path("cache"), "--json",
                           path("report.json")} +
                   options);
  }

  void expect_golden(const std::string& kernel, const std::string& group,
                     const Command& options) const {
    const std::string data = source_path("kernels/" + kernel + ".h5:" + group);
    succeed(validate(options + Command{"--function", kernel, "--input", data + "/in", "--reference",
                                       data + "/out"}));
  }

  /// Unlike the golden data, the seeded domain takes several tiles along each axis.
  void expect_source_and_golden(const Command& options, double largest_error) const {
    // Seeded inputs make the solvers ill-conditioned, so `fast` needs a wider limit on them.
    const Command limit = largest_error > 0 ? Command{"--tolerance", "1e-9"} : Command{};
    expect(0, "17 passed", validate(options + limit + Command{"--domain", "150x70x19"}));
    for (const WeatherKernel& kernel : kKernels) {
      SCOPED_TRACE(kernel.name);
      expect_golden(kernel.name, "", options);
      const nlohmann::json outputs = read_json("report.json")["functions"][0]["outputs"];
      EXPECT_EQ(outputs.size(), 2 * kernel.outputs);
      for (const nlohmann::json& output : outputs) {
        EXPECT_EQ(output["points"], 13 * 11 * 7);
        EXPECT_LE(output["scaled_error"], largest_error);
      }
    }
    // Its second data set has winds of the other sign.
    expect_golden("semi_lag", "/alt", options);
  }

  const fs::path source_ = write("all.cpp", make_weather_kernels_source());
};

TEST_F(Kernels, MatchGoldenData) {
  optimize_kernels();
  expect_source_and_golden({}, 0);
}

TEST_F(Kernels, MatchGoldenDataWithoutInlining) {
  expect_source_and_golden({"--no-inline"}, 0);
  // Only beyond the caches do prefetches, streamed stores and slabs come into play.
  setenv("HALOGEN_CACHES", "64,256", 1);
  expect(0, "34 passed",
         validate({"--no-inline", "--domain", "131x40x9", "--domain", "131x40x9:dense", "--threads",
                   "3"}));
  unsetenv("HALOGEN_CACHES");
}

TEST_F(Kernels, StayCloseWhenFast) { expect_source_and_golden({"--fp", "fast"}, 1e-13); }

TEST_F(Kernels, MatchGoldenDataEmulated) {
  expect_source_and_golden({"--target", "cuda-emulated"}, 0);
  EXPECT_EQ(read_json("report.json")["target"], "cuda-emulated");
}

TEST_F(Kernels, MatchTheSourceEmulatedWithEveryStageKept) {
  expect(0, "17 passed",
         validate({"--target", "cuda-emulated", "--no-inline", "--domain", "150x70x19"}));
}

TEST_F(Kernels, CompileWithoutWarnings) {
  succeed(halogen({"generate", source_, "-o", path("out"), "--werror"}));
  succeed(run(Command{"c++", "-fsyntax-only", "-Wall", "-Wextra", "-Wshadow", "-Werror",
                      path("out/all.host.cpp"), path("out/all.kernel.cpp")} +
              target_flags(kOpenMp)));
}

TEST_F(Kernels, HaveTheSpecifiedHalos) {
  succeed(halogen({"explain", source_, "--json", path("explanation.json")}));
  std::map<std::string, nlohmann::json> functions;
  for (const nlohmann::json& function : read_json("explanation.json")["functions"])
    functions[function["name"]] = function;
  for (const WeatherKernel& kernel : kKernels) {
    SCOPED_TRACE(kernel.name);
    const nlohmann::json& function = functions.at(fmt::format("in_{0}::{0}", kernel.name));
    EXPECT_EQ(halos(function["fields"]), kernel.field_halos);
    if (kernel.stage_halos != nullptr) {
      EXPECT_EQ(halos(function["stages"]), kernel.stage_halos);
    }
    EXPECT_EQ(function["groups"].size(), kernel.groups);
  }
}

}  // namespace
}  // namespace halogen::test
