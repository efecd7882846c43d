#pragma once

#include "generator/schedule/schedule.hpp"

namespace halogen {

/// Gives each local field a buffer. Fields of about the same shape share one, if no group lies
/// within the lives of both.
std::vector<Buffer> share_buffers(const Schedule& schedule);

}  // namespace halogen
