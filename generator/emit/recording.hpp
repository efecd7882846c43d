// What a recording build adds to a kernel. None of it touches the kernel's own work.
#pragma once

#include "generator/emit/stage_code.hpp"

namespace halogen {

/// Adds the definition of the kernel's tally, and the statement that notes a call, to its values.
void add_recording(Entry& entry);

/// Defines a function that counts the member's sites along one row, and returns the statement that
/// calls it for a sample of rows. That has to come before the row's stores. It is empty without
/// sites.
std::string add_survey(Entry& entry, const Member& member, StageCode& code,
                       std::span<const std::string> position, Lines& definitions, Lines& per_tile);

}  // namespace halogen
