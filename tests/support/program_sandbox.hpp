#pragma once

#include "generator/emit/targets.hpp"
#include "tests/support/sandbox.hpp"

namespace halogen::test {

/// Builds whole programs in C++23, as their users would.
class ProgramSandbox : public Sandbox {
 protected:
  /// Generates `source` for "openmp" or "cuda-emulated", and returns the executable. `objects` come
  /// first on the linker's command line. `source_flags` are the user's own.
  fs::path build_generated(const fs::path& source, const std::string& target,
                           const Command& options = {}, const Command& objects = {},
                           const Command& source_flags = {}) const {
    const bool is_emulated = target != "openmp";
    const bool is_c = source.extension() == ".c";
    const fs::path stem = path(target) / source.stem();
    const Command dialect = Command{is_c ? "-std=c23" : "-std=c++23"} + source_flags;
    succeed(halogen(Command{"generate", source, "-o", path(target), "--target", target} + options +
                    Command{"--"} + dialect));
    const Command flags = Command{"-w", "-fvisibility=hidden"} +
                          target_flags(is_emulated ? kCuda : kOpenMp, is_emulated);
    const auto compile = [&](const Command& language, const std::string& suffix) {
      const std::string object = stem.string() + suffix + ".o";
      succeed(run(Command{"c++"} + flags + language +
                  Command{stem.string() + suffix, "-c", "-o", object}));
      return object;
    };
    const Command parts = {
        compile(dialect + Command{"-x", is_c ? "c" : "c++"}, is_c ? ".host.c" : ".host.cpp"),
        compile({"-x", "c++"}, is_emulated ? ".kernel.cu" : ".kernel.cpp")};
    succeed(run(Command{"c++", "-o", stem} + objects + parts + flags));
    return stem;
  }

  fs::path build_original(const fs::path& source) const {
    const bool is_c = source.extension() == ".c";
    succeed(run({"c++", "-x", is_c ? "c" : "c++", is_c ? "-std=c23" : "-std=c++23", "-w",
                 "-fopenmp", "-ffp-contract=off", "-I" + runtime_headers().string(), source, "-o",
                 path("original")}));
    return path("original");
  }
};

}  // namespace halogen::test
