#include "generator/frontend/compiler/deferred_diagnostics.hpp"

#include <clang/Basic/DiagnosticSema.h>

namespace halogen::frontend {

using clang::DiagnosticsEngine;

void DeferredDiagnostics::HandleDiagnostic(DiagnosticsEngine::Level level,
                                           const clang::Diagnostic& diagnostic) {
  if (is_deferring_) {
    deferred_.emplace_back(level, diagnostic);
  } else {
    TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
  }
}

std::vector<clang::StoredDiagnostic> DeferredDiagnostics::stop_deferring() {
  is_deferring_ = false;
  return std::exchange(deferred_, {});
}

bool is_unevaluated_initializer(const clang::StoredDiagnostic& diagnostic) {
  return diagnostic.getID() == clang::diag::err_constexpr_var_requires_const_init ||
         diagnostic.getID() == clang::diag::err_init_element_not_constant;
}

std::vector<ClangError> group_errors(std::span<const clang::StoredDiagnostic> diagnostics) {
  std::vector<ClangError> errors;
  bool belongs_to_error = false;
  for (const clang::StoredDiagnostic& diagnostic : diagnostics) {
    if (diagnostic.getLevel() != DiagnosticsEngine::Note) {
      belongs_to_error = diagnostic.getLevel() >= DiagnosticsEngine::Error &&
                         !is_unevaluated_initializer(diagnostic);
      if (belongs_to_error) errors.push_back({diagnostic.getMessage().str(), {}});
    }
    if (belongs_to_error) errors.back().locations.push_back(diagnostic.getLocation());
  }
  return errors;
}

}  // namespace halogen::frontend
