// A report of `validate` or `compare`, for people and for CI servers.
#pragma once

#include "generator/pages/markup.hpp"

namespace halogen::pages {

/// One HTML file without scripts, which needs no other.
std::string report_page(const Json& report);
std::string junit_report(const Json& report);

/// They are only for the page.
Json without_pictures(Json report);

}  // namespace halogen::pages
