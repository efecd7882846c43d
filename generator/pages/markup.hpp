#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace halogen::pages {

using Json = nlohmann::ordered_json;

/// Fills in templates/NAME.mustache, which is HTML or XML. Whatever bytes a value has, it stays
/// text.
std::string render_markup(const std::string& name, const Json& values);

}  // namespace halogen::pages
