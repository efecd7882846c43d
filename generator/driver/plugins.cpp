#include "generator/driver/plugins.hpp"

#include <dlfcn.h>

#include "generator/ir/problem.hpp"
#include "generator/plugin.hpp"

namespace halogen {
namespace {

void check_version(const PluginVersion& theirs) {
  const PluginVersion ours;
  if (theirs.release != kVersion || theirs.llvm != ours.llvm)
    throw Error("it is for Halogen {} with LLVM {}, and this is {} with LLVM {}; build it again",
                theirs.release, theirs.llvm, kVersion, ours.llvm);
  if (theirs.sizes != ours.sizes)
    throw Error("it was built with other headers or another standard library; build it again");
}

}  // namespace

void load_plugin(const fs::path& file, Registry& registry) try {
  // Lazily, so that another release's plug-in is refused for that, and not for a missing function.
  // It is never closed, since the passes live in it.
  void* library = dlopen(fs::absolute(file).c_str(), RTLD_LAZY);
  if (library == nullptr) throw Error("{}", dlerror());
  const void* version = dlsym(library, "halogen_plugin_version");
  void* add_passes = dlsym(library, "halogen_add_passes");
  if (version == nullptr || add_passes == nullptr) throw Error("it has no HALOGEN_PLUGIN");
  check_version(*static_cast<const PluginVersion*>(version));
  reinterpret_cast<void (*)(Registry&)>(add_passes)(registry);
} catch (const TextError& error) {
  throw Error("cannot load the plug-in '{}': {}; {}", file.string(), error.what(), error.way_out);
} catch (const std::exception& error) {
  throw Error("cannot load the plug-in '{}': {}", file.string(), error.what());
}

}  // namespace halogen
