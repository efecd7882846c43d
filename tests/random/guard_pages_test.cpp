// Random programs with guard pages around their arrays, and with floating-point traps.
#include <fmt/format.h>

#include <regex>

#include "tests/random/program_generator.hpp"
#include "tests/support/program_sandbox.hpp"

namespace halogen::test {
namespace {

class GuardedRandom : public ProgramSandbox {
 protected:
  /// Returns how many of the functions were lifted as a whole.
  int check_programs(decltype(random_loops)* generate, int batch, const std::string& target) const {
    const std::string prologue = random_prologue() + make_language_prologue();
    std::string functions;
    std::string declarations;
    std::string checks;
    for (int n = 0; n < programs_per_test(); ++n) {
      const std::string text = generate(first_seed(batch) + n, true);
      const std::size_t start = text.find("void ");
      functions += text;
      declarations += text.substr(start, text.find(')') + 1 - start) + ";\n";
      checks += fmt::format(
          "has_passed &= test::check_with_guard_pages(\"{0}\", loops_{0}, tracked::loops_{0});\n",
          first_seed(batch) + n);
    }
    const std::string tracked = std::regex_replace(
        functions, std::regex(R"(((const )?(float|double|int|bool))\* )"), "test::Tracked<$1> ");
    const fs::path source = write("random.cpp", keep_copy(prologue + functions));
    const fs::path driver = write(
        "driver.cpp",
        fmt::format("#include \"{}\"\n{}{}namespace tracked {{\n{}}}\n"
                    "int main() {{\nbool has_passed = true;\n{}return has_passed ? 0 : 1;\n}}\n",
                    source_path("tests/random/guard_pages.hpp").string(), prologue, declarations,
                    tracked, checks));
    succeed(run({"c++", "-std=c++23", "-w", "-ffp-contract=off", "-I" + runtime_headers().string(),
                 driver, "-c", "-o", path("driver.o")}));
    succeed(run({build_generated(source, target, {}, {path("driver.o")})}));
    const nlohmann::json lifted = read_json(target + "/random.halogen.json")["functions"];
    return static_cast<int>(std::ranges::count_if(lifted, [](const nlohmann::json& function) {
      return !function["name"].get<std::string>().contains("from line");
    }));
  }
};

TEST_F(GuardedRandom, Loops) {
  EXPECT_EQ(check_programs(random_loops, 30, "openmp"), programs_per_test());
}
TEST_F(GuardedRandom, LoopsEmulated) {
  EXPECT_EQ(check_programs(random_loops, 31, "cuda-emulated"), programs_per_test());
}
TEST_F(GuardedRandom, Language) {
  const int lifted_count = check_programs(random_language, 32, "openmp");
  RecordProperty("lifted", lifted_count);
  EXPECT_GE(lifted_count, programs_per_test() / 2);
}

}  // namespace
}  // namespace halogen::test
