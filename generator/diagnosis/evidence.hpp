// A snapshot of a call, in the terms of the program's fields.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "generator/diagnosis/inquiry.hpp"
#include "validate/snapshot.hpp"

namespace halogen::diagnosis {

class Evidence {
 public:
  /// Both must outlive it.
  Evidence(const ir::Program& program, const validate::Snapshot& snapshot);

  ir::Inputs inputs() const;
  /// For each output that fails, by its name in the source, the samples that a store may reach.
  std::vector<std::pair<std::string, std::vector<Probe>>> probes(Evaluator& evaluator) const;
  /// The stages that each failing output depends on, and if there are such, no other output.
  std::vector<const ir::Stage*> suspects() const;

 private:
  /// Where a field lies in an item.
  struct Position {
    const validate::Snapshot::Item* item;
    std::int64_t offset = 0;
    ir::Point strides;  ///< Only in a raw array.
  };

  Number scalar(ir::Expr node) const;
  std::array<int, 3> point_in_item(const ir::Field& field, const ir::Point& element) const;

  const ir::Program& program_;
  const validate::Snapshot& snapshot_;
  std::map<std::string, Position> positions_;
  std::map<std::string, std::string> twins_;
};

}  // namespace halogen::diagnosis
