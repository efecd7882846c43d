// Where an entry point keeps its fields, and how it brings their halos up to date.
#pragma once

#include <map>
#include <string>

#include "generator/emit/entry.hpp"

namespace halogen {

class Placement {
 public:
  explicit Placement(Entry& entry) : entry_(entry) {}

  /// Says that this variable holds the rt::Use of a field, with the memory that stages address.
  void locate(const std::string& field, const std::string& variable) { located_[field] = variable; }
  const std::string& located(const std::string& field) const;

  /// Gives storage to the local fields that `is_wanted`. `place` turns the text of a Use into that
  /// of one with storage, and `name` gives a field's variable.
  void place_locals(Lines& lines, llvm::function_ref<bool(const ir::Field&)> is_wanted,
                    llvm::function_ref<std::string(const std::string& use, Type type)> place,
                    llvm::function_ref<std::string(const ir::Field&)> name);
  /// The same on a CPU, from the variable `workspace`.
  void place_locals(Lines& lines, llvm::function_ref<bool(const ir::Field&)> is_wanted,
                    const std::string& workspace);

  /// The statements that run a group on those of `points` that are this rank's. `code` gives them
  /// for a group of stages, on a box.
  std::string run(const Group& group, const std::string& points,
                  llvm::function_ref<std::string(const std::string& points)> code) const;
  /// The statement after the last group, if one is needed.
  std::string finish() const;

 private:
  std::string copy_sides(const Group& group, const std::string& points) const;

  Entry& entry_;
  std::map<std::string, std::string> located_;
};

}  // namespace halogen
