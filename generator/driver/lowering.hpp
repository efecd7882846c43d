// From one lifted function to the schedules of its kernels.
#pragma once

#include "generator/driver/generation.hpp"

namespace halogen {

Choices choices_for(const frontend::Function& function, const GenerationOptions& options);

/// `pipeline` is the function's own, or else the command line's. The programs that `log` asks for
/// go to `diagnostics`.
LoweredFunction lower(const frontend::Function& function, const ir::Origin& origin,
                      Pipeline pipeline, const GenerationOptions& options, PassLog& log,
                      llvm::raw_ostream& diagnostics);

}  // namespace halogen
