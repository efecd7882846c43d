#pragma once

#include <span>

#include "generator/ir/arithmetic.hpp"

namespace halogen::frontend {

/// The value that GCC gives a libm call in a constant expression. It is correctly rounded, so it
/// can differ from the library's in the last bit. `arguments` are constants of the result's type.
ir::Expr fold_math_call(const ir::MathFunction& function, std::span<const ir::Expr> arguments);

}  // namespace halogen::frontend
