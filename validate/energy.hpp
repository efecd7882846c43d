// The energy counters of processors and GPUs, which often need privileges or are not there at all.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace halogen::validate {

/// Returns the joules that were used since its last call. Null where there is nothing to read.
using EnergyMeter = std::function<double()>;

/// For all processor packages and their memory, whatever runs on them.
EnergyMeter open_rapl(const std::filesystem::path& zones = "/sys/class/powercap");

/// For the GPU at this PCI address.
EnergyMeter open_nvml(const std::string& address, const std::string& library = "libnvidia-ml.so.1");

}  // namespace halogen::validate
