#pragma once

#include <nlohmann/json.hpp>

#include "generator/system/files.hpp"

namespace halogen {

/// Where a report goes, in each form that is wanted.
struct ReportFiles {
  fs::path json;
  fs::path junit;
  fs::path html;

  bool any() const { return !json.empty() || !junit.empty() || !html.empty(); }
  /// Throws an Error if saving would fail, or would replace a file of another kind.
  void check() const;
  /// Writes all or none. A null report writes nothing.
  void save(nlohmann::ordered_json report) const;
};

}  // namespace halogen
