#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>

#include <set>
#include <string>
#include <vector>

#include "generator/analysis/footprints.hpp"
#include "generator/frontend/loop_tree.hpp"
#include "generator/frontend/pending_stores.hpp"
#include "generator/ir/names.hpp"
#include "generator/ir/program.hpp"

namespace halogen::frontend {

/// When the source gets to a statement.
struct Reachability {
  ir::Expr condition;  ///< Invariant, and necessary.
  bool is_certain;     ///< It is also sufficient.
};

/// Assembles a program from the loops, reads and writes of one symbolic run through a function.
/// While a loop is open, its variable is index(depth). Only at the end is it known to be an axis or
/// a host loop.
///
/// The run is cut into stages at each loop. A variable can hold a loaded value across such cuts, so
/// each load is stamped with its stage. If the element may be overwritten before a later stage uses
/// the value, the first stage saves it.
class ProgramBuilder {
 public:
  ProgramBuilder();

  ir::Program& program() { return program_; }
  std::string claim(const std::string& name) { return names_.claim(name); }
  Path& path() { return path_; }
  int depth() const { return static_cast<int>(open_.size()); }
  const Nesting& nesting() const { return open_; }
  /// Of the open loops' variables.
  std::vector<ir::Bounds> ranges() const;
  std::vector<std::int64_t> steps() const;
  /// Counts the writes to anything but variables.
  std::size_t write_count() const { return write_count_; }
  bool in_producer() const { return in_producer_; }

  /// Suggests a name for a value in generated code.
  void label(ir::Expr value, const std::string& name, const ir::Location& where);
  /// Gives a value a place, unless it has one.
  void locate(ir::Expr value, const ir::Location& where) {
    labels_.try_emplace(value, ir::Label{value, "", where});
  }

  /// Declares a local field, of which each iteration of the loops in `scope` has its own.
  void add_local(ir::Field field, Nesting scope);
  /// Returns the element of a new local field that has no subscripts. It goes if nothing needs it.
  ir::Expr add_variable(const std::string& name, ir::Type type) {
    return add_variable(name, type, open_);
  }

  /// `element` is a load of a field or of a producer's result.
  ir::Expr read(ir::Expr element, const ir::Location& where);
  void write(ir::Expr element, ir::Expr value, const ir::Location& where);

  Reachability get_reachability() const;
  /// No other field may be the same memory as a part of this raw array.
  void forbid_twins(const std::string& array) { arrays_without_twins_.insert(array); }

  /// A call that gets here with the invariant `condition` false runs as written.
  void assume(ir::Expr condition, const std::string& text);

  /// Ends the current stage. The run ends with this too.
  void cut();
  void open_loop(ir::Loop loop, std::int64_t step, const ir::Location& where);
  void close_loop();

  /// Returns the producer's indices.
  std::vector<ir::Expr> open_producer(int rank, const ir::Location& where);
  /// The stores' targets are the results at those indices.
  void close_producer(ir::Stage producer);

  /// Applies to a producer, or to the nests that write a field.
  void hint(const std::string& name, ir::Stage::Hint hint) { hints_[name] = hint; }

  /// For its footprints alone: every read and write that the source makes of its callers' arrays,
  /// whether or not anything comes of it. Nothing if the function has producers.
  std::optional<ir::Program> accesses() const;
  ir::Program finish(ir::FloatingPoint mode);
  /// After that, the fields for which the program is as right if they are one array.
  ir::FieldPairs twins(const ir::Program& program) const;

 private:
  ir::Expr add_variable(const std::string& name, ir::Type type, Nesting scope);

  /// As `accesses`, less those of producers.
  ir::Program list_accesses() const;
  /// Returns what the source is certain to access, if it has raw arrays.
  Footprints mark_masked_fields();
  void check_reach(ir::Expr element, const ir::Location& where) const;
  void add_stage(ir::Stage stage);
  void save_overwritten_values();
  void remove_dead_variables();
  std::string spell(ir::Expr element, const Nesting& nesting) const;

  ir::Program program_;
  LoopTree tree_;
  ir::Names names_;
  Path path_;
  Nesting open_;
  PendingStores pending_;
  llvm::DenseMap<ir::Expr, ir::Label> labels_;
  llvm::MapVector<ir::Expr, ir::Expr> read_when_;  ///< For each stamped load.

  std::map<std::string, ir::Stage::Hint> hints_;
  std::set<std::string> arrays_without_twins_;
  std::size_t write_count_ = 0;
  bool in_producer_ = false;
};

}  // namespace halogen::frontend
