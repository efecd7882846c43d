// Keeps the loads and stores that the source does not make away from memory that may not exist.
#pragma once

#include "generator/schedule/schedule.hpp"

namespace halogen {

/// Masks the conditional loads of raw arrays, and finds the fields that a call may have to pad.
/// `computed` are the footprints with both arms of each condition.
void protect_accesses(Schedule& schedule, const Footprints& computed);

}  // namespace halogen
