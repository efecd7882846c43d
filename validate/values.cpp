#include "validate/values.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include "halogen/kernel/boxes.hpp"
#include "support/error.hpp"

namespace halogen::validate {
namespace {

template <class T>
std::optional<T> number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const auto [end, status] = std::from_chars(text.begin(), text.end(), value);
  return status == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// One step of SplitMix64.
std::uint64_t mix(std::uint64_t state, std::int64_t value) {
  state += 0x9e3779b97f4a7c15 * static_cast<std::uint64_t>(value * 2 + 1);
  state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
  state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
  return state ^ (state >> 31);
}

template <class T>
T draw(std::uint64_t random, std::optional<Interval> interval) {
  const double unit = static_cast<double>(random >> 11) * 0x1p-53;
  const double sign = random % 2 == 0 ? 1 : -1;
  if constexpr (std::is_floating_point_v<T>) {
    if (!interval) return static_cast<T>(sign * (0.5 + unit));
    return static_cast<T>(
        interval->lo == interval->hi ? interval->lo : std::lerp(interval->lo, interval->hi, unit));
  } else {
    if (interval)
      return static_cast<T>(std::floor(std::lerp(interval->lo, interval->hi + 1, unit)));
    return std::is_same_v<T, bool> ? static_cast<T>(sign > 0)
                                   : static_cast<T>(sign * std::floor(1 + 4 * unit));
  }
}

template <class T>
T poison() {
  if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(0x7ff8'dead'5eed'beefULL);
  } else if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(0x7fde'ad5eU);
  } else {
    return static_cast<T>(0x5ead'beef);
  }
}

}  // namespace

Interval parse_interval(const Argument& argument, const std::string& text) {
  const std::size_t colon = text.find(':');
  const auto lo = number<double>(std::string_view(text).substr(0, colon));
  const auto hi =
      colon == std::string::npos ? lo : number<double>(std::string_view(text).substr(colon + 1));
  if (!lo || !hi || *hi < *lo)
    throw Error("--set {}={} is neither a number nor a range such as 0.5:2", argument.name, text);
  return {*lo, *hi};
}

long parse_integer(const Argument& argument, const std::string& text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  const std::optional<long> value = number<long>(text);
  if (!value || (argument.type == Type::kInt32 && !std::in_range<int>(*value))) {
    throw Error("--set {}={} is not a value of type {}", argument.name, text,
                info(argument.type).cpp);
  }
  return *value;
}

void fill_seeded(const Grid& grid, std::uint64_t seed, const std::string& name,
                 std::optional<Interval> interval) {
  for (const char c : name) seed = mix(seed, c);
  with_type(grid.type(), [&]<class T>(T) {
    for_each(grid.box(), [&, field = grid.view<T>()](int i, int j, int k) {
      field(i, j, k) = draw<T>(mix(mix(mix(seed, k), j), i), interval);
    });
  });
}

void perturb(const View& view, const Box& box, std::uint64_t seed, const std::string& name,
             double size) {
  for (const char c : name) seed = mix(seed, c);
  if (size == 0) size = view.type == Type::kFloat ? 5e-6 : 1e-14;
  with_type(view.type, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      for_each(
          rt::intersection(box, view.layout.box), [&, field = view.as<T>()](int i, int j, int k) {
            const auto share = draw<double>(mix(mix(mix(~seed, k), j), i), Interval{-size, size});
            if (std::isfinite(field(i, j, k)))
              field(i, j, k) += static_cast<T>(field(i, j, k) * share);
          });
    }
  });
}

void fill_poison(const Grid& grid) {
  with_type(grid.type(), [&]<class T>(T) {
    for_each(grid.box(),
             [field = grid.view<T>()](int i, int j, int k) { field(i, j, k) = poison<T>(); });
  });
}

}  // namespace halogen::validate
