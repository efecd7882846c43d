// Running the user's code in processes of its own, where it can crash or hang without harm.
#pragma once

#include <functional>

#include "validate/activity.hpp"
#include "validate/plan.hpp"
#include "validate/report.hpp"

namespace halogen::validate {

/// Runs in a child, and returns a subject's entries.
using Task = std::function<Json(std::size_t subject, Activity& activity)>;

/// The files run side by side. `take` gets every entry in the plan's order, with one from
/// `error_entry` for each task that throws or dies.
void run_in_workers(const Plan& plan, const Task& task, const std::function<void(Json)>& take);

}  // namespace halogen::validate
