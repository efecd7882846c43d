#pragma once

#include "tests/support/sandbox.hpp"

namespace halogen::test {

/// A test of a project that uses the installed package.
class WithPackage : public Sandbox {
 protected:
  /// CMake would take the tests' compiler for one of C++.
  WithPackage() { unsetenv("CC"); }

  /// It is moved once it is installed.
  fs::path install(const std::string& name = "opt/halogén 1", const Command& options = {}) const {
    succeed(run(Command{"cmake", "--install", program_directory().parent_path(), "--prefix",
                        path("first")} +
                options));
    fs::create_directories(path(name).parent_path());
    fs::rename(path("first"), path(name));
    return path(name);
  }

  void configure(const fs::path& project, const fs::path& package,
                 const Command& options = {}) const {
    succeed(run(Command{"cmake", "-S", project, "-B", path("build"), "-Wno-unused-cli",
                        "-DCMAKE_PREFIX_PATH=" + package.string(),
                        std::string("-DPython_EXECUTABLE=") + kPython} +
                options));
  }

  Outcome build(const Command& options = {}) const {
    return run(Command{"cmake", "--build", path("build")} + options);
  }

  Outcome python(const fs::path& script, const Command& arguments = {}) const {
    return run(Command{"env", "PYTHONPATH=" + path("build").string(), kPython, "-B", script} +
               arguments);
  }

  /// Debian's, for which its NumPy is installed.
  static constexpr const char* kPython = "/usr/bin/python3";
};

}  // namespace halogen::test
