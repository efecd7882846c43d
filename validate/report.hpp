// The JSON report that docs/validation.md describes, and its form on a terminal.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "validate/meter.hpp"

namespace halogen::validate {

using Json = nlohmann::ordered_json;

enum ExitStatus : std::uint8_t { kSuccess = 0, kNumbersDiffer = 1, kFailure = 2 };

struct Finding {
  std::string name;
  std::string against;  ///< "source" or "reference".
  std::vector<int> axes;
  Tolerance tolerance;
  Comparison comparison;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, name, against, axes, tolerance, comparison)

bool all_passed(const std::vector<Finding>& findings);
Json to_json(const std::vector<Finding>& findings);

/// Says what is wrong if these findings, which are all that there are of `subject`, prove nothing
/// of it or of one of its outputs.
std::optional<std::string> lack_of_proof(const std::string& subject,
                                         const std::vector<Finding>& findings);

/// The ways that each branch has gone, by its description: 1 for false and 2 for true.
using Branches = std::map<std::string, int>;
/// `table` is as rt::Observer receives it.
void add_branches(const void* const* table, Branches& branches);
Json to_json(const Branches& branches);

/// An entry of `functions`, for one that has ended in an error.
Json error_entry(const std::string& file, const std::string& name, const std::string& error);
/// Sets `passed` from the entries.
ExitStatus conclude(Json& report);

/// Such as "FAILED: 4 out of tolerance".
std::string verdict_of(const Json& output);
/// Such as "openmp, exact, domain 8x8x8, equal bits".
std::string conditions_of(const Json& entry, const std::string& target);
/// The cells of one output's row, or with a null the titles.
std::vector<std::string> row_of(const Json& output);
/// Such as "ppm.hpp:25: `c > 0` was never true".
std::string describe_branch(const Json& branch);
std::string summarise_branches(const Json& branches);
/// The entry's own, and the limits of outputs that have theirs.
std::vector<std::string> notes_of(const Json& entry);
/// Such as "3 passed, 1 failed".
std::string totals_of(const Json& report);

std::string format_outputs(const Json& outputs);
/// An error goes to standard error.
void print_entry(const Json& entry, const std::string& target);
void print_totals(const Json& report);

}  // namespace halogen::validate
