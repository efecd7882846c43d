#pragma once

#include <string>

#include "generator/driver/generation.hpp"

namespace halogen {

/// Runs the pipeline on IR text, or on what a C++ file lifts to, and returns IR text.
std::string optimise_to_text(const fs::path& file, const GenerationOptions& options);

}  // namespace halogen
