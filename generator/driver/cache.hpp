// Compiled libraries, kept under a hash of all that went into them.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "generator/driver/libraries.hpp"
#include "validate/plan.hpp"

namespace halogen {

/// What one source file adds to a job.
struct Build {
  std::vector<validate::Subject> subjects;
  std::set<std::string> input_names;  ///< Also of the functions that are not chosen.
  std::string warnings;
  std::string support_library;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Build, subjects, input_names, warnings, support_library)

/// The user's own. Empty if there is no home.
fs::path default_cache();

/// A hash of the tool, the options, the compilers and the source. Nothing if that does not
/// preprocess.
std::optional<std::string> hash_build_inputs(const fs::path& file, const GenerationOptions& options,
                                             const Compilers& compilers, Libraries& libraries);

/// `purpose` is whatever else the build depends on.
std::string make_cache_key(const std::string& inputs_hash, const nlohmann::json& purpose);

/// One that is damaged or cannot be written costs only time.
class Cache {
 public:
  /// The libraries are copied to and from `job`.
  Cache(fs::path directory, fs::path job)
      : directory_(std::move(directory)), job_(std::move(job)) {}

  std::optional<Build> restore(const std::string& key) const;
  void store(const std::string& key, Build build) const;

 private:
  fs::path directory_;
  fs::path job_;
};

}  // namespace halogen
