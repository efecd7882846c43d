#pragma once

#include <string>
#include <vector>

#include "generator/emit/entry.hpp"

namespace halogen {

struct CudaKernel {
  std::string definition;
  std::string function;
  std::string tiling;  ///< The function that returns it.
  /// Fields, temporaries and scalars. An uneven launch also takes the box of each stage it stores.
  std::vector<std::string> arguments;
};

CudaKernel emit_cuda_kernel(Entry& entry, const Launch& launch);
CudaKernel emit_column_kernel(Entry& entry, const Group& group);

/// Declares a field, temporary or scalar. `offset` names the kernel's template parameter.
std::string kernel_parameter(const Entry& entry, ir::Expr node, const std::string& offset,
                             bool written, bool guarded);
bool has_floats(std::span<const ir::Stage* const> stages);

}  // namespace halogen
