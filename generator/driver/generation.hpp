// From a source file to the text of the files that replace it.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "generator/driver/pass_log.hpp"
#include "generator/driver/tuning_file.hpp"
#include "generator/emit/targets.hpp"
#include "generator/frontend/parse.hpp"
#include "generator/passes/registry.hpp"
#include "generator/system/files.hpp"
#include "halogen/kernel/profile.hpp"

namespace halogen {

struct GenerationOptions {
  const Target* target = &kOpenMp;
  bool emulated = false;  ///< The CUDA source is to be compiled for the CPU.
  std::optional<int> march;
  fs::path tuning_file;
  Tuning tuning;  ///< What that file holds.
  std::optional<ir::FloatingPoint> floating_point;
  std::string pipeline = "default";
  std::vector<fs::path> plugins;
  Registry passes = Registry::standard();  ///< With what those add.
  PassLogOptions log;
  bool records = false;
  std::vector<fs::path> profile_files;  ///< And their directories.
  rt::Profile profile;                  ///< What those hold.
  bool no_inline = false;
  bool refusals_are_errors = false;
  bool marks_branches = false;
  std::set<std::string> dropped_passes;  ///< Whatever the pipeline says.
  bool keeps_trail = false;  ///< Each operation's place, and the program after each pass.
  fs::path build_directory;  ///< That holds compile_commands.json.
  fs::path flags_file;
  std::string compiler;  ///< From --compiler. It outranks compile_commands.json, $CXX and $CC.
  std::vector<std::string> flags;

  void set_target(std::string_view name) {
    target = name == kOpenMp.name ? &kOpenMp : &kCuda;
    emulated = name != target->name;
  }
  /// For functions without one of their own. These throw an Error that names the option.
  Pipeline usual_pipeline() const;
  void check_printed(const Registry& known) const;
  /// As on the command line.
  std::string_view target_name() const { return emulated ? "cuda-emulated" : target->name; }
};

struct ScheduledProgram {
  std::unique_ptr<const ir::Program> program;
  Schedule schedule;  ///< Of `program`.
};

/// What the pipeline has made of a function.
struct Version : ScheduledProgram {
  InliningPlan decisions;
  std::vector<ir::Rewrite> rewrites;
  std::vector<PassResult> trail;
};

struct Profiled {
  rt::Observations seen;
  ir::Program program;  ///< As lifted, with the facts and shares in it.
  std::vector<std::string> stale;
};

struct LoweredFunction : Version {
  ir::Program staged;  ///< With each stage as the user wrote it, and temporaries as stages.
  std::set<std::string> passes;  ///< With a trail, those of the pipeline that changed anything.
  std::optional<Profiled> profiled;
  /// A kernel that is tried first, for calls that are like those in the profile.
  std::optional<Version> special;
  /// A last kernel, which runs the nests one by one, for twins that the first cannot take.
  std::optional<ScheduledProgram> in_order;
};

struct Generation {
  const Target* target;
  bool marks_branches;
  frontend::CompileCommand command;
  frontend::Unit unit;
  std::vector<LoweredFunction> lowered;  ///< One for each of the unit's functions.
};

frontend::ParseOptions parse_options(const fs::path& file, const GenerationOptions& options);

/// Parses, lifts and optimises. Throws an Error after showing the diagnostics.
Generation lower_file(const fs::path& file, const GenerationOptions& options,
                      llvm::raw_ostream& diagnostics);

struct GeneratedSources {
  OutputFile host;
  OutputFile kernel;
  std::vector<OutputFile> others;
  /// For each function, the kernels that it tries in turn.
  std::vector<std::vector<Kernel>> chains;

  std::vector<OutputFile> files() const;
};

/// A validator has to size arrays for the source as written, which may touch more of them than
/// the kernel does. `with_probes` lets it ask.
GeneratedSources emit_sources(const Generation& generation, const fs::path& directory,
                              bool with_probes = false);

/// Of each generated source, after the start of a comment.
std::string first_line(const fs::path& source);

/// Throws an Error if a source would replace a file that is not Halogen's.
void write_sources(const GeneratedSources& sources, const std::vector<OutputFile>& records = {});

std::string_view name_of(ir::FloatingPoint mode);

}  // namespace halogen
