// What a plug-in includes. docs/pipelines.md shows one.
#pragma once

#include <llvm/Config/llvm-config.h>

#include <array>
#include <cstddef>

#include "generator/ir/build.hpp"
#include "generator/ir/names.hpp"
#include "generator/passes/registry.hpp"
#include "halogen/version.hpp"
#include "support/error.hpp"

namespace halogen {

/// What a plug-in has to share with the program that loads it. This must stay as it is.
struct PluginVersion {
  const char* release = kVersion.data();
  int llvm = LLVM_VERSION_MAJOR;
  /// They change with the standard library, and with options such as _GLIBCXX_DEBUG.
  std::array<std::size_t, 8> sizes = {sizeof(ir::Node),  sizeof(ir::Label),   sizeof(ir::Field),
                                      sizeof(ir::Stage), sizeof(ir::Program), sizeof(Pass),
                                      sizeof(Pipeline),  sizeof(PassContext)};
};

}  // namespace halogen

/// Starts the function that adds a plug-in's passes and phases to `registry`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a parameter's name.
#define HALOGEN_PLUGIN(registry)                                                                \
  extern "C"                                                                                    \
      [[gnu::visibility("default")]] constexpr halogen::PluginVersion halogen_plugin_version{}; \
  extern "C" [[gnu::visibility("default")]] void halogen_add_passes(halogen::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
