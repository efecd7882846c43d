#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "generator/driver/generation.hpp"

namespace halogen {

/// What was inferred and decided for each function. docs/command-line.md describes the keys.
nlohmann::ordered_json explain(const Generation& generation);

std::string format_explanation(const nlohmann::ordered_json& explanation);

}  // namespace halogen
