// What a checked program leaves in the directory that HALOGEN_CHECK names.
#pragma once

#include "validate/report.hpp"

namespace halogen::validate {

// The extensions of its files.
constexpr const char* kTallies = ".tallies";    ///< For each process, a Tally by function name.
constexpr const char* kActivity = ".activity";  ///< For each thread.
constexpr const char* kFailedCall = ".failed";  ///< For each function, a Snapshot.
constexpr const char* kChosenCall = ".chosen";  ///< One Snapshot.

/// The calls of one function.
struct Tally {
  std::string file;
  bool exact = true;
  bool uses_float = false;
  bool has_branches = false;
  long processes = 1;
  long calls = 0;
  long failed_calls = 0;
  std::pair<long, int> first_failure;     ///< The call and the rank, if there is one.
  std::map<std::string, long> fallbacks;  ///< By reason.
  std::vector<Finding> findings;
  Branches branches;

  void add(const std::vector<Finding>& more) {
    for (const Finding& finding : more) {
      const auto known = std::ranges::find(findings, finding.name, &Finding::name);
      if (known == findings.end()) {
        findings.push_back(finding);
      } else {
        known->comparison.absorb(finding.comparison);
      }
    }
  }

  /// Adds those of another process.
  void add(const Tally& other) {
    if (other.failed_calls > 0 && (failed_calls == 0 || other.first_failure < first_failure))
      first_failure = other.first_failure;
    processes += other.processes;
    calls += other.calls;
    failed_calls += other.failed_calls;
    for (const auto& [reason, count] : other.fallbacks) fallbacks[reason] += count;
    for (const auto& [branch, ways] : other.branches) branches[branch] |= ways;
    add(other.findings);
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, file, exact, uses_float, has_branches, processes, calls,
                                   failed_calls, first_failure, fallbacks, findings, branches)

}  // namespace halogen::validate
