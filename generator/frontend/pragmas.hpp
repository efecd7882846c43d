#pragma once

#include <clang/Basic/SourceLocation.h>

#include <span>
#include <string>
#include <vector>

#include "generator/frontend/parse.hpp"

namespace clang {
class CompilerInstance;
class SourceManager;
}  // namespace clang

namespace halogen::frontend {

struct Pragma {
  enum class Kind : std::uint8_t {
    kStencil,
    kScratch,
    kExtent,
    kAssume,
    kBuffer,
    kInline,
    kFp,
    kPipeline
  };

  Kind kind;
  clang::SourceLocation location;  ///< Of its name.
  std::string text;                ///< Between its parentheses.
  clang::SourceLocation end;       ///< Of its last token.
};

bool is_inside_pragma(const clang::SourceManager& sources, clang::SourceLocation location,
                      std::span<const Pragma> pragmas);

/// The file that the place is written in. Null for a macro or a system header.
SourceFile* source_file_at(const clang::SourceManager& sources, clang::SourceLocation place,
                           Unit& unit);

/// Has the preprocessor record each `#pragma halogen` in `pragmas`, and its text in `unit`.
///
/// A pragma inside a function reaches the parser as the statement
/// `(void)(0 + sizeof(a) + sizeof(b));`, which starts at the pragma's location. So its
/// arguments are looked up and checked as C++, and it has a place among the statements.
void handle_pragmas(clang::CompilerInstance& compiler, const ParseOptions& options,
                    std::vector<Pragma>& pragmas, Unit& unit);

}  // namespace halogen::frontend
