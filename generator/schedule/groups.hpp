// The first step of every schedule: which stages run together.
#pragma once

#include <map>
#include <string>

#include "generator/schedule/schedule.hpp"

namespace halogen {

/// Groups the nests with the producers that they need, whose storage is left as `storage`. Nests
/// that are `fused` are to share tiles, so those of a group are independent and alike in shape.
Schedule group_stages(const ir::Program& program, bool fused, Storage storage);

/// The offsets at which a stage reads each field and result regularly.
std::map<std::string, Reach> regular_reads(const ir::Stage& stage);

}  // namespace halogen
