#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "generator/ir/program.hpp"

namespace halogen {

/// Something about the user's source, to be shown at its place there.
class Problem : public std::runtime_error {
 public:
  enum class Severity : std::uint8_t {
    kRefusal,  ///< The code is valid but is not lifted, so it runs as written.
    kError,
  };

  /// `tag` names the kind in docs/diagnostics.md.
  Problem(Severity level, std::string kind, ir::Location place, const std::string& message,
          std::string advice, std::optional<ir::Location> advice_place = std::nullopt)
      : std::runtime_error(message),
        severity(level),
        tag(std::move(kind)),
        where(std::move(place)),
        way_out(std::move(advice)),
        way_out_where(std::move(advice_place)) {}

  Severity severity;
  std::string tag;
  ir::Location where;
  std::string way_out;
  std::optional<ir::Location> way_out_where;
};

/// A mistake in a short text, such as a pipeline. Whoever holds the text knows where that stands.
class TextError : public std::runtime_error {
 public:
  TextError(std::size_t place, const std::string& message, std::string advice)
      : std::runtime_error(message), offset(place), way_out(std::move(advice)) {}

  std::size_t offset;
  std::string way_out;
};

}  // namespace halogen
