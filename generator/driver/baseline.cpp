#include "generator/driver/baseline.hpp"

#include <algorithm>
#include <cmath>

#include "generator/driver/json_file.hpp"
#include "support/error.hpp"
#include "support/table.hpp"

namespace halogen {
namespace {

using Json = nlohmann::ordered_json;
using Quantity = Measurement::Quantity;

constexpr JsonFormat kBaselineFormat{"halogen-bench", 1, "a report of `halogen bench --json`"};
constexpr const char* kMissing = "N/A";

/// With three digits, in the largest unit that leaves the number at least 1.
std::string with_unit(double value, const char* unit) {
  for (const char* prefix : {"", "m", "µ"}) {
    if (value >= 999.5) return fmt::format("{:.0f} {}{}", value, prefix, unit);
    if (value >= 0.9995) return fmt::format("{:.3g} {}{}", value, prefix, unit);
    value *= 1000;
  }
  return fmt::format("{:.3g} n{}", value, unit);
}

/// `drift` is how far the machine itself has changed between the runs.
std::string change(std::optional<Quantity> before, std::optional<Quantity> after, double drift) {
  if (!before || !after) return kMissing;
  const double share = after->value / before->value - 1;
  const double noise = before->spread + after->spread + drift;
  if (std::abs(share) > noise) return fmt::format("**{:+.1f}%**", 100 * share);
  return fmt::format("{:+.1f}% (within noise, ±{:.1f}%)", 100 * share, 100 * noise);
}

/// Names of C++ templates and operators have characters that mean something in Markdown.
std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("\\|<>*[]&`~").contains(c)) result += '\\';
    result += c;
  }
  return result;
}

double positive(const Json& object, const char* name) {
  const double value = object.at(name);
  if (value <= 0) throw Error("'{}' is not positive", name);
  return value;
}

}  // namespace

std::vector<Measurement> measurements_of(const Json& report) {
  std::vector<Measurement> all;
  for (const Json& row : report.at("rows")) {
    const std::string target = row.value("target", report.at("target"));
    const std::string platform =
        target == "openmp" ? "OpenMP" : (target == "cuda" ? "CUDA" : "emulated CUDA");
    for (const std::string name : {"sequential", "exact", "fast"}) {
      if (!row.at("variants").contains(name)) continue;
      const Json& variant = row["variants"][name];
      const std::string version = name == "sequential"
                                      ? name + ", " + report.at("ratios_of").get<std::string>()
                                      : platform + ", " + name;
      Measurement& measurement =
          all.emplace_back(Measurement{{row.at("name"), row.at("domain"), version},
                                       row.at("bytes"),
                                       positive(row, "floor_ms"),
                                       {positive(variant, "ms"), variant.at("spread")}});
      if (!variant.value("joules", Json()).is_null())
        measurement.joules = {positive(variant, "joules"), variant.at("joules_spread")};
    }
  }
  return all;
}

std::vector<Measurement> read_baseline(const fs::path& file) {
  Json report = read_json(file, kBaselineFormat);
  if (report["passed"] != true)
    throw Error("'{}' is the report of a run that failed", file.string());
  try {
    return measurements_of(report);
  } catch (const std::exception& error) {
    throw Error("'{}' is damaged: {}", file.string(), error.what());
  }
}

std::string format_changes(const std::vector<Measurement>& before,
                           const std::vector<Measurement>& after) {
  std::vector<Row> rows = {{"function", "domain", "version", "time", "change in time", "throughput",
                            "share of floor", "energy", "change in energy"},
                           {"---", "---", "---", "--:", "--:", "--:", "--:", "--:", "--:"}};
  std::map<std::vector<std::string>, std::ptrdiff_t> seen;
  for (const Measurement& now : after) {
    // Functions of one name from different files are matched in order.
    std::ptrdiff_t skipped = seen[now.key]++;
    const auto old = std::ranges::find_if(
        before, [&](const Measurement& other) { return other.key == now.key && skipped-- == 0; });
    const bool is_new = old == before.end();
    const double drift = is_new ? 0 : std::abs(now.floor_ms / old->floor_ms - 1);
    rows.push_back({escaped(now.key[0]), now.key[1], now.key[2], with_unit(now.ms.value / 1e3, "s"),
                    is_new ? "new" : change(old->ms, now.ms, drift),
                    fmt::format("{:.1f} GB/s", now.bytes / now.ms.value / 1e6),
                    fmt::format("{:.0f}%", 100 * now.floor_ms / now.ms.value),
                    now.joules ? with_unit(now.joules->value, "J") : kMissing,
                    is_new ? kMissing : change(old->joules, now.joules, drift)});
  }
  std::string text;
  for (const Row& row : rows) text += fmt::format("| {} |\n", fmt::join(row, " | "));
  return text;
}

}  // namespace halogen
