#include "validate/energy.hpp"

#include <gmock/gmock.h>

#include "tests/support/sandbox.hpp"
#include "validate/timing.hpp"

namespace halogen::test {
namespace {

class Energy : public Sandbox {
 protected:
  void set_zone(const std::string& zone, const std::string& name, long microjoules) const {
    write(zone + "/name", name + '\n');
    write(zone + "/max_energy_range_uj", "10000000\n");
    write(zone + "/energy_uj", std::to_string(microjoules) + '\n');
  }
};

TEST_F(Energy, RaplAddsPackagesAndMemoryOnceAndSurvivesAWrap) {
  const auto set_zones = [&](long first, long others) {
    set_zone("intel-rapl:0", "package-0", first);
    set_zone("intel-rapl:0:0", "core", others);
    set_zone("intel-rapl:0:1", "dram", others);
    set_zone("intel-rapl:1", "package-1", others);
    set_zone("intel-rapl:2", "psys", others);
    set_zone("intel-rapl-mmio:0", "package-0", others);
  };
  set_zones(9'000'000, 0);
  const validate::EnergyMeter meter = validate::open_rapl(path(""));
  set_zones(500'000, 2'000'000);
  EXPECT_DOUBLE_EQ(meter(), 1.5 + 2 + 2);
  EXPECT_EQ(meter(), 0);
}

TEST_F(Energy, RaplIsMissingUnlessEveryZoneCanBeRead) {
  EXPECT_FALSE(validate::open_rapl(path("none")));
  set_zone("intel-rapl:0", "package-0", 1);
  set_zone("intel-rapl:1", "package-1", 1);
  fs::remove(path("intel-rapl:1/energy_uj"));
  EXPECT_FALSE(validate::open_rapl(path("")));
}

TEST_F(Energy, NvmlReadsTheDeviceAtItsAddress) {
  const fs::path mock = write("nvml.c", R"(
    #include <string.h>
    static unsigned long long total;
    int nvmlInit_v2(void) { return 0; }
    int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** device) {
      *device = &total;
      return strcmp(address, "0000:3B:00.0") == 0 ? 0 : 6;
    }
    int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules) {
      *millijoules = *(unsigned long long*)device += 2500;
      return 0;
    })");
  succeed(run({"cc", "-shared", "-fPIC", mock, "-o", path("nvml.so")}));
  EXPECT_DOUBLE_EQ(validate::open_nvml("0000:3B:00.0", path("nvml.so"))(), 2.5);
  EXPECT_FALSE(validate::open_nvml("0000:01:00.0", path("nvml.so")));
  EXPECT_FALSE(validate::open_nvml("0000:3B:00.0", path("none.so")));
}

TEST_F(Energy, IsThatOfOneMeasuredCall) {
  double used = 0;
  const validate::Method method{3,     5, [&] { used += 100; },
                                [] {}, 0, [&] { return std::exchange(used, 0); }};
  EXPECT_EQ(validate::time_interleaved({[&] { used += 2; }}, method)[0].median, 2);
}

}  // namespace
}  // namespace halogen::test
