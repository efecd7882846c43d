#pragma once

#include <nlohmann/json.hpp>

#include "generator/system/files.hpp"

namespace halogen {

struct JsonFormat {
  std::string_view name;
  int version;  ///< The newest.
  std::string_view description;
};

/// Throws an Error unless the file has this format, in a version that is known.
nlohmann::ordered_json read_json(const fs::path& file, const JsonFormat& format);

std::string json_text(const nlohmann::ordered_json& document);

}  // namespace halogen
