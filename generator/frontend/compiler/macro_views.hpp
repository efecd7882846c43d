// Gives the user's code the predefined macros of the user's compiler.
//
// Toolchain headers, those of the C and C++ libraries, select compiler extensions by such macros as
// __GNUC__, so they parse only with Clang's values. There are therefore two views of each
// predefined macro, which are swapped whenever the preprocessor crosses between a toolchain header
// and any other file. Macros that configure the libraries, such as NDEBUG and __FP_FAST_FMA, have
// the user's value in both.
//
//   #include <cmath>     // inside it __GNUC__ is 4, __clang__ is 1, and FP_FAST_FMA gets defined
//   #if __GNUC__ >= 8    // here __GNUC__ is 16, and __clang__ is not defined
#pragma once

#include <clang/Basic/SourceLocation.h>

#include "generator/frontend/compiler/compiler_probe.hpp"

namespace clang {
class Preprocessor;
class SourceManager;
}  // namespace clang

namespace halogen::frontend {

bool is_in_toolchain(const CompilerConfiguration& compiler, const clang::SourceManager& sources,
                     clang::SourceLocation location);

/// Call it before the preprocessor enters the main file. `compiler` must outlive `preprocessor`.
void install_macro_views(clang::Preprocessor& preprocessor, const CompilerConfiguration& compiler);

}  // namespace halogen::frontend
