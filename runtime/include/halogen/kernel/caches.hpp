// What the schedules need to know of the machine that they run on.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "halogen/kernel/caller.hpp"

namespace halogen::rt {

/// In bytes, as one core sees them.
struct Caches {
  long second;
  long last;
};

/// sysconf is no use here: it adds up all the third-level caches of a processor that has several.
inline const Caches& caches() {
  static const Caches kCaches = [] {
    const auto kibibytes = [](const char* level, long typical) {
      long size = 0;
      std::ifstream(std::string("/sys/devices/system/cpu/cpu0/cache/index") + level + "/size") >>
          size;
      return size > 0 ? size : typical;
    };
    Caches sizes{kibibytes("2", 512), kibibytes("3", 32 << 10)};
    if (const char* text = std::getenv("HALOGEN_CACHES")) {
      Caches given{};
      char rest = 0;
      if (std::sscanf(text, "%9ld,%9ld%c", &given.second, &given.last, &rest) == 2 &&
          given.second > 0 && given.last > 0) {
        sizes = given;
      } else {
        report_error("HALOGEN_CACHES must be two sizes in KiB, such as 1024,32768");
      }
    }
    return Caches{sizes.second << 10, sizes.last << 10};
  }();
  return kCaches;
}

}  // namespace halogen::rt
