#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>

#include <span>
#include <vector>

#include "generator/frontend/compiler/divergences.hpp"

namespace halogen::frontend {

/// Holds back the parser's diagnostics, because an error of Clang's counts only if the user's
/// compiler also rejects the file.
class DeferredDiagnostics : public clang::TextDiagnosticPrinter {
 public:
  using TextDiagnosticPrinter::TextDiagnosticPrinter;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override;

  void start_deferring() { is_deferring_ = true; }
  /// Returns what was held back. Later diagnostics are printed.
  std::vector<clang::StoredDiagnostic> stop_deferring();

 private:
  bool is_deferring_ = false;
  std::vector<clang::StoredDiagnostic> deferred_;
};

/// Whether Clang could not evaluate a variable's initialiser, as with a libm call that GCC folds.
/// The declaration is intact, so the lifter can still use it.
bool is_unevaluated_initializer(const clang::StoredDiagnostic& diagnostic);

/// The errors other than those, each with the locations of its notes.
std::vector<ClangError> group_errors(std::span<const clang::StoredDiagnostic> diagnostics);

}  // namespace halogen::frontend
