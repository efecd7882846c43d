// Turning templates and users' text into source code.
#pragma once

#include <kainjow/mustache.hpp>
#include <string>

#include "support/quote.hpp"

namespace halogen {

using TemplateData = kainjow::mustache::data;
using TemplateValues = kainjow::mustache::object;

/// That of templates/NAME.mustache.
const std::string& template_text(const std::string& name);

/// Fills in templates/NAME.mustache. Values go in as they are.
std::string render(const std::string& name, const TemplateValues& values);

/// Lays out C++ or CUDA source.
std::string format_source(const std::string& source);

}  // namespace halogen
