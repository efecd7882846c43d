// How one report of `bench` compares with an earlier one.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "generator/system/files.hpp"

namespace halogen {

/// One version of one function on one domain.
struct Measurement {
  struct Quantity {
    double value;
    double spread;  ///< As a share of the value.
  };

  std::vector<std::string> key;  ///< The function, the domain and the version.
  double bytes;
  double floor_ms;
  Quantity ms;
  std::optional<Quantity> joules;
};

/// Those of the generated code.
std::vector<Measurement> measurements_of(const nlohmann::ordered_json& report);

/// Throws an Error unless the file is the report of a run that passed.
std::vector<Measurement> read_baseline(const fs::path& file);

/// A table in Markdown.
std::string format_changes(const std::vector<Measurement>& before,
                           const std::vector<Measurement>& after);

}  // namespace halogen
