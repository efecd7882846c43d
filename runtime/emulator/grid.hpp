#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <string>

namespace halogen::emulator {

constexpr unsigned kMostThreads = 1024;

/// Runs `thread` for each thread of each block, in an order that is shuffled but repeatable.
/// Returns the first fault, or nothing. Only one grid may run at a time.
std::string run_grid(dim3 grid, dim3 block, const std::function<void()>& thread);

}  // namespace halogen::emulator
