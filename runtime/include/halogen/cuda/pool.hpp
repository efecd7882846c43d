// The device memory of temporaries and staged fields. It is taken and returned in stream order, so
// that calls on different streams share it safely, and no call waits for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

#include "halogen/cuda/errors.hpp"

namespace halogen {
namespace detail {

struct Pools {
  std::mutex mutex;
  std::map<int, cudaMemPool_t> by_device;
};

// Visible, so that a model's shared libraries have one workspace. It is never destroyed, since the
// destructor of a static object may call a stencil.
__attribute__((visibility("default"))) inline Pools& pools = *new Pools;

/// Not the device's default pool, which would give its memory back at each synchronisation.
inline cudaMemPool_t current_pool() {
  const int device = current_device();
  const std::lock_guard lock(pools.mutex);
  cudaMemPool_t& pool = pools.by_device[device];
  if (pool != nullptr) return pool;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  require(cudaMemPoolCreate(&pool, &properties), "create the workspace");
  std::uint64_t keep_all = std::numeric_limits<std::uint64_t>::max();
  require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all),
          "create the workspace");
  return pool;
}

inline void* take_from_pool(std::ptrdiff_t bytes, cudaStream_t stream, const char* name) {
  void* memory = nullptr;
  const auto size = static_cast<std::size_t>(bytes);
  // A graph owns its allocations, so a capture has no use for the pool, and may not create it.
  require(is_capturing(stream) ? cudaMallocAsync(&memory, size, stream)
                               : cudaMallocFromPoolAsync(&memory, size, current_pool(), stream),
          "allocate device memory for '", name, "'");
  return memory;
}

}  // namespace detail

/// How much of the current device's memory generated code is keeping for its next calls.
inline std::size_t workspace_bytes() {
  std::uint64_t bytes = 0;
  detail::require(
      cudaMemPoolGetAttribute(detail::current_pool(), cudaMemPoolAttrReservedMemCurrent, &bytes),
      "measure the workspace");
  return bytes;
}

/// Gives that memory back, on every device, once the work in flight has finished. No other thread
/// may be inside a stencil. Call it before `cudaDeviceReset`.
inline void release_workspace() {
  const std::lock_guard lock(detail::pools.mutex);
  std::map<int, cudaMemPool_t> released;
  released.swap(detail::pools.by_device);
  for (const auto& [device, pool] : released) {
    if (pool != nullptr) detail::require(cudaMemPoolDestroy(pool), "release the workspace");
  }
}

}  // namespace halogen
