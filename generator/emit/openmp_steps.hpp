#pragma once

#include "generator/emit/entry.hpp"

namespace halogen {

/// Returns the code that runs a group on `points` at `pace`, both of which are variables.
using GroupCode = llvm::function_ref<std::string(const Group&, const std::string& points,
                                                 const std::string& pace)>;

/// The call of rt::for_steps that runs a time loop.
std::string emit_time_loop(Entry& entry, const TimeLoop& loop, GroupCode group_code);

}  // namespace halogen
