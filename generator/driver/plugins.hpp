#pragma once

#include "generator/passes/registry.hpp"
#include "generator/system/files.hpp"

namespace halogen {

/// Adds the library's passes and phases. Throws an Error if it is not a plug-in for this program.
void load_plugin(const fs::path& file, Registry& registry);

}  // namespace halogen
