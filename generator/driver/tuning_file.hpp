// The choices that `tune` has found, and that `generate` reads.
#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "generator/analysis/choices.hpp"
#include "generator/system/files.hpp"

namespace halogen {

/// A number among the choices.
struct Setting {
  std::string_view name;
  std::optional<int> Choices::* value;
  int least;
  int most;
};

inline constexpr Setting kSettings[] = {
    {"march", &Choices::march, 0, 2},
    {"merge", &Choices::merge, 0, 1},
    {"carry", &Choices::carry, 0, 1},
    {"prefetch_bytes", &Choices::prefetch_bytes, 0, 1 << 20},
    {"stream", &Choices::stream, 0, 1},
    {"cache_percent", &Choices::cache_percent, 1, 10'000},
    {"column_width", &Choices::column_width, 1, 1 << 20},
    {"time_steps", &Choices::time_steps, 1, 1000},
    {"skip_cost", &Choices::skip_cost, 0, 1 << 20},
};

/// By target, and then by function.
using Tuning = std::map<std::string, std::map<std::string, Choices>>;

/// Throws an Error that names what is wrong with the file.
Tuning read_tuning(const fs::path& file);
std::string format_tuning(const Tuning& tuning);

nlohmann::ordered_json to_json(const Choices& choices);

}  // namespace halogen
