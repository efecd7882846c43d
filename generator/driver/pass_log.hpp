// What --print-after and --time-passes show.
#pragma once

#include <llvm/ADT/MapVector.h>

#include <map>
#include <set>
#include <string>

#include "generator/passes/pipeline.hpp"

namespace halogen {

constexpr const char* kEachPass = "all";

struct PassLogOptions {
  std::set<std::string> printed;  ///< Passes and phases, or kEachPass.
  bool times = false;
};

class PassLog {
 public:
  explicit PassLog(PassLogOptions options) : options_(std::move(options)) {}

  /// For one run of a pipeline. It adds the programs to `text`, since not every run is kept.
  PassWatcher watcher(std::string& text);
  /// A table over all runs, if that is wanted.
  std::string times() const;

 private:
  struct Total {
    int runs = 0;
    double seconds = 0;
  };

  PassLogOptions options_;
  llvm::MapVector<std::string, Total, std::map<std::string, unsigned>> totals_;
};

}  // namespace halogen
