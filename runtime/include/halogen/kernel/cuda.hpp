// What a generated CUDA kernel file includes.
#pragma once

#ifdef __FAST_MATH__
#error "fast-math options change Halogen's results: compile this file with `halogen flags`"
#endif

#include "halogen/cuda/call.hpp"
#include "halogen/cuda/device_memory.hpp"
#include "halogen/cuda/thread.hpp"
#include "halogen/cuda/view.hpp"
#include "halogen/kernel/padding.hpp"
#include "halogen/kernel/site.hpp"
