#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>

#include "tests/support/installed.hpp"

namespace halogen::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Package : public WithPackage {
 protected:
  void write_project(const std::string& commands) const {
    write("my model/CMakeLists.txt",
          "cmake_minimum_required(VERSION 4.4)\nproject(model CXX)\nfind_package(Halogen 0.1 "
          "REQUIRED)\n"
          "add_executable(model main.cpp)\n" +
              commands);
  }

  void write_stencil(const std::string& file, const std::string& function, const std::string& start,
                     const std::string& value) const {
    write("my model/" + file, start + "\n#pragma halogen stencil\nvoid " + function +
                                  "(int* a) { for (int i = 0; i < 3; ++i) a[i] += " + value +
                                  "; }\n");
  }

  void write_main(const std::string& second) const {
    write("my model/main.cpp",
          "#include <cstdio>\nvoid fill(int*);\nvoid more(int*);\n"
          "int main() { int a[3] = {}; fill(a); " +
              second + " std::printf(\"%d\", a[2]); }\n");
  }

  /// The sources that were generated from, and the generated files that were compiled.
  std::vector<std::string> steps() const {
    const std::string log = succeed(build({"--parallel", "2"}));
    const std::regex step(
        R"((?:stencils from |Building CXX object .*/)([\w/]+(\.host|\.kernel)?\.cpp))");
    return {std::sregex_token_iterator(log.begin(), log.end(), step, 1), {}};
  }

  std::string result() const { return succeed(run({path("build/model")})); }

  void build_example(const std::string& name) const {
    configure(source_path("examples/projects/" + name), install(), {"-GNinja"});
    succeed(build());
  }
};

class AddStencils : public Package, public testing::WithParamInterface<const char*> {};

TEST_P(AddStencils, SeesWhatTheCompilerDoesAndRepeatsOnlyWhatHasChanged) {
  const std::string commands = R"(
    halogen_add_stencils(model SOURCES physics/fill.cpp WERROR)
    halogen_add_stencils(model SOURCES more.cpp TUNING tuning.json)
    target_include_directories(model PRIVATE include)
    target_compile_definitions(model PRIVATE $<$<COMPILE_LANGUAGE:CXX>:TENS=20>)
    target_compile_features(model PRIVATE cxx_std_20)
    string(APPEND CMAKE_CXX_FLAGS " -fipa-pta -DHUNDREDS=100")
  )";
  write_project(commands + "set_property(SOURCE more.cpp PROPERTY COMPILE_DEFINITIONS MORE=4000)");
  write_stencil("physics/fill.cpp", "fill", "#include <units.hpp>", "HUNDREDS + TENS + kUnits");
  write_stencil("more.cpp", "more", "", "__cplusplus == 202002 ? MORE : 0");
  write_main("more(a);");
  const std::string tuning = R"({"format": "halogen-tuning", "version": 1, "targets": {}})";
  write("my model/tuning.json", tuning);
  write("my model/include/units.hpp", "constexpr int kUnits = 3;\n");
  configure(path("my model"), install(), {"-G", GetParam()});
  EXPECT_EQ(steps().size(), 7U);
  EXPECT_EQ(result(), "4123");
  EXPECT_THAT(steps(), IsEmpty());
  write("my model/tuning.json", tuning + '\n');
  EXPECT_THAT(steps(), ElementsAre("more.cpp"));

  write("my model/include/units.hpp", "constexpr int kUnits = 3;  // The kernel stays the same.\n");
  EXPECT_THAT(steps(), ElementsAre("physics/fill.cpp", "fill.host.cpp"));
  write_project(
      commands +
      "set_property(SOURCE more.cpp PROPERTY COMPILE_DEFINITIONS \"MORE=(5000 >> 0)\" PAIR=a,b)");
  EXPECT_THAT(steps(), testing::AllOf(testing::IsSupersetOf({"more.cpp", "more.kernel.cpp"}),
                                      testing::Not(testing::Contains("physics/fill.cpp"))));
  EXPECT_EQ(result(), "5123");

  succeed(run({"cmake", path("build"), "-DHALOGEN_TARGET=as-written"}));
  succeed(build());
  EXPECT_EQ(result(), "5123");
  expect(2, "called no generated kernel",
         halogen({"validate", "--run", "--", path("build/model")}));
}

INSTANTIATE_TEST_SUITE_P(, AddStencils, testing::Values("Ninja", "Unix Makefiles"));

TEST_F(Package, ParsesWithTheTargetsStandardCompilerAndPrecompiledHeaders) {
  write_project(
      "halogen_add_stencils(model SOURCES fill.cpp WERROR)\n"
      "set_target_properties(model PROPERTIES CXX_STANDARD 26 UNITY_BUILD ON)\n"
      "target_precompile_headers(model PRIVATE <cstddef> config.hpp)\n"
      "target_compile_options(model PRIVATE -funsigned-char)");
  write_stencil(
      "fill.cpp", "fill", "",
      "ORDER * 1000 + (__cplusplus > 202302) * 100 + __CHAR_UNSIGNED__ * 10 + (__GNUC__ >= 16)");
  write_main("");
  write("my model/config.hpp", "#define ORDER 4\n");
  configure(path("my model"), install(), {"-GNinja"});
  succeed(run({"env", "CXX=clang++-22", "cmake", "--build", path("build")}));
  EXPECT_EQ(result(), "4111");
}

TEST_F(Package, InstalledBinariesNeedNoSharedLibstdcxx) {
  const fs::path prefix = install();
  for (const char* directory : {"bin", "lib"}) {
    for (const fs::directory_entry& binary : fs::directory_iterator(prefix / directory)) {
      EXPECT_THAT(expect(0, "libc.so", run({"readelf", "--dynamic", binary.path()})),
                  testing::Not(testing::HasSubstr("libstdc++")))
          << binary.path();
    }
  }
}

TEST_F(Package, SaysSoIfNvccAcceptsNoHostCompiler) {
  const std::string nvcc = write_script("nvcc", "echo unsupported GNU version >&2; exit 1");
  write_project("halogen_add_stencils(model SOURCES fill.cpp)");
  write_stencil("fill.cpp", "fill", "", "7");
  expect(1, "CUDA cannot be compiled",
         run({"cmake", "-S", path("my model"), "-B", path("build"), "-DHALOGEN_TARGET=cuda",
              "-DCMAKE_PREFIX_PATH=" + install().string(), "-DCMAKE_CUDA_COMPILER=" + nvcc}));
  expect(2, "accepts neither its default host compiler nor",
         halogen(
             {"validate", path("my model/fill.cpp"), "--target", "cuda", "--cuda-compiler", nvcc}));
}

TEST_F(Package, CudaLinksWithCodeThatNeedsTheNewerLibstdcxx) {
  if (std::string_view(HALOGEN_NVCC).empty()) GTEST_SKIP() << "nvcc is not installed";
  write_project(
      "halogen_add_stencils(model SOURCES fill.cpp)\n"
      "set_target_properties(model PROPERTIES CXX_STANDARD 20)");
  write_stencil("fill.cpp", "fill", "", "7");
  write("my model/main.cpp",
        "#include <chrono>\nint main() { return std::chrono::get_tzdb().zones.empty(); }\n");
  configure(path("my model"), install(), {"-GNinja", "-DHALOGEN_TARGET=cuda"});
  succeed(build());
}

TEST_F(Package, FindsAHostCompilerThatNvccAccepts) {
  const std::string nvcc =
      write_script("nvcc", "case $* in *'-ccbin g++-12'*) ;; *) exit 1;; esac");
  EXPECT_THAT(select_cuda_host_compiler(nvcc), ElementsAre("-ccbin", "g++-12"));
  const fs::path script =
      write("select.cmake", fmt::format("include([[{}]])\nset(CMAKE_CUDA_COMPILER [[{}]])\n"
                                        "_halogen_select_cuda_host_compiler(FATAL_ERROR)\nmessage($"
                                        "{{CMAKE_CUDA_HOST_COMPILER}})\n",
                                        source_path("cmake/HalogenStencils.cmake").string(), nvcc));
  expect(0, "/g++-12\n", run({"cmake", "-P", script}));
}

TEST_F(Package, CheckedInCodeNeedsOnlyTheRuntimeAndIsCheckedWhereThereIsMore) {
  write_project("halogen_add_stencils(model SOURCES fill.cpp CHECKED_IN generated)");
  write_stencil("fill.cpp", "fill", "", "7");
  write_main("");
  configure(path("my model"), install(), {"-GNinja"});
  succeed(build({"--target", "halogen-update"}));
  write_stencil("fill.cpp", "fill", "", "8");
  expect(1, "fill.kernel.cpp' is stale", build());
  succeed(build({"--target", "halogen-update"}));

  fs::remove_all(path("build"));
  fs::remove_all(path("opt"));
  fs::rename(path("my model"), path("moved"));
  const fs::path runtime = install("runtime", {"--component", "runtime"});
  EXPECT_FALSE(fs::exists(runtime / "bin"));
  configure(path("moved"), runtime);
  succeed(build());
  EXPECT_EQ(result(), "8");
}

constexpr const char* kSmoothed = "11.25\n";

TEST_F(Package, TheCmakeExampleBuildsAndValidates) {
  build_example("cmake");
  EXPECT_EQ(result(), kSmoothed);
  expect(0, "100% tests passed out of 2",
         run({"ctest", "--test-dir", path("build"), "--output-on-failure"}));
}

TEST_F(Package, TheRuntimeMayLieWithTheCLibraryAsInUsrInclude) {
  const fs::path prefix = install("usr");
  write("usr/include/features.h", "#include_next <features.h>\n");
  succeed(run({prefix / "bin/halogen", "opt", source_path("kernels/hdiffsa.cpp"), "--werror", "--",
               "-isystem", prefix / "include"}));
}

TEST_F(Package, TheCExampleRuns) {
  build_example("c");
  EXPECT_EQ(result(), kSmoothed);
}

TEST_F(Package, TheFortranExampleRuns) {
  build_example("fortran");
  EXPECT_EQ(result(), kSmoothed);
}

TEST_F(Package, ThePythonExampleRuns) {
  build_example("python");
  EXPECT_EQ(succeed(python(source_path("examples/projects/python/model.py"))), kSmoothed);
}

TEST_F(Package, TheMakefileExampleRuns) {
  fs::copy(source_path("examples/projects"), path("projects"), fs::copy_options::recursive);
  const Command make = {"env",  "PKG_CONFIG_PATH=" + (install("opt") / "share/pkgconfig").string(),
                        "make", "-j2",
                        "-C",   path("projects/make")};
  succeed(run(make));
  EXPECT_EQ(succeed(run({path("projects/make/model")})), kSmoothed);
  expect(0, "is up to date", run(make));
  fs::last_write_time(path("projects/smooth.cpp"), fs::file_time_type::clock::now());
  EXPECT_THAT(expect(0, " generate ", run(make)), testing::Not(testing::HasSubstr("g++")));
}

}  // namespace
}  // namespace halogen::test
