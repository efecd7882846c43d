#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace halogen {

class CudaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// The parts say what was being done. They are joined only on failure.
template <class... Parts>
void require(cudaError_t status, const Parts&... action) {
  if (status == cudaSuccess) return;
  throw CudaError((std::string("CUDA failed to ") + ... + action) + ": " +
                  cudaGetErrorString(status));
}

inline int current_device() {
  int device = 0;
  require(cudaGetDevice(&device), "find a device");
  return device;
}

inline bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  require(cudaStreamIsCapturing(stream, &status), "query the stream");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace detail
}  // namespace halogen
