// `halogen compare`: two data files, a block at a time.
#pragma once

#include <string>
#include <vector>

#include "validate/plan.hpp"
#include "validate/report.hpp"

namespace halogen::validate {

struct FileComparison {
  DataSource result;
  DataSource reference;
  std::vector<std::string> members;  ///< Perturbed runs, laid out as the reference is.
  std::vector<std::string> fields;   ///< With none, all of the reference's.
  Limits limits;
  bool draws = false;
};

/// Prints the table, and returns the report. Throws an Error if the files cannot be compared.
Json compare_files(const FileComparison& job);

}  // namespace halogen::validate
