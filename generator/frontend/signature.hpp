#pragma once

#include "generator/frontend/clang.hpp"
#include "generator/frontend/unit.hpp"

namespace halogen::frontend {

/// `lifted` is null unless the function is lifted as a whole.
Signature signature_of(const clang::FunctionDecl& function, const Function* lifted);

}  // namespace halogen::frontend
