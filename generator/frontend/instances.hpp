// The instances of function templates, and of the members of class templates.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generator/frontend/clang.hpp"

namespace halogen::frontend {

/// Those that have been given a body from this definition.
std::vector<const clang::FunctionDecl*> instances_of(const clang::FunctionDecl& pattern);

/// A constant condition, valid in the definition's body, that holds in this instance alone.
std::optional<std::string> instance_test(const clang::FunctionDecl& instance);

}  // namespace halogen::frontend
