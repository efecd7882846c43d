// What a profile holds, and its text. The recorder and the generator share it.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <type_traits>
#include <utility>

namespace halogen::rt {

constexpr const char* kProfileFormat = "halogen-profile";
constexpr int kProfileVersion = 1;

/// The least and the most of some numbers. It starts empty.
struct Interval {
  static constexpr double kLargest = std::numeric_limits<double>::max();

  double least = kLargest;
  double most = -kLargest;

  bool empty() const { return least > most; }
  void join(const Interval& other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
  }
};

/// JSON has neither infinity nor NaN, which could be anything.
template <class T>
Interval only(T number) {
  if constexpr (std::is_integral_v<T>)
    return {static_cast<double>(number), static_cast<double>(number)};
  const double value =
      std::clamp(static_cast<double>(number), -Interval::kLargest, Interval::kLargest);
  return value <= Interval::kLargest ? Interval{value, value}
                                     : Interval{-Interval::kLargest, Interval::kLargest};
}

/// For a condition: the points that reach it, and those where it holds. Then the vectors that reach
/// it, and those with a lane where it holds, and with one where it fails.
enum Count : std::uint8_t { kPoints, kHold, kVectors, kSomeHold, kSomeFail };
constexpr std::array<const char*, 5> kCountNames = {"points", "hold", "vectors", "some_hold",
                                                    "some_fail"};
using Counts = std::array<std::uint64_t, kCountNames.size()>;

/// Of one function.
struct Observations {
  std::uint64_t calls = 0;
  std::uint64_t aliased_calls = 0;
  std::set<std::pair<std::string, std::string>> aliases;
  std::map<std::string, Interval> values;
  std::map<std::string, Counts> counts;

  void join(const Observations& other) {
    calls += other.calls;
    aliased_calls += other.aliased_calls;
    aliases.insert(other.aliases.begin(), other.aliases.end());
    for (const auto& [name, range] : other.values) values[name].join(range);
    for (const auto& [name, more] : other.counts) {
      Counts& sum = counts[name];
      for (std::size_t n = 0; n < sum.size(); ++n) sum[n] += more[n];
    }
  }
};

/// By file and function.
using Profile = std::map<std::pair<std::string, std::string>, Observations>;

namespace detail {

inline std::string json_of(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) {
    std::array<char, 8> code{c};
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ')
      std::snprintf(code.data(), code.size(), "\\u%04x", static_cast<unsigned char>(c));
    quoted += code.data();
  }
  return quoted + '"';
}

/// Not printf, whose decimal point follows the locale.
inline std::string json_of(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

template <class Items, class Format>
std::string listed(const Items& items, const char* gap, const Format& format) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ",") + (gap + format(item));
  return text;
}

inline std::string json_of(const Observations& seen) {
  const auto pair = [](const auto& first, const auto& second) {
    return '[' + json_of(first) + ", " + json_of(second) + ']';
  };
  const auto alias = [&](const auto& names) { return pair(names.first, names.second); };
  const auto value = [&](const auto& entry) {
    return json_of(entry.first) + ": " + pair(entry.second.least, entry.second.most);
  };
  const auto count = [](const auto& entry) {
    std::size_t n = 0;
    return json_of(entry.first) + ": {" +
           listed(kCountNames, " ",
                  [&](const char* name) {
                    return json_of(name) + ": " + std::to_string(entry.second[n++]);
                  }) +
           " }";
  };
  return "\"calls\": " + std::to_string(seen.calls) +
         ", \"aliased_calls\": " + std::to_string(seen.aliased_calls) + ",\n   \"aliases\": [" +
         listed(seen.aliases, "", alias) + "],\n   \"values\": {" +
         listed(seen.values, "\n    ", value) + "},\n   \"counts\": {" +
         listed(seen.counts, "\n    ", count) + '}';
}

}  // namespace detail

inline std::string format_profile(const Profile& profile) {
  using detail::json_of;
  const auto function = [](const auto& entry) {
    return "{\"file\": " + json_of(entry.first.first) +
           ", \"function\": " + json_of(entry.first.second) + ",\n   " + json_of(entry.second) +
           '}';
  };
  return "{\"format\": " + json_of(kProfileFormat) +
         ", \"version\": " + std::to_string(kProfileVersion) + ", \"functions\": [" +
         detail::listed(profile, "\n  ", function) + "]}\n";
}

}  // namespace halogen::rt
