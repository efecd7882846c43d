#pragma once

#include <llvm/Support/raw_ostream.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "generator/frontend/compiler/compile_command.hpp"
#include "generator/frontend/unit.hpp"

namespace halogen::frontend {

struct ParseOptions {
  CompileCommand command;
  std::filesystem::path runtime_headers;
  bool refusals_are_errors = false;
  ir::FloatingPoint floating_point = ir::FloatingPoint::kExact;
  /// Sees each lifted function while diagnostics can still be shown. It may throw a Problem.
  std::function<void(Function&)> accept;
  bool locates_operations = false;  ///< Each gets a label with its place, which takes time.
  /// Sees the text of each `pipeline` pragma in turn, and may throw a TextError. It returns false
  /// if that only names pipelines, and so belongs to no function.
  std::function<bool(const std::string&)> read_pipeline = [](const std::string&) { return true; };
};

/// Parses one translation unit and lifts its annotated functions. Warnings and errors go to
/// `diagnostics`, and after any error this throws an Error.
Unit parse(const std::filesystem::path& file, const ParseOptions& options,
           llvm::raw_ostream& diagnostics);

bool is_runtime_header(const std::filesystem::path& file,
                       const std::filesystem::path& runtime_headers);

}  // namespace halogen::frontend
