#include "generator/frontend/compiler/compile_command.hpp"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "support/error.hpp"

namespace halogen::frontend {
namespace {

Command expand_response_files(const Command& flags, const fs::path& directory) {
  llvm::SmallVector<const char*> words;
  for (const std::string& flag : flags) {
    // CMake writes a module map only during the build.
    if (!flag.starts_with('@') || !flag.ends_with(".modmap")) words.push_back(flag.c_str());
  }
  llvm::BumpPtrAllocator memory;
  llvm::cl::ExpansionContext expansion(memory, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = expansion.setCurrentDir(directory.native()).expandResponseFiles(words))
    throw Error("cannot expand a response file: {}", toString(std::move(error)));
  for (const std::string_view word : words) {
    if (word.starts_with('@'))
      throw Error("cannot read the response file '{}'", (directory / word.substr(1)).string());
  }
  return {words.begin(), words.end()};
}

/// CMake passes a precompiled header to Clang as `-Xclang -include-pch -Xclang FILE`, followed by
/// its source in the same form. Only the source is kept, as a plain `-include`.
void unwrap_forced_includes(Command& flags) {
  for (std::size_t index = 0; index + 3 < flags.size(); ++index) {
    if (flags[index] != "-Xclang" || !flags[index + 1].starts_with("-include")) continue;
    flags.erase(flags.begin() + index + 2);
    flags.erase(flags.begin() + index);
  }
  extract_options(flags, {"-include-pch"});
}

}  // namespace

Command extract_options(Command& flags, const Command& options) {
  Command extracted;
  Command remaining;
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    const auto option = std::ranges::find_if(
        options, [&](const std::string& name) { return flag->starts_with(name); });
    if (option == options.end()) {
      remaining.push_back(*flag);
    } else if (*flag != *option) {
      extracted.append_range(Command{*option, flag->substr(option->size())});
    } else if (++flag != flags.end()) {
      extracted.append_range(Command{*option, *flag});
    } else {
      throw Error("the compiler flag '{}' needs a value", *option);
    }
  }
  flags = std::move(remaining);
  return extracted;
}

Command normalize_flags(Command flags, const fs::path& directory) {
  flags = expand_response_files(flags, directory);
  unwrap_forced_includes(flags);
  for (std::string& flag : flags) {
    static const llvm::Regex kLongForcedInclude("^--(include|imacros)(=|$)");
    static const llvm::Regex kDepfileOption("^-Wp,-MM?D,[^,]*");
    flag = kDepfileOption.sub("-Wp", kLongForcedInclude.sub("-\\1", flag));
  }
  extract_options(flags, {"-o", "-MF", "-MT", "-MQ", "-MJ"});
  // Intel's -xHost and its like select a processor, and so stay.
  for (std::size_t index = 1; index < flags.size(); ++index) {
    if (flags[index - 1] == "-x") flags[index].insert(0, "-x");
  }
  static const llvm::Regex kRemoved(
      "^(--|-Wp|-[cSEPv]|-x(c.*|none)?|-M[MDPG]*|-fdirectives-only|--?save-temps.*|-fsyntax-only|-"
      "Winvalid-"
      "pch|"
      "-fdeps-.*|-fmodules-ts|-fmodule-(mapper|output|file).*)$");
  std::erase_if(flags, [](const std::string& flag) { return kRemoved.match(flag); });
  return flags;
}

CompileCommand find_compile_command(const fs::path& file, const fs::path& build_directory) {
  namespace tooling = clang::tooling;
  const fs::path path = build_directory / "compile_commands.json";
  std::string problem;
  std::unique_ptr<tooling::CompilationDatabase> database =
      tooling::JSONCompilationDatabase::loadFromFile(path.string(), problem,
                                                     tooling::JSONCommandLineSyntax::AutoDetect);
  if (!database) throw Error("cannot read '{}': {}", path.string(), problem);
  const auto commands =
      database->getCompileCommands(fs::absolute(file).lexically_normal().string());
  if (commands.empty() || commands[0].CommandLine.empty())
    throw Error("'{}' has no command for '{}'", path.string(), file.string());
  const fs::path directory = fs::absolute(commands[0].Directory);
  const Command& words = commands[0].CommandLine;
  Command flags = normalize_flags({words.begin() + 1, words.end()}, directory);
  std::erase_if(flags, [&](const std::string& flag) {
    std::error_code missing;
    return fs::equivalent(directory / flag, file, missing);
  });
  const std::string compiler = words[0].contains('/') ? (directory / words[0]).string() : words[0];
  return {directory, {compiler}, std::move(flags)};
}

}  // namespace halogen::frontend
