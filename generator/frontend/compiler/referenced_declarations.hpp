#pragma once

#include <set>
#include <string>
#include <vector>

#include "generator/frontend/clang.hpp"

namespace halogen::frontend {

/// Whether the standard defines its meaning, so that its source text is irrelevant.
bool is_standard_declaration(const clang::NamedDecl& declaration);

/// The functions, variables and types that `statements` name, or with none, that all of `function`
/// names, and transitively those that their definitions name. Standard declarations are not
/// entered.
std::vector<const clang::NamedDecl*> collect_referenced_declarations(
    const clang::FunctionDecl& function, llvm::ArrayRef<clang::Stmt*> statements);

/// Whether text with these tokens, outside any function's body, could change what a use of the
/// declaration means: by an overload, a specialisation, a `using` or a packing pragma.
bool may_affect_declaration(const std::set<std::string>& tokens,
                            const clang::NamedDecl& declaration);

struct DeclarationSummary {
  std::vector<clang::SourceRange> function_bodies;  ///< Other than the standard library's.
  std::vector<clang::SourceRange> initializers;     ///< Of variables outside those.
  std::set<std::string> invalid_names;              ///< Of the declarations that Clang rejected.
};

DeclarationSummary summarize_declarations(const clang::ASTContext& context);

}  // namespace halogen::frontend
