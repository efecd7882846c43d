// The parts of a function's entry point that all targets share.
#pragma once

#include <fmt/format.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <map>
#include <string>
#include <vector>

#include "generator/emit/cpp_writer.hpp"
#include "generator/emit/text.hpp"
#include "generator/schedule/schedule.hpp"

namespace halogen {

/// Source text, built a line at a time.
class Lines {
 public:
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (!text_.empty()) text_ += '\n';
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

std::string comma_separated(const std::vector<std::string>& items);

std::string hull_of(const std::vector<std::string>& boxes);

/// The expression for the points that are read from `box`.
std::string reach_of(const std::string& box, const Reach& reach);

class Entry {
 public:
  /// `view` is the class template through which stages address fields.
  Entry(const Schedule& schedule, std::string view, bool on_device = false);

  const Schedule& schedule() const { return schedule_; }
  const ir::Program& program() const { return *schedule_.program; }
  /// The scope of the program's own names, and the entry point's scope inside it.
  const ir::Names& globals() const { return globals_; }
  ir::Names& names() { return names_; }
  /// The variables that the skeletons share.
  TemplateValues& values() { return values_; }
  const std::string& variable(const std::string& role) { return values_.at(role).string_value(); }

  /// The names of the entry point's parameters, in order.
  const std::vector<std::string>& parameter_names() const { return parameter_names_; }
  /// The variable that holds the points of a nest.
  const std::string& domain_of(const ir::Stage& nest) const;
  /// The expression for the columns of a group, or for the points of its nests.
  std::string points_of(const Group& group) const;
  std::string text(ir::Expr value) const { return writer_.write(value); }
  /// Null unless one group of columns keeps the field to itself.
  const ColumnLocal* column_local(const std::string& field) const;
  std::string range_text(const ir::Bounds& bounds) const;
  /// The variable that holds a field's rt::Use.
  const std::string& use_of(const std::string& field) const { return uses_.at(field); }
  /// The statement that follows the work, if a call may pad fields.
  std::string finish_padding() const;
  /// Whether ranks may share the work. Then the variable "distribution" is an rt::Distribution.
  bool is_distributed() const { return schedule_.is_distributed(); }
  /// The variable that holds a group's rt::Footing.
  const std::string& footing_of(const Group& group) const { return footings_.at(&group); }
  /// Two rt::Reach.
  std::string reach_text(const Offsets2d& reach) const;
  std::string view_type(const ir::Field& field) const;
  /// The view of a result that is kept whole.
  std::string view_type(ir::Expr result) const;

  /// Adds the definitions that `writer` needs for these invariants.
  void define(CppWriter& writer, const std::vector<ir::Expr>& values, Lines& lines);
  /// The names of the sites that a recording build counts, in order.
  const std::vector<std::string>& sites() const { return sites_; }

  /// "I, J, K", for a load of a field or result.
  std::string axis_tags(ir::Expr load) const;

  /// Declares the box of each member, last first, and returns their names. A producer's box is
  /// what its readers reach, and a nest's is `nest_box`.
  std::map<const ir::Stage*, std::string> declare_boxes(
      const Group& group, Lines& lines, llvm::function_ref<std::string(const ir::Stage&)> nest_box);

  /// Adds each group's code, inside its host loops. `add_time_loop` does so for a whole TimeLoop.
  void add_groups(Lines& lines, llvm::function_ref<void(const Group&)> add_group,
                  llvm::function_ref<void(const TimeLoop&)> add_time_loop = nullptr);

 private:
  struct Domain {
    SymbolicBox box;
    std::string name;
  };

  void declare_parameters(Lines& lines, bool on_device);
  void declare_domains(Lines& lines);
  void declare_uses();
  /// Adds what the entry point needs to know of the accesses that data may avoid.
  std::string wrap_use(const ir::Field& field, const std::string& use, Lines& lines);
  void declare_assumptions(bool on_device);
  void declare_expectations();
  void declare_footings(Lines& lines);
  std::string raw_use(const ir::Field& field, const std::string& boxes, Lines& lines);
  std::string box_text(SymbolicBox box, const std::vector<int>& axes, Lines& lines);
  std::string region_text(const Region& region, const std::vector<int>& axes, Lines& lines);

  const Schedule& schedule_;
  std::string view_;
  ir::Names globals_;
  ir::Names names_{&globals_};
  std::set<std::string> written_;
  CppWriter writer_{Dialect::kScalar};
  TemplateValues values_;
  std::vector<std::string> parameter_names_;
  std::vector<std::string> sites_;
  std::vector<Domain> domains_;
  std::map<std::string, std::string> uses_;
  std::map<const Group*, std::string> footings_;
  std::map<std::string, std::string> memory_;  ///< The arguments that say where each input lies.
};

}  // namespace halogen
