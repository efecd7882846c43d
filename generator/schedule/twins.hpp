// Which fields a caller may pass one array for, given how the schedule orders the accesses.
#pragma once

#include "generator/schedule/schedule.hpp"

namespace halogen {

enum class Flow : std::uint8_t {
  kNone,  ///< One of the two is only read, and each element before the other's store to it.
  kBetweenGroups,  ///< A group may also see what an earlier group stored under the other name.
};

/// Those of the candidates for which the schedule lets values flow no further than that.
ir::FieldPairs allowed_twins(const Schedule& schedule, ir::FieldPairs candidates, Flow flow);

}  // namespace halogen
