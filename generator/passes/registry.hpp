// Passes and phases by name, and the grammar of pipelines, which docs/pipelines.md describes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "generator/passes/pipeline.hpp"

namespace halogen {

/// The phases that run before and after every pipeline.
constexpr const char* kFirstPhase = "prepare";
constexpr const char* kLastPhase = "finish";

class Registry {
 public:
  /// Halogen's own passes and phases.
  static const Registry& standard();

  /// Throws an Error if its name is taken, or could not be written in a pipeline.
  void add(Pass pass);
  /// A text that only names phases adds them, and gives nothing. Throws a TextError.
  std::optional<Pipeline> read(std::string_view text);
  /// For a text that is to run. Throws a TextError.
  Pipeline parse(std::string_view text) const;
  /// Throws a TextError, with a suggestion, unless there is such a pass or phase.
  const Pipeline& find(const std::string& name, std::size_t offset = 0) const;

  const std::map<std::string, Pipeline>& steps() const { return steps_; }
  /// For people to read.
  std::string list() const;

 private:
  class Parser;

  std::map<std::string, Pipeline> steps_;
};

}  // namespace halogen
