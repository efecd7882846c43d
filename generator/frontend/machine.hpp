// The variables of a symbolic run. Both arms of a branch are run and their effects merged, and the
// body of a loop is run once, for an arbitrary iteration.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "generator/frontend/access_log.hpp"
#include "generator/frontend/knowledge.hpp"
#include "generator/frontend/program_builder.hpp"

namespace clang {
class FunctionDecl;
}

namespace halogen::frontend {

struct Object;
using Ref = std::shared_ptr<Object>;

struct Undefined {
  std::optional<ir::Type> type;
};
/// A value that cannot be followed. Using it is a refusal with these words.
struct Opaque {
  std::string tag;
  std::string message;
  std::string way_out;
};
/// A struct, array, tuple or closure.
struct Members {
  std::vector<Ref> list;
};
/// A pointer, or a reference that is a member.
struct Pointer {
  Ref target;
};
/// What a pointer into an array of variables points to.
struct Cursor {
  Ref array;
  ir::Expr position;
};
/// What a pointer from outside points to, until it is first followed.
struct Deferred {
  std::function<Ref()> make;
  Ref made;
};
/// One of two objects, as from `?:`.
struct Choice {
  ir::Expr condition;
  Ref if_true;
  Ref if_false;
};
struct Element {
  ir::Expr access;
};
struct FieldHandle {
  std::string name;
  std::vector<ir::Bounds> box;  ///< Along i, j and k.
};
/// A Field variable that is one of two. Unlike a Choice, it is a value, and can be assigned.
struct FieldChoice : Choice {};
struct StageHandle {
  std::size_t id;
};
struct FunctionHandle {
  const clang::FunctionDecl* function;
};

using Content =
    std::variant<Undefined, ir::Expr, Opaque, Members, Pointer, Choice, Element, FieldHandle,
                 StageHandle, FunctionHandle, Address, Cursor, Deferred, FieldChoice>;

enum class Constness : std::uint8_t { kVariable, kConst, kConstexpr };

struct Object {
  Content content;
  std::string name;  ///< Of the variable that it is, or is a part of.
  Key key = 0;       ///< Zero for a temporary.
  Key root = 0;  ///< Of the array that it is, or is in, if that could be kept in memory instead.
  bool external = false;  ///< It outlives the call.
  Constness constness = Constness::kVariable;
  std::uint64_t born = 0;   ///< When it was made.
  std::uint64_t fresh = 0;  ///< When it was last assigned on every path.
  std::set<std::size_t> reading_stages;
  std::string guard;  ///< For an input behind pointers, as in Input.
};

class Machine {
 public:
  explicit Machine(Knowledge& knowledge) : knowledge_(knowledge) {}

  ProgramBuilder& builder() { return builder_; }

  /// Gives the Element at an address, or the number that was there on entry.
  std::function<Ref(const Address&, bool writing)> resolve;

  /// Receives the guard of each object that has one, when that is read or assigned.
  std::function<void(const std::string& guard)> note_guarded_access;

  /// The place in the source that refusals point to.
  ir::Location where;

  Ref make(Content content);
  /// Counts as a read. An opaque value is refused.
  const Content& inspect(const Ref& object);
  ir::Expr scalar(const Ref& object);
  template <class Handle>
  Handle handle(const Ref& object) {
    if (const auto* found = std::get_if<Handle>(&inspect(object))) return *found;
    refuse_indirect();
  }

  Ref member(const Ref& object, std::size_t number);
  std::size_t member_count(const Ref& object);
  Ref dereference(const Ref& pointer);
  Ref copy(const Ref& object);
  void assign(const Ref& target, const Ref& source);
  void set(const Ref& leaf, Content content);
  /// Names an object and its parts, for messages and generated code.
  void name(const Ref& object, const std::string& name);

  /// Lets the next run know an object and its parts again.
  void identify(const Ref& object, Key key, Key root = 0);

  using Action = llvm::function_ref<void()>;
  void branch(ir::Expr condition, Action if_true, Action if_false = nullptr);
  /// For a pointer or Field, an invariant condition that decides what it is, unless the path has.
  ir::Expr open_choice(const Ref& object);
  /// As for AccessLog.
  std::optional<std::string> find_conflict(std::size_t operand_count,
                                           llvm::function_ref<void(std::size_t)> evaluate_operand) {
    return accesses_.find_conflict(operand_count, clock_, evaluate_operand);
  }
  /// Runs `action` and takes back what it assigned. Returns how many objects that was.
  std::size_t try_out(Action action);

  /// Runs `body` as any one iteration of a loop. What `counter` holds afterwards is left to the
  /// caller.
  void iterate(Key key, const ir::Loop& header, std::int64_t step, const Ref& counter, Action body);

  /// Runs `body` to define a stage, whose results it returns with loads as their leaves.
  Ref define_stage(const std::string& name, llvm::function_ref<Ref()> body);
  Ref call_stage(const Ref& stage, const std::vector<ir::Expr>& indices);
  /// The kind of outer variable from which the stage being defined has read this number. In a plain
  /// build that decides whether an optimiser can fold it. With no such variable, it can.
  Constness captured_as(double number) const;
  const std::string& stage_name(const StageHandle& stage) const { return stages_[stage.id].name; }

 private:
  struct State {
    Content content;
    std::uint64_t fresh;
  };
  using Changes = llvm::MapVector<Ref, State, std::map<Ref, unsigned>>;
  struct Journal {
    std::uint64_t start;
    Changes before;
  };
  struct Assignment {
    Content before;
    ir::Location where;
    ir::Expr when;
  };
  struct Iteration {
    std::uint64_t start;
    std::size_t path;  ///< How many conditions lead to the loop.
    Ref counter;
    std::set<Ref> inherited;    ///< Read before this iteration assigned them.
    std::set<ir::Expr> starts;  ///< What the variables that it assigns hold at its start.
    llvm::MapVector<Ref, Assignment, std::map<Ref, unsigned>> assigned;
    std::map<std::size_t, ir::Location> stage_uses;
  };
  /// Where a variable is between iterations.
  struct Cell {
    Ref leaf;
    Assigned known;
    ir::Expr initial = nullptr;
    ir::Expr element = nullptr;  ///< Null if the variable follows from the iteration's number.
    ir::Expr start = nullptr;
  };
  struct StageState {
    std::string name;
    std::uint64_t start;
    Ref results;
    std::set<std::size_t> reading_stages;
    std::string changed_input;  ///< Not empty once the stage is stale.
    ir::Location changed_at;
    std::map<double, Constness> captured;
  };

  [[noreturn]] void refuse_indirect() const;
  /// True or false, if a branch around this place has tested it.
  ir::Expr decided(ir::Expr condition);
  void note_read(const Ref& object);
  AccessLog::Storage get_storage(ir::Expr element);
  void store(const Ref& leaf, State state);
  Changes run_and_undo(Action action);
  Content merge(ir::Expr condition, const Content& a, const Content& b);
  Ref instantiate(const Ref& results, const std::vector<ir::Expr>& indices);
  void invalidate(std::set<std::size_t> stages, const std::string& input);
  void check_fresh(std::size_t stage, const ir::Location& use) const;

  // machine_loops.cpp
  void note_assignment(const Ref& leaf);
  std::vector<Cell> make_cells(const LoopKnowledge& known);
  ir::Expr load_cell(const Cell& cell, ir::Expr iterations);
  void learn(LoopKnowledge& known, const Ref& leaf, const Assigned& found);
  void forget(LoopKnowledge& known, const Ref& leaf, bool carried, const ir::Location& place);
  /// A choice among options with no default leaves what an earlier point computed, which would make
  /// the points depend on each other. This assumes that the option is one of those listed.
  ir::Expr without_stale_default(ir::Expr value);

  Knowledge& knowledge_;
  int first_revision_ = knowledge_.revision;
  std::map<Key, std::weak_ptr<Object>> identified_;
  ProgramBuilder builder_;
  AccessLog accesses_;
  bool trying_ = false;
  std::uint64_t clock_ = 0;
  std::vector<Journal> journals_;
  std::vector<Iteration> iterations_;
  std::vector<StageState> stages_;
  std::map<std::string, std::set<std::size_t>> stages_reading_field_;
};

}  // namespace halogen::frontend
