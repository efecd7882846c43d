#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <functional>
#include <string>
#include <vector>

#include "generator/emit/entry.hpp"

namespace halogen {

/// One node for each field, result and scalar that the stages or `others` mention, outputs first.
std::vector<ir::Expr> parameters_of(std::span<const ir::Stage* const> stages,
                                    std::span<const ir::Expr> others = {});

/// A load that needs a name, because the stores come last and must not show through to it.
bool is_stored_over(const ir::Stage& stage, ir::Expr node);

/// Opens a `for` over a variable of type Range.
std::string loop_header(const ir::Loop& loop, const std::string& range);

/// A target's part in writing what one column does.
struct ColumnSteps {
  std::function<std::string(const ir::Loop&)> range;  ///< Of a loop that counts, as a Range.
  std::function<std::string(const ir::Loop&)> repeat_header;
  std::function<void(const Member&)> add_member;
  std::function<void(int sweep)> end_level = [](int) {};
};

/// Adds each member, inside its loops.
void add_column_steps(const Group& group, ir::Names& names, Lines& lines, const ColumnSteps& steps);

/// For a loop that ends on data, the nest in it that decides whether to go on.
const ir::Stage& flag_setter(const Group& group, const ir::Loop& loop);

/// Opens such a loop on a CPU. It goes on while any point of `box` does.
std::string repeat_header(Entry& entry, const Group& group, const ir::Loop& loop,
                          const std::string& box);

/// The function that computes one stage on a CPU, less the loops, which are each target's own.
class StageCode {
 public:
  /// `result_type` gives the C++ type that holds a producer's result.
  StageCode(Entry& entry, const Group& group, const Member& member, Dialect dialect,
            llvm::function_ref<std::string(ir::Expr)> result_type);

  /// The fields, results and scalars that the stage mentions, outputs first.
  const std::vector<std::string>& arguments() const { return arguments_; }
  /// Their declarations. `passing` is "&", or nothing to pass views by value.
  std::vector<std::string> parameters(std::string_view passing) const;

  /// Holds comment, function, i, j, k, statements, and hoisted: those that are constant along i.
  TemplateValues& values() { return values_; }
  const std::string& variable(const std::string& role) { return values_.at(role).string_value(); }
  /// Adds a variable to `values`.
  const std::string& claim(const std::string& role);
  ir::Names& names() { return names_; }
  const std::vector<ir::Loop>& axes() const { return axes_; }

 private:
  void collect_arguments(Entry& entry, const Member& member,
                         llvm::function_ref<std::string(ir::Expr)> result_type);
  void declare_carries(CppWriter& writer, const Member& member, Lines& outside);
  /// g++ makes one instruction of a minimum or maximum only if it sees no constant in it.
  void hide_limits(CppWriter& writer, std::span<const ir::Expr> roots, Lines& outside);
  /// Adds the definitions of a body that skips arms, and returns the variable of each arm's test.
  std::vector<std::string> add_parts(const CppWriter& writer, const Skips& skips,
                                     std::span<const CppWriter::Definition> definitions,
                                     const llvm::DenseSet<ir::Expr>& exported, Lines& lines);
  void write_body(CppWriter writer, const Group& group, const Member& member,
                  const std::set<std::string>& guarded);

  const ir::Stage& stage_;
  Dialect dialect_;
  ir::Names names_;
  std::vector<ir::Loop> axes_;
  std::vector<std::string> arguments_;
  std::vector<std::string> types_;
  std::size_t view_count_ = 0;
  TemplateValues values_;
};

}  // namespace halogen
