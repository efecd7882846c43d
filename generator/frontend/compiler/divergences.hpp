// Refuses the functions that Clang may not see as the user's compiler does.
//
// A divergence is a line that the two preprocess differently, or at which Clang reports an error in
// a file that the user's compiler accepts. A function depends on a divergence if
//  - the line lies in the function, or in a declaration that it references, transitively; or
//  - the line lies outside all function bodies and has the name of such a declaration, since it may
//    then declare an overload or a specialisation that only one compiler sees.
//
//   #if __has_builtin(__builtin_shuffle)
//   constexpr int kWidth = 4;              // a divergence: only GCC has this line
//   #else
//   constexpr int kWidth = 1;              // another: a function that uses kWidth is refused
//   #endif
#pragma once

#include <functional>
#include <set>
#include <span>

#include "generator/frontend/clang.hpp"
#include "generator/frontend/compiler/compiler_probe.hpp"
#include "generator/frontend/compiler/token_comparison.hpp"

namespace halogen::frontend {

/// An error that the user's compiler does not report.
struct ClangError {
  std::string message;
  std::vector<clang::SourceLocation> locations;  ///< Its own, and those of its notes.
};

class Divergences {
 public:
  struct Outputs {
    PreprocessedUnit clang;
    PreprocessedUnit compiler;
  };
  struct Inputs {
    const CompileCommand& command;
    const CompilerConfiguration& compiler;
    std::vector<ClangError> errors;
    std::string unsupported_mode;  ///< As `find_unsupported_mode` returns it.
    bool depends_on_preprocessor;  ///< As Conditionals finds.
    /// Runs both preprocessors. It is called at most once, and only if they could differ.
    std::function<Outputs()> preprocess;
  };

  Divergences(clang::ASTContext& context, Inputs inputs);

  /// Throws a refusal if `function`, or one of the `declarations` that it references, has a
  /// divergence.
  void check_function(const clang::FunctionDecl& function,
                      std::span<const clang::NamedDecl* const> declarations);

  /// Null if there is none.
  const ClangError* get_first_error() const {
    return inputs_.errors.empty() ? nullptr : &inputs_.errors[0];
  }

 private:
  struct LineRange {
    fs::path file;
    unsigned first_line;
    unsigned last_line;
  };

  LineRange resolve_range(clang::SourceRange range);
  void find_divergences();
  void check_range(const clang::NamedDecl& declaration, const clang::FunctionDecl& function);
  void check_name(const clang::NamedDecl& declaration, const clang::FunctionDecl& function) const;

  clang::ASTContext& context_;
  Inputs inputs_;
  bool has_compared_ = false;
  std::map<fs::path, std::map<unsigned, std::string>>
      divergences_;  ///< Descriptions by file and line.
  /// The tokens of each divergence outside function bodies and the toolchain, by its description.
  std::map<std::string, std::set<std::string>> declaring_lines_;
  llvm::StringMap<fs::path> resolved_files_;
};

}  // namespace halogen::frontend
