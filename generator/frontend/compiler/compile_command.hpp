// The user's compile command, and what the front end reads from its flags.
#pragma once

#include <string>
#include <vector>

#include "generator/system/process.hpp"

namespace halogen::frontend {

/// How the user compiles a file.
struct CompileCommand {
  fs::path directory;
  Command compiler;  ///< The program, with any launcher before it.
  Command flags;     ///< As `normalize_flags` returns them.
};

inline bool is_in_c(const fs::path& file) { return file.extension() == ".c"; }

/// Looks `file` up in `build_directory`/compile_commands.json.
CompileCommand find_compile_command(const fs::path& file, const fs::path& build_directory);

/// Expands response files, relative to `directory`. Removes the flags that select an action, a
/// language or an output, and those that name files which only a running build has.
Command normalize_flags(Command flags, const fs::path& directory);

/// Removes each of `options` and its value from `flags`, whether the value is attached or is the
/// next word. Returns them in their order, as two words each.
Command extract_options(Command& flags, const Command& options);

}  // namespace halogen::frontend
