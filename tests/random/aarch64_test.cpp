// NEON code, cross-compiled and run under QEMU beside its source.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/random/program_generator.hpp"
#include "tests/support/sandbox.hpp"

namespace halogen::test {
namespace {

using Aarch64 = Sandbox;

TEST_F(Aarch64, HasTheSameBitsAsTheSource) {
  std::string text = random_prologue() + "#include \"tests/random/checksums.hpp\"\n";
  std::vector<std::string> names = {"hdiffsmag", "vadv", "heat", "longwave"};
  for (const char* kernel : {"hdiffsmag", "vadv", "more/heat", "more/longwave"})
    text += fmt::format("#include \"kernels/{}.cpp\"\n", kernel);
  for (std::uint64_t seed = 300; seed < 303; ++seed) {
    text += random_stages(seed, /*libm=*/false);
    names.push_back(fmt::format("random_{}", seed));
  }
  text += "int main() {\n";
  for (const std::string& name : names)
    text += fmt::format("halogen::test::print_checksums(\"{0}\", {0});\n", name);
  const fs::path source = write("all.cpp", text + "}\n");
  const std::string include = "-I" + source_path("").string();
  succeed(halogen({"generate", source, "-o", path("out"), "--werror", "--compiler",
                   "aarch64-linux-gnu-g++", "--", "-std=c++20", include}));

  const auto output_of = [&](const Command& build) {
    succeed(run(Command{"aarch64-linux-gnu-g++", "-std=c++20", include, "-o", path("program")} +
                build));
    // With caches this small, the larger domain counts as beyond them.
    return succeed(run({"env", "HALOGEN_CACHES=16,32", "qemu-aarch64", "-L",
                        "/usr/aarch64-linux-gnu", path("program")}));
  };
  const std::string expected =
      output_of(Command{source, "-I" + runtime_headers().string()} + reference_flags());
  EXPECT_EQ(std::ranges::count(expected, '\n'), 2 * std::ssize(names));
  EXPECT_EQ(output_of(Command{"-O2", path("out/all.host.cpp"), path("out/all.kernel.cpp")} +
                      target_flags(kOpenMp)),
            expected);
}

}  // namespace
}  // namespace halogen::test
