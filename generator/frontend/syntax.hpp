// Questions about statements as they are written.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "generator/frontend/clang.hpp"

namespace halogen::frontend {

/// Its children, with an OpenMP directive's statement as it is written.
std::vector<const clang::Stmt*> parts_of(const clang::Stmt& statement);

/// Whether it, or anything inside it, satisfies the predicate.
bool contains(const clang::Stmt& statement, llvm::function_ref<bool(const clang::Stmt&)> predicate);

bool is_loop(const clang::Stmt& statement);
/// Also in the functions that it calls.
bool has_loop(const clang::Stmt& statement);
bool has_loop_inside(const clang::Stmt& statement);
bool mentions(const clang::Stmt& statement, const clang::ValueDecl& variable);

/// Whether it is constexpr, but has an initialiser that only the user's compiler can evaluate.
bool is_unevaluated_constexpr(const clang::VarDecl& variable);

/// Whether control can leave or enter it other than at its ends.
bool jumps(const clang::Stmt& statement);

/// Whether a local variable may be assigned after its declaration. `body` is that of the function.
bool may_change(const clang::Stmt& body, const clang::VarDecl& variable);

/// Whether the value that a local variable has after `last` may be read, or its address is known
/// elsewhere. `body` is that of the function.
bool is_live_after(const clang::Stmt& body, const clang::Stmt& last,
                   const clang::VarDecl& variable);

/// Whether a compiler can obey `always_inline` on it.
bool can_inline(const clang::FunctionDecl& function);

/// For a message, such as "an expression of the kind 'CXXNewExpr'".
std::string describe_construct(const clang::Stmt& statement);

}  // namespace halogen::frontend
