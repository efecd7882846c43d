#pragma once

#include "generator/system/files.hpp"
#include "halogen/kernel/profile.hpp"

namespace halogen {

/// A directory stands for the .json files in it. Each file comes once.
std::vector<fs::path> profile_files(const std::vector<fs::path>& places);

/// Merges them. Throws an Error that names the file and what is wrong with it.
rt::Profile read_profiles(const std::vector<fs::path>& files);

/// For `halogen merge`. It replaces only a profile.
void merge_profiles(const std::vector<fs::path>& places, const fs::path& output);

}  // namespace halogen
