// What the programs in this directory share. Each prints its results bit for bit.
#pragma once

#include <sys/mman.h>

#include <cstdio>
#include <vector>

/// Values from 1 to 2, with full mantissas.
inline std::vector<double> make_values(int count) {
  static int next = 0;
  std::vector<double> values(count);
  for (double& value : values) value = 1 + (next++ * 37 % 101) / 101.0;
  return values;
}

/// A copy that has an inaccessible page just before or just after it.
template <class T>
T* copy_to_guarded_memory(const std::vector<T>& values, bool ends_at_guard) {
  constexpr long kRegionBytes = 1 << 20;
  char* region = static_cast<char*>(mmap(nullptr, 3 * kRegionBytes, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
                 kRegionBytes;
  mprotect(region, kRegionBytes, PROT_READ | PROT_WRITE);
  T* first = ends_at_guard ? reinterpret_cast<T*>(region + kRegionBytes) - values.size()
                           : reinterpret_cast<T*>(region);
  for (std::size_t n = 0; n < values.size(); ++n) first[n] = values[n];
  return first;
}

/// An address that cannot be read.
template <class T>
T* make_dangling_pointer() {
  return reinterpret_cast<T*>(copy_to_guarded_memory(std::vector<char>(), true));
}

template <class Values>
void print_values(const char* title, const Values& values) {
  std::printf("%s:", title);
  for (const auto value : values) std::printf(" %a", static_cast<double>(value));
  std::printf("\n");
  std::fflush(stdout);
}
