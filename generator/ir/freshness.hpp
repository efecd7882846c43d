// A producer is computed wherever it is read, so its inputs must hold still while it is in use.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "generator/ir/program.hpp"

namespace halogen::ir {

/// For each result of a producer seen so far, the fields that it reads, through any chain.
class Sources {
 public:
  void add(const Stage& producer);

  /// The fields that these values read, directly or through producers.
  std::set<std::string> of(std::span<const Expr> values) const;
  /// The fields that these values read through producers.
  std::set<std::string> behind_producers(std::span<const Expr> values) const;

 private:
  std::map<std::string, std::set<std::string>> fields_;
};

struct StaleRead {
  const Stage* producer;
  std::string field;
  const Stage* writer;
  const Stage* reader;
};

/// A producer that `reader` uses although `writer` has changed its input, or is changing it.
std::optional<StaleRead> find_stale_read(const Program& program);

}  // namespace halogen::ir
