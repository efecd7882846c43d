// The runner's two jobs. Each prints its table, and fills in the JSON report.
#pragma once

#include <filesystem>
#include <new>

#include "validate/plan.hpp"
#include "validate/report.hpp"

namespace halogen::validate {

constexpr std::string_view kIllegalInstruction =
    "this processor lacks an instruction that the code uses; give the -march of this machine after "
    "-- when you build it";

inline std::string describe(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr
             ? "there is not enough memory for fields of this size"
             : error.what();
}

/// What every report starts with.
Json start_report(const std::string& format, const std::string& target);
/// Prints the device's name too.
void add_device(const std::string& name, const Plan& plan, Json& report);

/// Given a directory for `evidence`, the first failure of each function leaves a Snapshot there,
/// which its entry names.
ExitStatus run_validation(const Plan& plan, const std::filesystem::path& evidence, Json& report);
ExitStatus run_bench(const Plan& plan, Json& report);

}  // namespace halogen::validate
