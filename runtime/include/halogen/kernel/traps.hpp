// A kernel computes values that the source does not: both arms of a condition, and the lanes past
// the end of a row. So it runs with floating-point traps masked. If one would have fired, the
// source then runs as written, and traps exactly where it always did.
#pragma once

#include <algorithm>
#include <cfenv>
#include <limits>

#include "halogen/kernel/checks.hpp"

namespace halogen::rt {

#ifdef __x86_64__
inline unsigned get_sse_control() {
  unsigned control = 0;
  asm volatile("stmxcsr %0" : "=m"(control));
  return control;
}
#endif

/// As a set of FE_INVALID and its like.
inline int get_enabled_traps() {
#ifdef __x86_64__
  // fegetexcept reads only the x87 unit's control word.
  return static_cast<int>(~get_sse_control() >> 7 & 0x3f);
#else
  return std::max(fegetexcept(), 0);
#endif
}

/// Whether this thread takes subnormal operands or results as zero.
inline bool flushes_subnormals() {
#ifdef __x86_64__
  return (get_sse_control() & 0x8040) != 0;
#else
  const volatile double smallest = std::numeric_limits<double>::denorm_min();
  return smallest == 0;
#endif
}

/// For the time of one call.
class MaskedTraps {
 public:
  MaskedTraps() {
    if (enabled_ != 0) std::feholdexcept(&callers_);
  }
  ~MaskedTraps() {
    if (enabled_ != 0) std::fesetenv(&callers_);
  }
  MaskedTraps(const MaskedTraps&) = delete;
  MaskedTraps& operator=(const MaskedTraps&) = delete;

  /// False also where the source cannot take the call over: in a validator, and on several ranks.
  bool are_enabled() const { return enabled_ != 0 && monitor == nullptr && ranks == nullptr; }
  bool have_fired() const { return are_enabled() && std::fetestexcept(enabled_) != 0; }

 private:
  int enabled_ = get_enabled_traps();
  std::fenv_t callers_{};
};

}  // namespace halogen::rt
