// Explicit vectors. Only this file knows instruction sets; each operation has a portable form.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "halogen/box.hpp"

#if defined(__SSE2__) && !defined(__CUDACC__)
#define HALOGEN_X86 1
#include <immintrin.h>
#elif defined(__aarch64__) && !defined(__CUDACC__)
#define HALOGEN_NEON 1
#include <arm_neon.h>
#endif

#if defined(__OPTIMIZE__) || defined(__CUDACC__)
#define HALOGEN_ALWAYS_INLINE __attribute__((always_inline))
#else
// Without an optimiser, each inlined copy would be compiled in full.
#define HALOGEN_ALWAYS_INLINE
#endif
#define HALOGEN_NEVER_INLINE __attribute__((noinline))
#define HALOGEN_INLINE HALOGEN_HOST_DEVICE inline HALOGEN_ALWAYS_INLINE

namespace halogen::rt {

#if defined(__AVX512F__) && defined(__AVX512VL__) && defined(__AVX512DQ__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__CUDACC__)
constexpr bool kHasFma = true;
#else
constexpr bool kHasFma = false;
#endif

template <class T, int N>
struct VectorOf {
  // NOLINTBEGIN(modernize-use-using): g++ drops a dependent vector_size from an alias.
  typedef T Type __attribute__((vector_size(sizeof(T) * N)));
  typedef T Unaligned __attribute__((vector_size(sizeof(T) * N), aligned(1)));
  // NOLINTEND(modernize-use-using)
};

template <class T, int N>
using Vector = typename VectorOf<T, N>::Type;

template <class V>
constexpr bool kIsVector = !std::is_arithmetic_v<V>;

template <class V, bool = kIsVector<V>>
struct Shape {
  using Element = V;
  static constexpr int lanes = 1;
};

template <class V>
struct Shape<V, true> {
  using Element = std::decay_t<decltype(std::declval<V>()[0])>;
  static constexpr int lanes = sizeof(V) / sizeof(Element);
};

template <class V>
using ElementOf = typename Shape<V>::Element;

/// The lanes of the vectors among these types, or 1 if all are scalars.
template <class... Vs>
constexpr int kLanes = ((Shape<Vs>::lanes - 1) | ...) + 1;

template <std::size_t Bytes>
using Integer = std::conditional_t<Bytes == 8, std::int64_t,
                                   std::conditional_t<Bytes == 4, std::int32_t, std::int8_t>>;

/// What comparing vectors of T gives: all ones in each lane where the comparison holds.
template <class T, int N>
using Mask = Vector<Integer<sizeof(T)>, N>;

template <class T, int N, class V, std::size_t... Lane>
HALOGEN_INLINE Vector<T, N> repeat(V value, std::index_sequence<Lane...>) {
  return Vector<T, N>{(static_cast<void>(Lane), static_cast<T>(value))...};
}

/// Repeats a scalar in each lane, and leaves a vector as it is.
template <int N, class V>
HALOGEN_INLINE auto broadcast(V value) {
  if constexpr (kIsVector<V> || N == 1) {
    return value;
  } else if constexpr (std::is_same_v<V, bool>) {
    return repeat<std::int32_t, N>(-int{value}, std::make_index_sequence<N>());
  } else {
    return repeat<V, N>(value, std::make_index_sequence<N>());
  }
}

/// Gives a condition the width that selects among vectors of T.
template <class T, int N, class Condition>
HALOGEN_INLINE Mask<T, N> mask_for(Condition condition) {
  auto mask = __builtin_convertvector(broadcast<N>(condition), Mask<T, N>);
#if defined(HALOGEN_X86) && !defined(__SSE4_2__) && !defined(__clang__)
  // g++ 12 merges wide conditions into forms that SSE2 lacks, and then crashes.
  if constexpr (sizeof mask == 16 && sizeof(T) == 8) asm("" : "+x"(mask));
#endif
  return mask;
}

template <class T, std::size_t... Lane>
HALOGEN_INLINE auto lane_numbers(std::index_sequence<Lane...>) {
  return Vector<T, sizeof...(Lane)>{static_cast<T>(Lane)...};
}

/// 0, 1, 2, ...
template <class T, int N>
HALOGEN_INLINE Vector<T, N> lane_numbers() {
  return lane_numbers<T>(std::make_index_sequence<N>());
}

template <class V>
HALOGEN_INLINE auto lane(V value, int number) {
  if constexpr (kIsVector<V>) {
    return value[number];
  } else {
    return value;
  }
}

/// Applies a scalar function to scalars, or to each lane of vectors.
template <class Function, class First, class... Rest>
HALOGEN_INLINE auto each_lane(Function function, First first, Rest... rest) {
  constexpr int kCount = kLanes<First, Rest...>;
  if constexpr (kCount == 1) {
    return function(first, rest...);
  } else {
    Vector<ElementOf<First>, kCount> result{};
    for (int n = 0; n < kCount; ++n) result[n] = function(lane(first, n), lane(rest, n)...);
    return result;
  }
}

template <class T, int N>
HALOGEN_INLINE Vector<T, N> load_vector(const T* address) {
  return *reinterpret_cast<const typename VectorOf<T, N>::Unaligned*>(address);
}

/// For a load with several uses. g++ would repeat it in each, which is dear if it is not aligned.
template <class V>
HALOGEN_INLINE V once(V value) {
#if defined(HALOGEN_X86) && !defined(__clang__)
  if constexpr (kIsVector<V> && sizeof(V) >= 16) asm("" : "+v"(value));
#endif
  return value;
}

template <class T, class V>
HALOGEN_INLINE void store_vector(T* address, V value) {
  *reinterpret_cast<typename VectorOf<T, kLanes<V>>::Unaligned*>(address) = value;
}

/// The portable forms. The specialisations below replace them where the hardware has better.
template <class T, int N, class = void>
struct Instructions {
  using V = Vector<T, N>;

  /// Touches the first `count` elements only. The other lanes are zero.
  static HALOGEN_INLINE V load_first(const T* address, int count) {
    V result{};
    for (int n = 0; n < count; ++n) result[n] = address[n];
    return result;
  }
  static HALOGEN_INLINE V load_where(const T* address, Mask<T, N> mask) {
    V result{};
    for (int n = 0; n < N; ++n) {
      if (mask[n] != 0) result[n] = address[n];
    }
    return result;
  }
  static HALOGEN_INLINE void store_first(T* address, int count, V value) {
    for (int n = 0; n < count; ++n) address[n] = value[n];
  }
  static HALOGEN_INLINE void store_where(T* address, Mask<T, N> mask, V value) {
    for (int n = 0; n < N; ++n) {
      if (mask[n] != 0) address[n] = value[n];
    }
  }
};

template <class V>
HALOGEN_INLINE V native_sqrt(V value) {
  return each_lane([](auto x) { return std::sqrt(x); }, value);
}

template <class V>
HALOGEN_INLINE V native_fma(V a, V b, V c) {
  return each_lane([](auto x, auto y, auto z) { return std::fma(x, y, z); }, a, b, c);
}

/// Stores an aligned vector without fetching its cache line first.
template <class T, class V>
HALOGEN_INLINE void stream_vector(T* address, V value) {
  store_vector(address, value);
}

#ifdef HALOGEN_X86

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
#define HALOGEN_X86_BASICS(T, N, prefix, suffix)                      \
  HALOGEN_INLINE Vector<T, N> native_sqrt(Vector<T, N> value) {       \
    return prefix##_sqrt_##suffix(value);                             \
  }                                                                   \
  HALOGEN_INLINE void stream_vector(T* address, Vector<T, N> value) { \
    prefix##_stream_##suffix(address, value);                         \
  }

#define HALOGEN_X86_FMA(T, N, prefix, suffix)                                              \
  HALOGEN_INLINE Vector<T, N> native_fma(Vector<T, N> a, Vector<T, N> b, Vector<T, N> c) { \
    return prefix##_fmadd_##suffix(a, b, c);                                               \
  }

// Integers move through the floating-point instruction of their size.
#define HALOGEN_AVX512_MASKS(Real, N, prefix, suffix, Bits, to_bits)                             \
  template <class T>                                                                             \
  struct Instructions<T, N, std::enable_if_t<sizeof(T) == sizeof(Real)>> {                       \
    using V = Vector<T, N>;                                                                      \
    static HALOGEN_INLINE Bits first(int count) { return static_cast<Bits>((1U << count) - 1); } \
    static HALOGEN_INLINE V load_first(const T* address, int count) {                            \
      return (V)prefix##_maskz_loadu_##suffix(first(count), address);                            \
    }                                                                                            \
    static HALOGEN_INLINE V load_where(const T* address, Mask<T, N> mask) {                      \
      return (V)prefix##_maskz_loadu_##suffix(to_bits((Vector<long long, sizeof(V) / 8>)mask),   \
                                              address);                                          \
    }                                                                                            \
    static HALOGEN_INLINE void store_first(T* address, int count, V value) {                     \
      prefix##_mask_storeu_##suffix(address, first(count), (Vector<Real, N>)value);              \
    }                                                                                            \
    static HALOGEN_INLINE void store_where(T* address, Mask<T, N> mask, V value) {               \
      const auto bits = to_bits((Vector<long long, sizeof(V) / 8>)mask);                         \
      prefix##_mask_storeu_##suffix(address, bits, (Vector<Real, N>)value);                      \
    }                                                                                            \
  };

#define HALOGEN_AVX2_MASKS(Real, N, prefix, suffix)                                             \
  template <class T>                                                                            \
  struct Instructions<T, N, std::enable_if_t<sizeof(T) == sizeof(Real)>> {                      \
    using V = Vector<T, N>;                                                                     \
    using Bits = Vector<long long, sizeof(V) / 8>;                                              \
    static HALOGEN_INLINE Mask<T, N> first(int count) {                                         \
      return lane_numbers<Integer<sizeof(T)>, N>() < count;                                     \
    }                                                                                           \
    static HALOGEN_INLINE V load_first(const T* address, int count) {                           \
      return load_where(address, first(count));                                                 \
    }                                                                                           \
    static HALOGEN_INLINE V load_where(const T* address, Mask<T, N> mask) {                     \
      return (V)prefix##_maskload_##suffix(reinterpret_cast<const Real*>(address), (Bits)mask); \
    }                                                                                           \
    static HALOGEN_INLINE void store_first(T* address, int count, V value) {                    \
      store_where(address, first(count), value);                                                \
    }                                                                                           \
    static HALOGEN_INLINE void store_where(T* address, Mask<T, N> mask, V value) {              \
      prefix##_maskstore_##suffix(reinterpret_cast<Real*>(address), (Bits)mask,                 \
                                  (Vector<Real, N>)value);                                      \
    }                                                                                           \
  };
// NOLINTEND(bugprone-macro-parentheses)

HALOGEN_X86_BASICS(double, 2, _mm, pd)
HALOGEN_X86_BASICS(float, 4, _mm, ps)
#ifdef __FMA__
HALOGEN_X86_FMA(double, 2, _mm, pd)
HALOGEN_X86_FMA(float, 4, _mm, ps)
HALOGEN_X86_FMA(double, 4, _mm256, pd)
HALOGEN_X86_FMA(float, 8, _mm256, ps)
#endif
#ifdef __AVX2__
HALOGEN_X86_BASICS(double, 4, _mm256, pd)
HALOGEN_X86_BASICS(float, 8, _mm256, ps)
#endif

#if defined(__AVX512F__) && defined(__AVX512VL__) && defined(__AVX512DQ__)
HALOGEN_X86_BASICS(double, 8, _mm512, pd)
HALOGEN_X86_BASICS(float, 16, _mm512, ps)
HALOGEN_X86_FMA(double, 8, _mm512, pd)
HALOGEN_X86_FMA(float, 16, _mm512, ps)
HALOGEN_AVX512_MASKS(double, 8, _mm512, pd, __mmask8, _mm512_movepi64_mask)
HALOGEN_AVX512_MASKS(float, 16, _mm512, ps, __mmask16, _mm512_movepi32_mask)
HALOGEN_AVX512_MASKS(float, 8, _mm256, ps, __mmask8, _mm256_movepi32_mask)
#elif defined(__AVX2__)
HALOGEN_AVX2_MASKS(double, 4, _mm256, pd)
HALOGEN_AVX2_MASKS(float, 8, _mm256, ps)
HALOGEN_AVX2_MASKS(float, 4, _mm, ps)
#endif

#endif  // HALOGEN_X86

#ifdef HALOGEN_NEON

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
#define HALOGEN_NEON_BASICS(T, N, suffix)                                                      \
  HALOGEN_INLINE Vector<T, N> native_sqrt(Vector<T, N> value) { return vsqrt##suffix(value); } \
  HALOGEN_INLINE Vector<T, N> native_fma(Vector<T, N> a, Vector<T, N> b, Vector<T, N> c) {     \
    return vfma##suffix(c, a, b);                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

HALOGEN_NEON_BASICS(double, 2, q_f64)
HALOGEN_NEON_BASICS(float, 4, q_f32)
HALOGEN_NEON_BASICS(float, 2, _f32)

#endif  // HALOGEN_NEON

template <class Condition>
HALOGEN_INLINE bool any_lane(Condition condition) {
  if constexpr (!kIsVector<Condition>) {
    return condition;
#ifdef HALOGEN_X86
  } else if constexpr (sizeof condition == 16) {
    return _mm_movemask_epi8((__m128i)condition) != 0;
#endif
#if defined(HALOGEN_X86) && defined(__AVX2__)
  } else if constexpr (sizeof condition == 32) {
    return _mm256_movemask_epi8((__m256i)condition) != 0;
#endif
  } else {
    const auto bytes = __builtin_convertvector(condition, Vector<std::int8_t, kLanes<Condition>>);
    const decltype(bytes) none{};
    return __builtin_memcmp(&bytes, &none, sizeof bytes) != 0;
  }
}

/// Makes this thread's streamed stores visible to the others.
inline void finish_streaming() {
#ifdef HALOGEN_X86
  _mm_sfence();
#endif
}

}  // namespace halogen::rt
