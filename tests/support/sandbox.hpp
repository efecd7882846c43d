#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>

#include "generator/driver/toolchain.hpp"

namespace halogen::test {

struct Outcome {
  int status;
  std::string output;  ///< Standard output and standard error.
};

/// The lines that most test sources start with.
inline const char* const kPrologue = "#include <halogen/halogen.hpp>\nusing namespace halogen;\n";

inline fs::path source_path(const std::string& relative) {
  return fs::path(HALOGEN_SOURCE_DIR) / relative;
}

/// nvcc, with a host compiler that it accepts.
inline Command make_nvcc_command() {
  return Command{HALOGEN_NVCC} + select_cuda_host_compiler(HALOGEN_NVCC);
}

/// A test with a directory of its own, which runs programs as a user would.
class Sandbox : public testing::Test {
 protected:
  Sandbox() {
    setenv("HALOGEN_CACHE", "none", 1);
    setenv("CXX", HALOGEN_TEST_COMPILER, 1);
    setenv("CC", HALOGEN_TEST_COMPILER, 1);
    unsetenv("HALOGEN_TEST_OPTIMIZATION");
  }

  /// From here on, the tests' compiler compiles kernels at this level, "O1" or "O3", and not at
  /// -O0.
  static void optimize_kernels(const char* level = "O3") {
    setenv("HALOGEN_TEST_OPTIMIZATION", level, 1);
  }

  fs::path path(const std::string& name) const { return directory_.path() / name; }

  fs::path write(const std::string& name, const std::string& text) const {
    fs::create_directories(path(name).parent_path());
    write_files({{path(name), text}});
    return path(name);
  }

  /// An executable shell script.
  fs::path write_script(const std::string& name, const std::string& body) const {
    fs::permissions(write(name, "#!/bin/sh\n" + body + '\n'), fs::perms::owner_exec,
                    fs::perm_options::add);
    return path(name);
  }

  /// "c++" stands for the tests' compiler.
  Outcome run(Command command) const {
    if (command[0] == "c++") command[0] = HALOGEN_TEST_COMPILER;
    const int status = run_program(command, path("output.log"));
    return {status, read_file(path("output.log"))};
  }

  Outcome halogen(const Command& arguments) const {
    return run(Command{program_directory() / "halogen"} + arguments);
  }

  /// Returns the output of a command that has to succeed.
  static std::string succeed(const Outcome& outcome) {
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return outcome.output;
  }

  /// Returns the output of a command that has to end with this status, and say this.
  static std::string expect(int status, const std::string& message, const Outcome& outcome) {
    EXPECT_EQ(outcome.status, status) << outcome.output;
    EXPECT_THAT(outcome.output, testing::HasSubstr(message));
    return outcome.output;
  }

  nlohmann::json read_json(const std::string& name) const {
    return nlohmann::json::parse(read_file(path(name)));
  }

 private:
  TemporaryDirectory directory_;
};

}  // namespace halogen::test
