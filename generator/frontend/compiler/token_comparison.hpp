// Finds the lines that Clang and the user's compiler preprocess differently.
//
// The predefined macros are the same for both, but not __has_builtin, __has_attribute or what a
// toolchain header derives from the compiler's identity. So both preprocess the file, and their
// tokens are compared statement by statement. A macro that differs shows at each line that uses it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "generator/frontend/compiler/compiler_probe.hpp"

namespace clang {
class LangOptions;
class Preprocessor;
}  // namespace clang

namespace halogen::frontend {

struct PreprocessedLine {
  std::vector<std::string> tokens;
  /// Tokens on which no two compilers agree were omitted: those of <tgmath.h>, values of __LINE__,
  /// and strings that the preprocessor makes.
  bool is_partial = false;
};

using PreprocessedFile = std::map<unsigned, PreprocessedLine>;  ///< By line number.
using PreprocessedUnit = std::map<fs::path, PreprocessedFile>;  ///< By `resolve_file_name`.

/// The canonical path of a name in a line marker. Relative names start at `directory`.
fs::path resolve_file_name(const fs::path& directory, std::string_view name);

/// Reads the output of `-E`.
PreprocessedUnit read_preprocessed_text(const std::string& text, const fs::path& directory,
                                        const CompilerConfiguration& compiler,
                                        const clang::LangOptions& language);

/// Runs `preprocessor` over its main file.
PreprocessedUnit collect_tokens(clang::Preprocessor& preprocessor, const fs::path& directory,
                                const CompilerConfiguration& compiler);

/// In ascending order.
std::vector<unsigned> find_differing_lines(const PreprocessedFile& clang_file,
                                           const PreprocessedFile& compiler_file);

}  // namespace halogen::frontend
