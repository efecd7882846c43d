// How the runner calls a user's function.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "generator/emit/targets.hpp"
#include "generator/frontend/unit.hpp"
#include "validate/plan.hpp"

namespace halogen {

/// As `--set` and data files spell it. What the source cannot spell has the generator's name.
std::string argument_name(const frontend::Input& input);

/// For rt::Call: the parameters of one of a function's kernels, in JSON.
std::string describe_kernel(const frontend::Function& function, const ir::Program& program,
                            const std::string& file);

/// Why only its own program can call the function, if that is so.
std::optional<std::string> why_not_callable(const frontend::Function& function);

/// Whether a call depends on more than a harness can set, such as which pointers are equal.
bool depends_on_its_program(const frontend::Function& function);

/// Describes a function's arguments.
validate::Subject describe_subject(const frontend::Function& function, const std::string& file);

/// The source that is compiled after the user's file, and exports each subject's symbol.
std::string emit_harness(std::span<const frontend::Function* const> functions, bool in_c);

/// The same two for calling a function's kernels directly, without its source.
validate::Subject describe_entry(const frontend::Function& function, const std::string& file);
std::string emit_entry_call(const frontend::Function& function, std::span<const Kernel> chain);

}  // namespace halogen
