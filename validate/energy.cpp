#include "validate/energy.hpp"

#include <dlfcn.h>

#include <fstream>
#include <optional>
#include <utility>
#include <vector>

namespace halogen::validate {
namespace {

namespace fs = std::filesystem;

template <class T>
std::optional<T> read(const fs::path& file) {
  T value;
  return std::ifstream(file) >> value ? std::optional(value) : std::nullopt;
}

}  // namespace

EnergyMeter open_rapl(const fs::path& zones) {
  struct Counter {
    fs::path file;
    long range;  ///< It starts again after this many microjoules.
    long last;
  };
  std::vector<Counter> counters;
  std::error_code missing;
  for (const fs::path& zone : fs::directory_iterator(zones, missing)) {
    // AMD's have Intel's name too. The other zones are parts of these, or count them again.
    const std::string name = read<std::string>(zone / "name").value_or("");
    if (!zone.filename().string().starts_with("intel-rapl:") ||
        !(name.starts_with("package") || name == "dram"))
      continue;
    const auto range = read<long>(zone / "max_energy_range_uj");
    const auto now = read<long>(zone / "energy_uj");
    if (!range || !now) return nullptr;
    counters.push_back({zone / "energy_uj", *range, *now});
  }
  if (counters.empty()) return nullptr;
  return [counters]() mutable {
    long used = 0;
    for (auto& [file, range, last] : counters) {
      const long before = std::exchange(last, read<long>(file).value_or(last));
      used += last - before + (last < before ? range : 0);
    }
    return static_cast<double>(used) * 1e-6;
  };
}

EnergyMeter open_nvml(const std::string& address, const std::string& library) {
  void* nvml = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (nvml == nullptr) return nullptr;
  const auto start = reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlInit_v2"));
  const auto find = reinterpret_cast<int (*)(const char*, void**)>(
      dlsym(nvml, "nvmlDeviceGetHandleByPciBusId_v2"));
  const auto count = reinterpret_cast<int (*)(void*, unsigned long long*)>(
      dlsym(nvml, "nvmlDeviceGetTotalEnergyConsumption"));
  void* device = nullptr;
  unsigned long long millijoules = 0;
  if (start == nullptr || find == nullptr || count == nullptr || start() != 0 ||
      find(address.c_str(), &device) != 0 || count(device, &millijoules) != 0)
    return nullptr;
  return [=]() mutable {
    const unsigned long long before = millijoules;
    count(device, &millijoules);
    return static_cast<double>(millijoules - before) * 1e-3;
  };
}

}  // namespace halogen::validate
