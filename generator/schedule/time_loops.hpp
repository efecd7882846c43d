#pragma once

#include "generator/schedule/schedule.hpp"

namespace halogen {

/// The host loops that hold only groups, and sweep over the same points again and again. Whether
/// tiles pay, or the dependences allow any, is known only at run time.
std::vector<TimeLoop> find_time_loops(const Schedule& schedule);

}  // namespace halogen
