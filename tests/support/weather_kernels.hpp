#pragma once

#include <fmt/format.h>

#include <set>

#include "tests/support/sandbox.hpp"

namespace halogen::test {

constexpr std::size_t kWeatherKernelCount = 17;

/// One source with all of kernels/*.cpp, so that each compiler starts only once for them.
inline std::string make_weather_kernels_source() {
  std::string text =
      fmt::format("#include <cmath>\n#include <halogen/halogen.hpp>\n#include \"{}\"\n",
                  source_path("kernels/ppm.hpp").string());
  for (const fs::path& file :
       std::set<fs::path>(fs::directory_iterator(source_path("kernels")), {})) {
    if (file.extension() == ".cpp")
      text += fmt::format("namespace in_{} {{\n#include \"{}\"\n}}\n", file.stem().string(),
                          file.string());
  }
  return text;
}

}  // namespace halogen::test
