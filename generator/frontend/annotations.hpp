#pragma once

#include <span>

#include "generator/frontend/lift.hpp"
#include "generator/frontend/parse.hpp"
#include "generator/frontend/pragmas.hpp"

namespace clang {
class ASTContext;
}

namespace halogen::frontend {

/// Lifts what each `stencil` pragma stands before into `unit`, and reports what it cannot.
void lift_annotations(clang::ASTContext& context, std::span<const Pragma> pragmas,
                      const ParseOptions& options, const CompilerChecks& compiler_checks,
                      Unit& unit);

}  // namespace halogen::frontend
