// A runner that can be carried to another machine: the program `run`, the libraries that it needs
// in lib/, and a directory for each job in jobs/.
#pragma once

#include <string>

#include "generator/system/files.hpp"
#include "validate/plan.hpp"

namespace halogen {

/// Throws an Error unless `runner` is a runner, or can become one, and `name` suits a job.
void check_bundle_target(const fs::path& runner, const std::string& name);

/// Copies the plan's data files into the job's directory, and points the plan at the copies.
void carry_data(validate::Plan& plan, const fs::path& job);

/// Adds the job to the runner, in place of any with its name. A failure leaves the jobs as they
/// were. The NetCDF reader needs dozens of libraries, so it comes along only on demand.
void add_to_bundle(const fs::path& runner, const std::string& name, const fs::path& job,
                   bool reads_netcdf);

fs::path bundled_program(const fs::path& runner);

}  // namespace halogen
