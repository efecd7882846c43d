// The files through which the driver, a runner and a checked program talk.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string_view>

namespace halogen::validate {

/// Nobody sees it half written. Throws an Error.
void write_whole(const std::filesystem::path& path, std::string_view bytes);

/// As CBOR, which keeps any path's bytes.
void write_message(const std::filesystem::path& path, const nlohmann::json& message);
/// Null if it is missing or damaged.
nlohmann::json read_message(const std::filesystem::path& path);

}  // namespace halogen::validate
