// What nvcc makes of generated CUDA. Nothing here needs a GPU.
#include <gmock/gmock.h>

#include "tests/support/weather_kernels.hpp"

namespace halogen::test {
namespace {

using testing::HasSubstr;

class Cuda : public Sandbox {
 protected:
  void SetUp() override {
    if (std::string_view(HALOGEN_NVCC).empty()) GTEST_SKIP() << "nvcc is not installed";
  }

  std::string ptx(const std::string& source, const Command& halogen_options,
                  const Command& nvcc_options) const {
    succeed(halogen(Command{"generate", source_path(source), "-o", path("out"), "--target", "cuda",
                            "--werror"} +
                    halogen_options));
    const fs::path kernel = path("out") / (fs::path(source).stem().string() + ".kernel.cu");
    succeed(run(
        make_nvcc_command() +
        Command{"-arch=sm_80", "-Werror=all-warnings", "-ptx", kernel, "-o", path("kernel.ptx")} +
        target_flags(kCuda) + nvcc_options));
    return read_file(path("kernel.ptx"));
  }
};

TEST_F(Cuda, WeatherKernelsDoNotSpillOrFuseEvenIfNvccMayFuse) {
  const std::string text =
      ptx(write("all.cpp", make_weather_kernels_source()), {}, {"--fmad=true"});
  EXPECT_EQ(read_json("out/all.halogen.json")["functions"].size(), kWeatherKernelCount);
  for (const char* architecture : {"-arch=sm_80", "-arch=sm_90"}) {
    succeed(run(make_nvcc_command() +
                Command{architecture, "-Xptxas=--warn-on-spills,--warning-as-error", "-cubin",
                        path("kernel.ptx"), "-o", path("kernel.cubin")}));
  }
  EXPECT_TRUE(text.contains("mul.rn.f64"));
  // ptxas would be free to fuse a product that does not name its rounding.
  EXPECT_EQ(text.find("fma."), std::string::npos);
  EXPECT_EQ(text.find("mul.f64"), std::string::npos);
}

TEST_F(Cuda, FlushingDenormalsStopsTheBuildOfKernelsWithFloats) {
  ptx("tests/cuda/stencils.cpp", {}, {});
  const Outcome outcome =
      run(make_nvcc_command() +
          Command{"--use_fast_math", "-c", path("out/stencils.kernel.cu"), "-o", path("kernel.o")} +
          target_flags(kCuda));
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("halogen_needs_denormals"));
}

TEST_F(Cuda, FastKernelsHaveIt) {
  EXPECT_THAT(ptx("kernels/hdiffsmag.cpp", {"--fp", "fast"}, {}), HasSubstr("fma.rn.f64"));
}

TEST_F(Cuda, NamesMayBeInAnyScript) {
  const fs::path file = write(
      "f.c",
      "#pragma halogen stencil\nvoid mélange(double* θ, const double* ρ, double Δt, int n) {\n"
      "for (int ι = 0; ι < n; ++ι) for (int κ = 1; κ < n; ++κ) θ[ι + n * κ] += Δt * θ[ι + n * (κ - "
      "1)];\n"
      "for (int ι = 0; ι < n; ++ι) θ[ι] = ρ[ι + 1];\n}\n");
  EXPECT_THAT(ptx(file, {}, {}), HasSubstr("compute_u03b8"));
}

TEST_F(Cuda, TheWholeLanguageCompiles) {
  EXPECT_THAT(ptx("tests/programs/language.cpp", {"--", "-std=c++20"}, {}), HasSubstr(".entry"));
}

TEST_F(Cuda, ValidationPassesOnAGpuAndOtherwiseSaysWhyNot) {
  const Outcome outcome = halogen({"validate", source_path("kernels/laplace.cpp"), "--target",
                                   "cuda", "--cuda-compiler", HALOGEN_NVCC});
  const bool has_gpu = fs::exists("/dev/nvidiactl");
  EXPECT_EQ(outcome.status, has_gpu ? 0 : 2);
  EXPECT_THAT(outcome.output, HasSubstr(has_gpu ? "1 passed" : "CUDA failed to find a device"));
}

}  // namespace
}  // namespace halogen::test
