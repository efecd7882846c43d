#include "generator/pages/charts.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/Compression.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "validate/meter.hpp"

namespace halogen::pages {
namespace {

using validate::Picture;
using Colour = std::array<int, 3>;

// The plotting area of a chart, as the template has it.
constexpr double kWidth = 340;
constexpr double kHeight = 200;

constexpr int kDecades = 6;
constexpr int kShades = kDecades * Picture::kShadesPerDecade;
constexpr Colour kEqualColour = {232, 234, 237};
constexpr Colour kFaultColour = {0, 150, 255};

/// From pale yellow to dark purple, so that larger errors stand out more.
Colour colour_of(int step) {
  constexpr std::array<Colour, 5> kRamp = {
      {{252, 236, 160}, {250, 160, 70}, {215, 70, 75}, {125, 30, 110}, {30, 10, 60}}};
  const double place = (kRamp.size() - 1.0) * step / kShades;
  const std::size_t below =
      std::min<std::size_t>(static_cast<std::size_t>(place), kRamp.size() - 2);
  Colour colour{};
  for (int n = 0; n < 3; ++n)
    colour[n] = static_cast<int>(
        std::lerp(kRamp[below][n], kRamp[below + 1][n], place - static_cast<double>(below)));
  return colour;
}

std::string big_endian(std::uint32_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
          static_cast<char>(number >> 8), static_cast<char>(number)};
}

/// Each row has a zero, and then three bytes for each pixel.
std::string png(int width, int height, const std::vector<std::uint8_t>& rows) {
  const auto chunk = [](const std::string& type, const std::string& data) {
    return big_endian(data.size()) + type + data +
           big_endian(llvm::crc32(llvm::arrayRefFromStringRef(type + data)));
  };
  llvm::SmallVector<std::uint8_t> packed;
  llvm::compression::zlib::compress(rows, packed);
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR", big_endian(width) + big_endian(height) + std::string{8, 2, 0, 0, 0}) +
         chunk("IDAT", llvm::toStringRef(packed).str()) + chunk("IEND", "");
}

/// The indices that fall into one of a range's equal parts.
std::string part_of(Range range, int part, int parts) {
  const auto start = [&](long n) { return range.lo + (n * range.size() + parts - 1) / parts; };
  return start(part) + 1 == start(part + 1)
             ? std::to_string(start(part))
             : fmt::format("{} to {}", start(part), start(part + 1) - 1);
}

}  // namespace

Json error_maps(const Json& output) {
  if (!output.contains("picture")) return nullptr;
  const auto [size, shades] = nlohmann::json(output["picture"]).get<Picture>();
  const Box box = nlohmann::json(output["picture"]["box"]);
  int darkest = Picture::kEqual;
  for (const int shade : shades) darkest = std::max(darkest, shade == Picture::kFault ? 0 : shade);
  const double largest_side = size[2] > 1 ? 120 : 420;
  const double zoom = largest_side / std::max(box.i.size(), box.j.size());
  Json maps = {
      {"width", std::max(zoom * box.i.size(), largest_side / 4)},
      {"height", std::max(zoom * box.j.size(), largest_side / 4)},
      {"across", part_of(box.i, 0, 1)},
      {"up", part_of(box.j, 0, 1)},
      {"key", {{{"colour", fmt::format("{}", fmt::join(kEqualColour, ","))}, {"label", "equal"}}}}};
  const auto add_key = [&](Colour colour, const std::string& label) {
    maps["key"].push_back(
        {{"colour", fmt::format("{}", fmt::join(colour, ","))}, {"label", label}});
  };
  for (int step = 0; step <= kShades && darkest != Picture::kEqual;
       step += Picture::kShadesPerDecade) {
    const double exponent =
        (darkest - kShades + step - Picture::kShadeOfOne) / double{Picture::kShadesPerDecade};
    add_key(colour_of(step),
            fmt::format("{}{:.1e}", step == 0 ? "up to " : "", std::pow(10, exponent)));
  }
  if (std::ranges::contains(shades, Picture::kFault))
    add_key(kFaultColour, "NaN, unwritten or stray");
  for (int k = 0; k < size[2]; ++k) {
    std::vector<std::uint8_t> rows;
    for (int j = size[1]; j-- > 0;) {
      rows.push_back(0);
      for (int i = 0; i < size[0]; ++i) {
        const int shade = shades[(k * size[1] + j) * size[0] + i];
        std::ranges::copy(shade == Picture::kEqual ? kEqualColour
                          : shade == Picture::kFault
                              ? kFaultColour
                              : colour_of(std::max(shade - darkest + kShades, 0)),
                          std::back_inserter(rows));
      }
    }
    maps["levels"].push_back({{"level", part_of(box.k, k, size[2])},
                              {"png", llvm::encodeBase64(png(size[0], size[1], rows))}});
  }
  return maps;
}

Json error_profile(const Json& output) {
  const Json& profile = output["profile"];
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (const char* key : {"max_abs_error", "spread"}) {
    for (const double error : profile.value(key, std::vector<double>())) {
      if (error <= 0) continue;
      lowest = std::min(lowest, std::floor(std::log10(error)));
      highest = std::max(highest, std::floor(std::log10(error)) + 1);
    }
  }
  if (lowest > highest) return nullptr;
  // Zero stands at the left edge, apart from the logarithmic part.
  constexpr double kGap = 40;
  const auto x_of = [&](double exponent) {
    return kGap + (kWidth - kGap) * (exponent - lowest) / (highest - lowest);
  };
  const int parts = static_cast<int>(profile["max_abs_error"].size());
  const auto y_of = [&](int part) { return kHeight * (1 - (part + 0.5) / parts); };
  Json chart = {{"axis", profile["axis"]}, {"x_ticks", {{{"x", 0}, {"label", "0"}}}}};
  const auto [first, last] = std::pair(static_cast<int>(lowest), static_cast<int>(highest));
  for (int exponent = first; exponent <= last; exponent += (last - first) / 6 + 1)
    chart["x_ticks"].push_back({{"x", x_of(exponent)}, {"label", fmt::format("1e{}", exponent)}});
  for (int part = 0; part < parts; part += parts / 8 + 1)
    chart["y_ticks"].push_back(
        {{"y", y_of(part)},
         {"label", profile["first"].get<long>() + part * profile["count"].get<long>() / parts}});
  for (const char* key : {"max_abs_error", "spread"}) {
    std::string points;
    for (int part = 0; const double error : profile.value(key, std::vector<double>()))
      points +=
          fmt::format("{:.1f},{:.1f} ", error > 0 ? x_of(std::log10(error)) : 0, y_of(part++));
    // A line needs two points.
    if (!points.empty()) chart[key] = parts == 1 ? points + points : points;
  }
  return chart;
}

Json ulp_histogram(const Json& output) {
  std::vector<long> counts = output["ulp_histogram"];
  if (counts.empty()) return nullptr;
  counts.insert(
      counts.begin(),
      std::max(output["points"].get<long>() - output["differing_points"].get<long>(), 0L));
  // One point is half a decade high.
  const double decades = std::ceil(std::log10(std::ranges::max(counts))) + 0.5;
  const auto height_of = [&](double exponent) { return kHeight * (exponent + 0.5) / decades; };
  const int bins = static_cast<int>(counts.size());
  const double pitch = kWidth / std::max(bins, 6);
  Json chart;
  const int last = static_cast<int>(decades);
  for (int exponent = 0; exponent <= last; exponent += last / 8 + 1)
    chart["y_ticks"].push_back({{"y", kHeight - height_of(exponent)},
                                {"label", exponent < 4 ? fmt::format("{}", std::pow(10, exponent))
                                                       : fmt::format("1e{}", exponent)}});
  for (int bin = 0; bin < bins; ++bin) {
    const double ulps = bin == 0 ? 0 : std::ldexp(1, bin - 1);
    const std::string label = ulps < 1e4 ? fmt::format("{}", ulps) : fmt::format("{:.0e}", ulps);
    if (bin % (bins / 8 + 1) == 0)
      chart["x_ticks"].push_back({{"x", pitch * (bin + 0.5)}, {"label", label}});
    if (counts[bin] == 0) continue;
    const double height = height_of(std::log10(counts[bin]));
    chart["bars"].push_back({{"x", pitch * (bin + 0.1)},
                             {"y", kHeight - height},
                             {"width", pitch * 0.8},
                             {"height", height},
                             {"is_equal", bin == 0},
                             {"count", counts[bin]},
                             {"label", label}});
  }
  return chart;
}

}  // namespace halogen::pages
