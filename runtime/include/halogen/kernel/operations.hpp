// The operations of generated code that C++ has no operator for. Each takes any mix of scalars
// and vectors, and gives the same bits in every lane as for scalars.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "halogen/kernel/vector.hpp"

namespace halogen::rt {

template <class Condition, class A, class B>
HALOGEN_INLINE auto select(Condition condition, A a, B b) {
  constexpr int kCount = kLanes<Condition, A, B>;
  if constexpr (kIsVector<Condition> && kVectorBytes == 16 && sizeof(ElementOf<A>) == 8) {
    // `?:` would compare wide integers, which SSE2 cannot.
    using Bits = Mask<ElementOf<A>, kCount>;
    const Bits mask = mask_for<ElementOf<A>, kCount>(condition);
    return (Vector<ElementOf<A>, kCount>)(((Bits)broadcast<kCount>(a) & mask) |
                                          ((Bits)broadcast<kCount>(b) & ~mask));
  } else if constexpr (kIsVector<Condition>) {
    // Clang gives `scalar << vector` another kind of vector type, which `?:` does not mix.
    using V = Vector<ElementOf<decltype(broadcast<kCount>(a))>, kCount>;
    return mask_for<ElementOf<A>, kCount>(condition) ? (V)broadcast<kCount>(a)
                                                     : (V)broadcast<kCount>(b);
  } else {
    return condition ? broadcast<kCount>(a) : broadcast<kCount>(b);
  }
}

template <class A, class B>
HALOGEN_INLINE auto both(A a, B b) {
  if constexpr (kIsVector<A>) {
    return mask_for<ElementOf<A>, kLanes<A>>(a) & mask_for<ElementOf<A>, kLanes<A>>(b);
  } else if constexpr (kIsVector<B>) {
    return both(b, a);
  } else {
    return a && b;
  }
}

template <class A, class B>
HALOGEN_INLINE auto either(A a, B b) {
  return !both(!a, !b);
}

template <class T, class V>
HALOGEN_INLINE auto convert(V value) {
  if constexpr (kIsVector<V>) {
    auto result = __builtin_convertvector(value, Vector<T, kLanes<V>>);
#if defined(HALOGEN_X86) && !defined(__clang__)
    // g++ 12 cancels a vector's rounding to float against the widening that follows it.
    if constexpr (std::is_same_v<T, float>) asm("" : "+xm"(result));
#elif defined(HALOGEN_NEON) && !defined(__clang__)
    if constexpr (std::is_same_v<T, float>) asm("" : "+w"(result));
#endif
    return result;
  } else {
    return static_cast<T>(value);
  }
}

// Both arms of a condition are computed, so integer division must not trap.
template <class A, class B>
HALOGEN_INLINE auto quotient(A a, B b) {
  using T = ElementOf<A>;
  return each_lane(
      [](T x, T y) {
        return y == 0 || (y == -1 && x == std::numeric_limits<T>::min()) ? 0 : x / y;
      },
      a, b);
}

template <class A, class B>
HALOGEN_INLINE auto modulo(A a, B b) {
  using T = ElementOf<A>;
  return each_lane([](T x, T y) { return y == 0 || y == -1 ? 0 : x % y; }, a, b);
}

/// Applies `operation` to the bits of 64-bit integers as unsigned numbers, which cannot overflow.
template <class Operation, class A, class B>
HALOGEN_INLINE auto apply_unsigned(Operation operation, A a, B b) {
  constexpr int kCount = kLanes<A, B>;
  if constexpr (kCount == 1) {
    return static_cast<long>(
        operation(static_cast<unsigned long>(a), static_cast<unsigned long>(b)));
  } else {
    using Unsigned = Vector<unsigned long, kCount>;
    return (Vector<long, kCount>)operation((Unsigned)broadcast<kCount>(a),
                                           (Unsigned)broadcast<kCount>(b));
  }
}

template <class A, class B>
HALOGEN_INLINE auto wrapping_add(A a, B b) {
  return apply_unsigned([](auto x, auto y) HALOGEN_ALWAYS_INLINE { return x + y; }, a, b);
}

template <class A, class B>
HALOGEN_INLINE auto wrapping_subtract(A a, B b) {
  return apply_unsigned([](auto x, auto y) HALOGEN_ALWAYS_INLINE { return x - y; }, a, b);
}

template <class A, class B>
HALOGEN_INLINE auto wrapping_multiply(A a, B b) {
  return apply_unsigned([](auto x, auto y) HALOGEN_ALWAYS_INLINE { return x * y; }, a, b);
}

template <class V>
HALOGEN_INLINE V sqrt(V value) {
  return native_sqrt(value);
}

template <class A, class B, class C>
HALOGEN_INLINE auto fma(A a, B b, C c) {
  constexpr int kCount = kLanes<A, B, C>;
  return native_fma(broadcast<kCount>(a), broadcast<kCount>(b), broadcast<kCount>(c));
}

/// a * b + c, rounded once where the hardware can do that.
template <class A, class B, class C>
HALOGEN_INLINE auto multiply_add(A a, B b, C c) {
  if constexpr (kHasFma) {
    return rt::fma(a, b, c);
  } else {
    return a * b + c;
  }
}

template <class A, class B>
HALOGEN_INLINE auto copysign(A magnitude, B sign) {
  constexpr int kCount = kLanes<A, B>;
  if constexpr (kCount == 1) {
    return std::copysign(magnitude, sign);
  } else {
    using T = ElementOf<A>;
    using Bits = Mask<T, kCount>;
    const auto sign_bit = (Bits)broadcast<kCount>(-T{0});
    return (Vector<T, kCount>)(((Bits)broadcast<kCount>(magnitude) & ~sign_bit) |
                               ((Bits)broadcast<kCount>(sign) & sign_bit));
  }
}

template <class V>
HALOGEN_INLINE V fabs(V value) {
  return rt::copysign(value, ElementOf<V>{0});
}

template <class V>
HALOGEN_INLINE auto is_nan(V value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

// Of two zeros these return the second, as glibc does on x86.
template <class A, class B>
HALOGEN_INLINE auto fmax(A a, B b) {
  return select(is_nan(b), a, select(a > b, a, b));
}

template <class A, class B>
HALOGEN_INLINE auto fmin(A a, B b) {
  return select(is_nan(b), a, select(a < b, a, b));
}

}  // namespace halogen::rt
