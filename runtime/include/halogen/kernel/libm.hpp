// Calls into libm. Each takes a condition first, and need only be right where that holds.
#pragma once

#include <cmath>

#include "halogen/kernel/operations.hpp"

namespace halogen::rt {

/// Hides a value from the optimiser, whose folded libm calls differ from the library's.
template <class T>
HALOGEN_INLINE T opaque(T value) {
#ifndef __CUDA_ARCH__
  asm("" : "+m"(value));
#endif
  return value;
}

/// Out of line for vectors, since each of its calls would otherwise save every register.
template <class Function, class Condition, class... Arguments>
HALOGEN_NEVER_INLINE auto call_lanes(Function function, Condition wanted, Arguments... arguments) {
  constexpr int kCount = kLanes<Condition, Arguments...>;
  Vector<std::common_type_t<ElementOf<Arguments>...>, kCount> result{};
  for (int n = 0; n < kCount; ++n) {
    if (lane(wanted, n)) result[n] = function(lane(arguments, n)...);
  }
  return result;
}

template <class Function, class Condition, class... Arguments>
HALOGEN_INLINE auto call_where(Function function, Condition wanted, Arguments... arguments) {
  using T = std::common_type_t<ElementOf<Arguments>...>;
  if constexpr (kLanes<Condition, Arguments...> == 1) {
    return wanted ? function(arguments...) : T{};
  } else {
    return any_lane(wanted) ? call_lanes(function, wanted, arguments...)
                            : Vector<T, kLanes<Condition, Arguments...>>{};
  }
}

#define HALOGEN_LIBM_NATIVE(name, arity)
#define HALOGEN_LIBM(name, arity)                                                               \
  template <class Condition, class... Arguments>                                                \
  HALOGEN_INLINE auto name(Condition wanted, Arguments... arguments) {                          \
    return call_where([](auto... x) { return std::name(opaque(x)...); }, wanted, arguments...); \
  }
#include "halogen/kernel/libm.def"

/// What `fast` programs call. Where glibc has a vector form, scalars go through it too, so that the
/// bits do not depend on which points share a vector.
namespace fast {

#if defined(HALOGEN_X86) && defined(__GLIBC__)

/// Fills the lanes that are not wanted with a number that takes no slow path.
template <class T, class Function, class Condition, class... Arguments>
HALOGEN_INLINE auto call_whole(Function function, Condition wanted, Arguments... arguments) {
  constexpr int kCount = kLanes<Condition, Arguments...>;
  constexpr int kWhole = kVectorBytes / sizeof(T);
  const auto whole = [&](auto argument) HALOGEN_ALWAYS_INLINE {
    const auto safe = select(wanted, argument, T{1});
    if constexpr (kCount == 1 || kCount == kWhole) {
      return broadcast<kWhole>(safe);
    } else {
      Vector<T, kWhole> padded = broadcast<kWhole>(T{1});
      __builtin_memcpy(&padded, &safe, sizeof safe);
      return padded;
    }
  };
  std::conditional_t<kCount == 1, T, Vector<T, kCount == 1 ? 2 : kCount>> result{};
  if (any_lane(wanted)) {
    const Vector<T, kWhole> all = function(whole(broadcast<kCount>(arguments))...);
    __builtin_memcpy(&result, &all, sizeof result);
  }
  return result;
}

// The names follow the x86-64 vector function ABI.
#if defined(__AVX512F__) && defined(__AVX512VL__) && defined(__AVX512DQ__)
#define HALOGEN_MVEC_DOUBLE "_ZGVeN8"
#define HALOGEN_MVEC_FLOAT "_ZGVeN16"
#elif defined(__AVX2__)
#define HALOGEN_MVEC_DOUBLE "_ZGVdN4"
#define HALOGEN_MVEC_FLOAT "_ZGVdN8"
#else
#define HALOGEN_MVEC_DOUBLE "_ZGVbN2"
#define HALOGEN_MVEC_FLOAT "_ZGVbN4"
#endif
using Doubles = Vector<double, kVectorBytes / 8>;
using Floats = Vector<float, kVectorBytes / 4>;

#define HALOGEN_MVEC_FUNCTION(name)                                                               \
  template <class Condition, class... Arguments>                                                  \
  HALOGEN_INLINE auto name(Condition wanted, Arguments... arguments) {                            \
    return call_whole<std::common_type_t<ElementOf<Arguments>...>>(                               \
        [](auto... x) HALOGEN_ALWAYS_INLINE { return mvec_##name(x...); }, wanted, arguments...); \
  }
#define HALOGEN_MVEC(name)                                           \
  Doubles mvec_##name(Doubles) asm(HALOGEN_MVEC_DOUBLE "v_" #name);  \
  Floats mvec_##name(Floats) asm(HALOGEN_MVEC_FLOAT "v_" #name "f"); \
  HALOGEN_MVEC_FUNCTION(name)

#pragma GCC visibility push(default)
HALOGEN_MVEC(cos)
HALOGEN_MVEC(exp)
HALOGEN_MVEC(log)
HALOGEN_MVEC(sin)
Doubles mvec_pow(Doubles, Doubles) asm(HALOGEN_MVEC_DOUBLE "vv_pow");
Floats mvec_pow(Floats, Floats) asm(HALOGEN_MVEC_FLOAT "vv_powf");
HALOGEN_MVEC_FUNCTION(pow)
#pragma GCC visibility pop

#endif

// Qualified lookup comes here for the functions that have no vector form.
using namespace rt;

}  // namespace fast
}  // namespace halogen::rt
