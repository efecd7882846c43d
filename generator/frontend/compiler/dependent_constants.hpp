// GCC evaluates libm's functions in constant expressions, and Clang does not. In a template, Clang
// then reports no error: a substitution fails, and another overload or concept's value is chosen.
//
//   template <class T>
//   concept Small = std::sqrt(T::kSize) < 8;
#pragma once

#include <functional>

#include "generator/frontend/compiler/divergences.hpp"

namespace halogen::frontend {

/// Whether evaluating it as a constant may call libm, also through constexpr functions and
/// constants.
bool may_call_libm(const clang::Stmt* expression);

/// Finds the template arguments, dependent array sizes and constraints that may call libm.
std::vector<ClangError> find_dependent_libm_constants(
    const clang::ASTContext& context,
    const std::function<bool(clang::SourceLocation)>& is_user_code);

}  // namespace halogen::frontend
