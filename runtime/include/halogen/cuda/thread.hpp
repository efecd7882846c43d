// What a generated kernel does on the device.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <limits>
#include <type_traits>

#include "halogen/cuda/tiling.hpp"
#include "halogen/kernel/boxes.hpp"
#include "halogen/kernel/libm.hpp"

#ifdef __NVCC__
extern "C" __device__ int __nvvm_reflect(const char* option);
#endif

namespace halogen::rt {

// These intrinsics are never fused or approximated, whatever nvcc's options.
__device__ inline double product(double a, double b) { return __dmul_rn(a, b); }
__device__ inline float product(float a, float b) { return __fmul_rn(a, b); }
__device__ inline double ratio(double a, double b) { return __ddiv_rn(a, b); }
__device__ inline float ratio(float a, float b) { return __fdiv_rn(a, b); }
__device__ inline double root(double a) { return __dsqrt_rn(a); }
__device__ inline float root(float a) { return __fsqrt_rn(a); }

/// Stops the build if nvcc would flush tiny floats to zero. No macro says so, but this does.
__device__ inline void require_denormals() {
#ifdef __NVCC__
  if (__nvvm_reflect("__CUDA_FTZ") != 0)
    asm volatile("halogen_needs_denormals_so_compile_without_ftz_and_use_fast_math;");
#endif
}

/// A value that no result depends on, and that would show in the emulator. On a GPU it is
/// defined, so that no loop variable comes from an undefined register.
template <class T>
__device__ __forceinline__ T unset() {
#ifdef HALOGEN_EMULATED
  return std::numeric_limits<T>::has_quiet_NaN ? std::numeric_limits<T>::quiet_NaN() : T{1};
#else
  return T{};
#endif
}

/// For launch bounds. Left to itself, nvcc weighs registers against occupancy. The wider addresses
/// of `long` offsets can tip that into spills, so those kernels may take what they need.
template <class Offset>
constexpr int kLeastBlocks = std::is_same_v<Offset, long> ? 1 : 0;

/// The points of one launch.
struct Launch {
  Box box;
  int strip;  ///< The length of a tile along the march.
};

/// Where a thread stands. Along the march, that is its first step.
struct Thread {
  Box tile;  ///< The points that its team stores. It is empty if the whole team is spare.
  int i;
  int j;
  int k;
};

__device__ __forceinline__ Thread locate(const Tiling tiling, const Launch& launch) {
  Range tile[3];
  int index[3];
  // Unsigned, because spare threads may stand beyond the largest int.
  const auto place = [&](int axis, unsigned number, int length, unsigned within) {
    const Range range = launch.box[axis];
    const auto size = static_cast<unsigned>(range.hi) - static_cast<unsigned>(range.lo);
    const unsigned before = number * static_cast<unsigned>(length);
    const unsigned first = static_cast<unsigned>(range.lo) + before;
    const unsigned count =
        before < size ? std::min(static_cast<unsigned>(length), size - before) : 0;
    tile[axis] = {static_cast<int>(first), static_cast<int>(first + count)};
    index[axis] =
        static_cast<int>(first + within + static_cast<unsigned>(tiling.overlap[axis].lowest));
  };
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  if (tiling.team == Team::kThread) {
    place(0, x, 1, 0);
  } else {
    place(0, x / kWarpSize, tiling.useful_lanes(), x % kWarpSize);
  }
  if (tiling.team == Team::kBlock) {
    place(tiling.across(), blockIdx.y, tiling.useful_rows(), threadIdx.y);
  } else {
    place(tiling.across(), blockIdx.y * blockDim.y + threadIdx.y, 1, 0);
  }
  place(tiling.along(), blockIdx.z, tiling.march == 0 ? 1 : launch.strip, 0);
  return {{tile[0], tile[1], tile[2]}, index[0], index[1], index[2]};
}

/// The value that the thread at i + `offset` passes. Beyond the warp's ends it means nothing.
template <class T>
__device__ __forceinline__ T neighbour(T value, int offset) {
  using Moved = std::conditional_t<std::is_same_v<T, bool>, int, T>;
  constexpr unsigned kEveryLane = 0xffffffff;
  const auto distance = static_cast<unsigned>(offset < 0 ? -offset : offset);
  return static_cast<T>(offset < 0 ? __shfl_up_sync(kEveryLane, Moved{value}, distance)
                                   : __shfl_down_sync(kEveryLane, Moved{value}, distance));
}

/// One value for each thread of a block. A barrier must stand between a `put` and any `get`.
template <class T, int Rows>
struct SharedTile {
  T cells[Rows][kWarpSize];

  __device__ __forceinline__ void put(T value) { cells[threadIdx.y][threadIdx.x] = value; }
  /// Beyond the block's edges it means nothing.
  __device__ __forceinline__ T get(int offset_i, int offset_across) const {
    return cells[(threadIdx.y + static_cast<unsigned>(offset_across)) % Rows]
                [(threadIdx.x + static_cast<unsigned>(offset_i)) % kWarpSize];
  }
};

}  // namespace halogen::rt
