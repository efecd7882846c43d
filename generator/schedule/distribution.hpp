// For a function with a Domain: which rank computes each point, and what it needs from the others.
#pragma once

#include "generator/schedule/schedule.hpp"

namespace halogen {

/// Fills in the groups' footings and needs, and the fields' cuts. Throws a Problem if a rank would
/// need more than the columns around its own.
void distribute(Schedule& schedule);

}  // namespace halogen
