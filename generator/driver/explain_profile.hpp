// The parts of an explanation that tell what a profile says, and what has come of that.
#pragma once

#include <nlohmann/json.hpp>

#include "generator/driver/generation.hpp"

namespace halogen {

nlohmann::ordered_json explain_skips(const Schedule& schedule);
std::string format_skips(const nlohmann::ordered_json& skips, std::string_view indent);

/// Null without a profile.
nlohmann::ordered_json explain_profile(const LoweredFunction& function);
std::string format_profile(const nlohmann::ordered_json& profile);

}  // namespace halogen
