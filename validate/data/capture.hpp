#pragma once

#include <filesystem>

#include "validate/snapshot.hpp"

namespace halogen::validate {

/// Throws an Error if there is a file at `path` that is not a capture.
void check_capture_path(const std::filesystem::path& path);

/// In the format of docs/data.md. A failure leaves any older file as it was.
void write_capture(const Snapshot& snapshot, const std::filesystem::path& path);

}  // namespace halogen::validate
