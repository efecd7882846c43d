// Sums whose bits depend on neither the ranks nor the threads.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "halogen/domain.hpp"
#include "halogen/threads.hpp"

namespace halogen {

/// The sum, least and greatest of some numbers, in any order. The sum is held exactly, as a
/// fixed-point number that spans the range of double, and is rounded once.
class Totals {
 public:
  void add(double value) {
    if (!std::isfinite(value)) return note(value);
    least_ = std::min(least_, value);
    greatest_ = std::max(greatest_, value);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    const auto exponent = static_cast<unsigned>(bits >> 52 & 0x7ff);
    const std::uint64_t mantissa = (bits & (kOne - 1)) | (exponent > 0 ? kOne : 0);
    const unsigned position = std::max(exponent, 1U) - 1;
    const unsigned shift = position % kDigitBits;
    const std::int64_t sign = bits >> 63 != 0 ? -1 : 1;
    std::int64_t* digit = &digits_[position / kDigitBits];
    digit[0] += sign * static_cast<std::int64_t>(mantissa << shift & kDigitMask);
    digit[1] += sign * static_cast<std::int64_t>(mantissa >> (kDigitBits - shift));
    if (++uncarried_ == kMostUncarried) carry();
  }

  void add(Totals other) {
    carry();
    other.carry();
    for (std::size_t n = 0; n < digits_.size(); ++n) digits_[n] += other.digits_[n];
    least_ = std::min(least_, other.least_);
    greatest_ = std::max(greatest_, other.greatest_);
    has_nan_ |= other.has_nan_;
  }

  /// The double nearest to the exact sum.
  double sum() const {
    if (has_nan_) return std::numeric_limits<double>::quiet_NaN();
    if (least_ == -kInfinity || greatest_ == kInfinity) return least_ + greatest_;
    Totals size = *this;
    size.carry();
    const bool is_negative = size.digits_.back() < 0;
    for (std::int64_t& digit : size.digits_) digit = is_negative ? -digit : digit;
    size.carry();
    return is_negative ? -size.rounded() : size.rounded();
  }
  /// These are NaN if any number is, and a zero is always +0.
  double min() const { return has_nan_ ? sum() : least_ + 0.0; }
  double max() const { return has_nan_ ? sum() : greatest_ + 0.0; }

 private:
  static constexpr unsigned kDigitBits = 32;
  static constexpr std::uint64_t kDigitMask = (std::uint64_t{1} << kDigitBits) - 1;
  static constexpr std::uint64_t kOne = std::uint64_t{1} << 52;
  /// A number adds less than 2^52 to a digit.
  static constexpr int kMostUncarried = 1 << 10;
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  void note(double special) {
    has_nan_ |= std::isnan(special);
    least_ = std::min(least_, special);
    greatest_ = std::max(greatest_, special);
  }

  /// Leaves the sign in the last digit.
  void carry() {
    for (std::size_t n = 0; n + 1 < digits_.size(); ++n) {
      digits_[n + 1] += digits_[n] >> kDigitBits;
      digits_[n] &= static_cast<std::int64_t>(kDigitMask);
    }
    uncarried_ = 0;
  }

  double rounded() const {
    auto digit = digits_.end();
    __extension__ unsigned __int128 top = 0;
    while (digit != digits_.begin() && top >> 64 == 0)
      top = top << kDigitBits | static_cast<std::uint64_t>(*--digit);
    // What lies further down can only break a tie.
    if (std::any_of(digits_.begin(), digit, [](std::int64_t rest) { return rest != 0; })) top |= 1;
    return std::ldexp(static_cast<double>(top),
                      static_cast<int>((digit - digits_.begin()) * kDigitBits) - 1074);
  }

  std::array<std::int64_t, 68> digits_{};  ///< The first counts units of 2^-1074.
  double least_ = kInfinity;
  double greatest_ = -kInfinity;
  int uncarried_ = 0;
  bool has_nan_ = false;
};

/// Of `value(i, j, k)` over the whole domain. Each rank calls it, and evaluates its own block in
/// parallel, so `value` is a Field in host memory or a function that threads can share.
template <class Value>
Totals totals(const Domain& domain, const Value& value) {
  rt::Partition* partition = rt::partition_at(domain.partition);
  const Box box = partition != nullptr ? partition->block(partition->seat) : domain.whole;
  Totals all;
  const auto add_share = [&](int /*thread_number*/, int /*thread_count*/) {
    Totals own;
#ifdef _OPENMP
#pragma omp for collapse(2) nowait
#endif
    for (int k = box.k.lo; k < box.k.hi; ++k) {
      for (int j = box.j.lo; j < box.j.hi; ++j) {
        for (const int i : box.i) own.add(static_cast<double>(value(i, j, k)));
      }
    }
#ifdef _OPENMP
#pragma omp critical(halogen_totals)
#endif
    all.add(own);
  };
#ifdef _OPENMP
  detail::run_in_team(add_share);
#else
  add_share(0, 1);
#endif
  if (partition != nullptr) partition->combine(all);
  return all;
}

}  // namespace halogen
