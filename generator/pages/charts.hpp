// What a page needs to draw the errors of one output, given its entry in a report.
#pragma once

#include "generator/pages/markup.hpp"

namespace halogen::pages {

Json error_maps(const Json& output);
Json error_profile(const Json& output);
Json ulp_histogram(const Json& output);

}  // namespace halogen::pages
