#include "generator/driver/output.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "generator/bindings/bindings.hpp"
#include "generator/driver/json_file.hpp"
#include "generator/driver/toolchain.hpp"
#include "generator/frontend/host_file.hpp"
#include "support/error.hpp"

namespace halogen {
namespace {

constexpr std::string_view kManifestFormat = "halogen-manifest";

std::string escape_for_make(const fs::path& path) {
  std::string text;
  for (const char c : path.lexically_normal().string()) {
    if (c == ' ' || c == '#' || c == '\t' || c == ':') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

/// Make knows a file only by its spelling, so paths are relative if the command's are.
std::string depfile(const std::vector<fs::path>& targets, const frontend::Unit& unit,
                    bool is_relative) {
  std::string text;
  for (const fs::path& target : targets)
    text += (text.empty() ? "" : " ") + escape_for_make(target);
  text += ':';
  std::string empty_rules;
  const auto add_dependency = [&](const fs::path& dependency, bool is_in_project) {
    const fs::path path = fs::absolute(dependency).lexically_normal();
    if (frontend::is_runtime_header(path, runtime_headers())) return;
    const std::string name =
        escape_for_make(is_relative && is_in_project ? fs::proximate(path) : path);
    text += " \\\n  " + name;
    // Without a rule, Make would stop at a header that has been removed.
    if (dependency != unit.file) empty_rules += name + ":\n";
  };
  for (const fs::path& dependency : unit.dependencies) add_dependency(dependency, true);
  for (const fs::path& header : unit.toolchain_headers) add_dependency(header, false);
  return text + '\n' + empty_rules;
}

void check_same_source(const fs::path& manifest, const fs::path& source) {
  if (!fs::is_regular_file(manifest)) return;
  const auto old = nlohmann::json::parse(read_file(manifest), nullptr, /*allow_exceptions=*/false);
  const fs::path other = manifest.parent_path() / (old.is_object() ? old.value("source", "") : "");
  if (!fs::is_regular_file(other) || fs::equivalent(other, source)) return;
  throw Error("'{}' holds the output for '{}', which has the same name; choose another directory",
              manifest.parent_path().string(), other.lexically_normal().string());
}

std::string manifest_of(const Generation& generation, const GeneratedSources& sources,
                        const OutputOptions& options) {
  const frontend::Unit& unit = generation.unit;
  nlohmann::ordered_json manifest = {
      {"format", kManifestFormat},
      {"version", 1},
      {"source", fs::relative(unit.file, fs::absolute(options.directory))},
      {"target", options.is_as_written ? "as-written" : generation.target->name},
      {"host", sources.host.path.filename()},
      {"kernel", sources.kernel.path.filename()},
      {"functions", nlohmann::json::array()},
      {"not_lifted", unit.not_lifted}};
  for (std::size_t n = 0; n < unit.functions.size(); ++n) {
    manifest["functions"].push_back(
        {{"name", unit.functions[n].name},
         {"symbol", sources.chains[n][generation.lowered[n].special ? 1 : 0].symbol},
         {"fp", name_of(generation.lowered[n].program->floating_point)}});
  }
  return json_text(manifest);
}

void add_bindings(const Generation& generation, const OutputOptions& options, bool is_strict,
                  GeneratedSources& sources) {
  const frontend::Unit& unit = generation.unit;
  for (const frontend::Signature& signature : unit.signatures) {
    if (signature.obstacle.empty()) continue;
    const std::string problem =
        fmt::format("'{}' gets no bindings, because {}", signature.name, signature.obstacle);
    if (is_strict) throw Error("{}", problem);
    fmt::print(stderr, "halogen: warning: {}\n", problem);
  }
  const std::vector<bindings::Bound> functions = bindings::bind(unit.signatures);
  const std::string stem = unit.file.stem();
  const auto add = [&](const char* suffix, const char* comment, const std::string& text) {
    sources.others.push_back(
        {options.directory / (stem + suffix), comment + first_line(unit.file) + text});
  };
  sources.host.text += '\n' + bindings::c_definitions(functions, unit.is_c);
  sources.kernel.text += "\n#include <halogen/bind/calls.hpp>\n";
  add(".halogen.h", "// ", bindings::c_header(functions));
  if (options.bindings.contains("fortran"))
    add(".halogen.f90", "! ", bindings::fortran_module(functions, stem));
  if (options.bindings.contains("python"))
    add(".python.cpp", "// ",
        bindings::python_module(functions, stem, generation.target->is_cuda()));
}

/// Git may have changed the ends of the lines.
bool is_current(const OutputFile& file) {
  std::array texts = {file.text, fs::is_regular_file(file.path) ? read_file(file.path) : ""};
  for (std::string& text : texts) std::erase(text, '\r');
  if (texts[0] == texts[1]) return true;
  fmt::print(stderr, "halogen: '{}' is {}; generate it again\n", file.path.string(),
             fs::exists(file.path) ? "stale" : "missing");
  return false;
}

}  // namespace

bool generate(const fs::path& file, const GenerationOptions& generation_options,
              const OutputOptions& options) {
  Generation generation = lower_file(file, generation_options, llvm::errs());
  if (options.is_as_written) generation.unit.functions.clear();
  const frontend::Unit& unit = generation.unit;
  GeneratedSources sources = emit_sources(generation, options.directory);
  frontend::add_macro_checks(unit, sources.host.text);
  sources.kernel.text =
      options.is_as_written ? "// " + first_line(unit.file) : format_source(sources.kernel.text);
  if (!options.bindings.empty())
    add_bindings(generation, options, generation_options.refusals_are_errors, sources);
  const std::string stem = options.directory / unit.file.stem();
  const OutputFile manifest{stem + ".halogen.json", manifest_of(generation, sources, options)};

  std::vector<OutputFile> records;
  if (!options.stamp.empty()) {
    if (fs::exists(options.stamp) &&
        !(fs::is_regular_file(options.stamp) && fs::is_empty(options.stamp)))
      throw Error("'{}' is not an empty file, so it cannot be the stamp", options.stamp.string());
    records = {{options.stamp.string() + ".d", depfile({options.stamp}, unit, file.is_relative())}};
  } else if (!options.only_checks) {
    records = {{stem + ".halogen.d",
                depfile({sources.host.path, sources.kernel.path}, unit, file.is_relative())}};
  }
  if (options.only_checks) {
    std::vector<OutputFile> files = sources.files();
    files.push_back(manifest);
    if (std::ranges::count_if(files, is_current) < std::ssize(files)) return false;
    update_files(records);
  } else {
    check_replaceable(manifest.path, kManifestFormat);
    check_same_source(manifest.path, unit.file);
    records.insert(records.begin(), manifest);
    write_sources(sources, records);
  }
  if (!options.stamp.empty()) write_files({{options.stamp, ""}});
  return true;
}

}  // namespace halogen
