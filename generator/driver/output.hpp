// `halogen generate`: all the files for one source, written or checked.
#pragma once

#include <set>
#include <string>

#include "generator/driver/generation.hpp"

namespace halogen {

struct OutputOptions {
  fs::path directory;
  std::set<std::string> bindings;  ///< "c", "fortran" and "python".
  bool is_as_written = false;      ///< There are only the bindings, and no kernels.
  bool only_checks = false;
  fs::path stamp;
};

/// It replaces only files that it wrote before, and only if they have changed. Returns whether they
/// are up to date, which only a check can leave false.
bool generate(const fs::path& file, const GenerationOptions& generation,
              const OutputOptions& options);

}  // namespace halogen
