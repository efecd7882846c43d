#pragma once

#include "generator/pages/markup.hpp"

namespace halogen::pages {

/// An HTML page that draws what `explain` has found.
std::string stage_graph(const Json& explanation);

}  // namespace halogen::pages
