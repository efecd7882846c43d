#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace halogen::diagnosis {

/// A cause in words, a line for each point. `entry` is the report's, for the run that failed.
std::vector<std::string> summarise(const nlohmann::ordered_json& cause,
                                   const nlohmann::ordered_json& entry);

}  // namespace halogen::diagnosis
