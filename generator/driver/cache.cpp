#include "generator/driver/cache.hpp"

#include <clang/Basic/Version.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "support/error.hpp"
#include "validate/exchange.hpp"

namespace halogen {
namespace {

using nlohmann::json;

/// LLVM prunes only the files that start like this.
constexpr const char* kPrefix = "llvmcache-";

std::string hash_of(const json& value) {
  return llvm::toHex(llvm::BLAKE3::hash(json::to_cbor(value)), /*LowerCase=*/true);
}

std::string hash_of_halogen() {
  json files = {{"clang", clang::getClangFullVersion()}};
  const fs::path program = program_directory() / "halogen";
  files[program] = read_file(program);
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(runtime_headers() / "halogen")) {
    if (entry.is_regular_file()) files[entry.path()] = read_file(entry.path());
  }
  return hash_of(files);
}

/// The bindings make a new option fail to compile until it is named here.
json settings_of(const GenerationOptions& options, const Compilers& compilers) {
  const auto& [target, emulated, march, tuning_file, tuning, floating_point, pipeline, plugins,
               passes, log, records, profile_files, profile, no_inline, refusals_are_errors,
               marks_branches, dropped_passes, keeps_trail, build_directory, flags_file, compiler,
               flags] = options;
  const auto& [cuda, cuda_architectures, sanitize] = compilers;
  std::vector<std::string> libraries;
  std::ranges::transform(plugins, std::back_inserter(libraries), read_file);
  return {target->name,
          emulated,
          march.value_or(-1),
          tuning_file,
          format_tuning(tuning),
          floating_point.value_or(ir::FloatingPoint::kExact),
          pipeline,
          libraries,
          log.printed,
          log.times,
          records,
          rt::format_profile(profile),
          no_inline,
          refusals_are_errors,
          marks_branches,
          dropped_passes,
          keeps_trail,
          build_directory,
          flags_file,
          flags,
          compiler,
          cuda,
          cuda_architectures,
          sanitize};
}

std::vector<std::string*> libraries_of(Build& build) {
  std::vector<std::string*> names = {&build.support_library};
  for (validate::Subject& subject : build.subjects)
    std::ranges::copy(subject.libraries(), std::back_inserter(names));
  std::erase_if(names, [](const std::string* name) { return name->empty(); });
  return names;
}

}  // namespace

fs::path default_cache() {
  llvm::SmallString<128> directory;
  return llvm::sys::path::cache_directory(directory) ? fs::path(directory.c_str()) / "halogen" : "";
}

std::string make_cache_key(const std::string& inputs_hash, const json& purpose) {
  return hash_of({inputs_hash, purpose});
}

std::optional<std::string> hash_build_inputs(const fs::path& file, const GenerationOptions& options,
                                             const Compilers& compilers, Libraries& libraries) {
  static const std::string kHalogen = hash_of_halogen();
  try {
    const frontend::ParseOptions parsing = parse_options(file, options);
    return hash_of({kHalogen, settings_of(options, compilers), file, parsing.command.directory,
                    parsing.command.compiler, parsing.command.flags,
                    libraries.fingerprint(file, parsing.command), llvm::errs().has_colors()});
  } catch (const Error&) {
    return std::nullopt;  // The build will say what is wrong.
  }
}

std::optional<Build> Cache::restore(const std::string& key) const {
  const json stored = validate::read_message(directory_ / (kPrefix + key));
  if (!stored.is_array() || stored.size() != 2 || stored[0] != hash_of(stored[1]))
    return std::nullopt;
  Build build = stored[1]["build"];
  for (std::string* name : libraries_of(build)) {
    const json::binary_t& bytes = stored[1]["libraries"][*name].get_binary();
    *name = key.substr(0, 16) + '-' + *name;
    if (!fs::exists(job_ / *name)) write_files({{job_ / *name, {bytes.begin(), bytes.end()}}});
  }
  return build;
}

void Cache::store(const std::string& key, Build build) const {
  json entry = {{"build", build}};
  for (const std::string* name : libraries_of(build)) {
    const std::string bytes = read_file(job_ / *name);
    entry["libraries"][*name] = json::binary({bytes.begin(), bytes.end()});
  }
  try {
    // It holds code that will be run, so nobody else may write there.
    std::ignore =
        llvm::sys::fs::create_directories(directory_.string(), true, llvm::sys::fs::owner_all);
    validate::write_message(directory_ / (kPrefix + key), {hash_of(entry), entry});
    llvm::pruneCache(directory_.string(),
                     {.Expiration = std::chrono::days(30), .MaxSizeBytes = 1 << 30});
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "halogen: warning: nothing was cached: {}\n", error.what());
  }
}

}  // namespace halogen
