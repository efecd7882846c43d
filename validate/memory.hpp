#pragma once

#include <functional>

namespace halogen::validate {

/// By how many bytes the process's peak memory passes what it held before. The action runs on a new
/// thread, so it cannot use what earlier calls have kept.
long extra_memory(const std::function<void()>& action);

}  // namespace halogen::validate
