// The symbolic interpreter behind lift(). Its members are spread over the lift_*.cpp files.
#pragma once

#include <map>
#include <set>
#include <span>

#include "generator/frontend/clang.hpp"
#include "generator/frontend/integers.hpp"
#include "generator/frontend/lift.hpp"
#include "generator/frontend/machine.hpp"
#include "generator/frontend/pointer_guards.hpp"
#include "generator/frontend/pragmas.hpp"
#include "generator/frontend/refusal.hpp"
#include "generator/frontend/types.hpp"
#include "generator/ir/arithmetic.hpp"
#include "generator/ir/build.hpp"

namespace halogen::frontend {

/// A pointer's elements up to this one can be read on entry, as scalars.
constexpr std::int64_t kMostEntryValues = 64;
constexpr std::size_t kDeepestCall = 1000;

class Lifter {
 public:
  Lifter(const clang::FunctionDecl& function, const Directions& directions, const Block& block,
         Knowledge& knowledge);

  Function run();
  const std::map<std::string, Addressing>& addressing() const { return arrays_.found(); }

 private:
  using Action = Machine::Action;
  using Arguments = std::vector<Ref>;

  /// One active call. The last three say whether control has left the current statement.
  struct Frame {
    const clang::FunctionDecl* function = nullptr;
    std::map<const clang::ValueDecl*, Ref> variables;
    Ref self;
    Ref result;
    Ref returned;
    Ref broke;
    Ref continued;
  };

  /// Points refusals at a piece of source for as long as it lives, unless that is our own header.
  class Focus {
   public:
    Focus(Lifter& lifter, clang::SourceRange range);
    ~Focus() { machine_.where = std::move(previous_); }
    Focus(const Focus&) = delete;
    Focus& operator=(const Focus&) = delete;

   private:
    Machine& machine_;
    ir::Location previous_;
  };

  [[noreturn]] void unsupported(const std::string& what, std::string way_out = {}) const;
  std::string spell(clang::QualType type) const {
    return type.getAsString(context_.getPrintingPolicy());
  }
  ProgramBuilder& builder() { return machine_.builder(); }
  Ref make(Content content) { return machine_.make(std::move(content)); }
  ir::Expr scalar(const clang::Expr* expression);
  /// C does not convert its conditions.
  ir::Expr truth(const clang::Expr* expression);
  /// The same for the condition of the `if` or `?` at `token`, which it notes as a branch.
  ir::Expr decision(const clang::Expr* expression, clang::SourceLocation token);
  /// A label has no text to wrap, so its `range` only describes it.
  void note_branch(clang::SourceRange range, clang::SourceLocation token, bool is_label);
  Key key_of(const void* node) const { return llvm::hash_combine(place_, node); }
  [[noreturn]] void restart();

  // lift.cpp
  void run_function(Frame frame);
  void run_block(Frame frame);
  void write_back();

  // lift_inputs.cpp
  struct Source {
    std::string expression;
    Input::Origin origin;
    bool external = false;
    std::string guard;  ///< The pointers that must be set for the expression to be valid.
    std::string stem;   ///< For its name, if the expression makes a poor one.
    /// For a part that the host file cannot name, the object that it lies in, and how far.
    std::string owner;
    std::int64_t offset = 0;
  };
  Ref opaque_member(const std::string& name);
  Ref hidden_part(clang::QualType type, const Source& whole, const std::string& name,
                  std::int64_t offset);
  Ref input_member(const clang::RecordDecl& record, const clang::FieldDecl& field,
                   const Source& source);
  Ref outer_lambda(const clang::LambdaExpr& lambda);
  Ref outer_variable(const clang::VarDecl& variable);
  Ref input(clang::QualType type, const Source& source);
  Ref input_field(clang::QualType type, const Source& source);
  Ref input_record(const clang::RecordDecl& record, const Source& source);
  ir::Expr input_scalar(clang::QualType type, const Source& source, const std::string& stem = {});
  void add_locator(clang::QualType type, const Source& source, const std::string& scalar);
  ir::Field declare_field(clang::QualType type, const std::string& name);
  /// C has no way to name a global that a local hides.
  bool is_hidden(const clang::VarDecl& global) const;
  Ref global(const clang::VarDecl& variable);
  /// For a constexpr variable that Clang cannot evaluate. Calls of libm are folded as GCC folds
  /// them.
  Ref evaluate_constant_initializer(const clang::VarDecl& variable);
  Ref constant(const clang::APValue& value, clang::QualType type);

  // lift_pragmas.cpp
  const Pragma* pragma_at(const clang::Stmt* statement) const;
  void apply(const Pragma& pragma, const clang::Stmt* statement);
  void apply_to(const Pragma& pragma, const clang::Expr* argument);
  void apply_extent(const clang::Expr* array, const clang::Expr* first, const clang::Expr* length);
  void assume(ir::Expr condition, const std::string& text);
  void assume_of_data(ir::Expr condition);
  /// For a failed assertion or a throw: a call that would get here runs as written.
  Ref give_up_at_run_time();

  // lift_expressions.cpp
  Ref evaluate(const clang::Expr* expression);
  Ref dispatch(const clang::Expr* expression);
  void require_plain(clang::QualType type) const;
  Ref evaluate_constant(const clang::ConstantExpr& expression);
  /// For operands that a compiler may evaluate in any order. Refuses them if the order matters.
  void evaluate_unordered(std::size_t operand_count,
                          llvm::function_ref<void(std::size_t)> evaluate_operand);
  Arguments evaluate_arguments(llvm::ArrayRef<const clang::Expr*> operands);
  Ref evaluate_assignment(const clang::BinaryOperator& op);
  Ref variable(const clang::ValueDecl* declaration);
  Ref field_of(const Ref& object, const clang::FieldDecl& field);
  Ref cast_value(const clang::CastExpr& cast);
  Ref base_of(const clang::CastExpr& cast);
  Ref unary(const clang::UnaryOperator& op);
  Ref binary(const clang::BinaryOperator& op);
  Ref conditional(const clang::ConditionalOperator& op);
  Ref closure(const clang::LambdaExpr& lambda);
  /// The object for a variable or member of this type: a copy, or the same one for a reference.
  Ref bind(clang::QualType type, const Ref& value);
  Ref bind_member(clang::QualType type, const Ref& value);
  ir::Type type_of(clang::QualType type) const;
  ir::Expr convert(ir::Expr value, clang::QualType from, clang::QualType to);
  ir::Expr arithmetic(std::string_view symbol, ir::Expr left, ir::Expr right, clang::QualType type);

  // lift_aggregates.cpp
  Ref blank(clang::QualType type, bool zeroed);
  Ref initialiser_list(clang::QualType type, llvm::ArrayRef<clang::Expr*> values,
                       const clang::Expr* filler);
  /// Runs `initialize`, and refuses the object if that leaves a pointer to it anywhere.
  void initialize_object(const Ref& object, clang::QualType type, Arguments arguments,
                         Action initialize);
  /// Calls `action` on matching parts of two objects, none of which is an array in memory.
  void for_each_part(const Ref& first, const Ref& second, clang::QualType type,
                     llvm::function_ref<void(const Ref&, const Ref&)> action);
  void assign_object(const Ref& target, const Ref& source, clang::QualType type);
  void swap_objects(const Ref& first, const Ref& second, clang::QualType type);

  // lift_pointers.cpp
  ir::Expr elements_in(clang::QualType type);
  /// Notes the lengths in a variably modified type: as written, or else as `expression` has them.
  void measure(clang::QualType type, const std::string& expression = {});
  Ref displaced(const Ref& target, clang::QualType type, ir::Expr distance);
  Ref advance(const Ref& pointer, clang::QualType type, ir::Expr distance);
  Ref pointee(const Ref& pointer);
  Ref settled(const Ref& target);
  Ref decayed(const Ref& array);
  Ref element_of(const Ref& array, ir::Expr number);
  ir::Expr index_value(const clang::Expr* index);
  std::pair<Ref, ir::Expr> evaluate_offset(const clang::Expr* pointer, const clang::Expr* index);
  Ref recast(const clang::CastExpr& cast);
  ir::Expr is_set(const clang::Expr* pointer);
  Ref raw_input(clang::QualType element, const Source& source, Input::Form form);
  /// Not before it is used, since a struct may lead to its own kind.
  Ref followed_later(const std::string& expression, const std::function<Ref()>& input);
  Ref input_pointer(clang::QualType type, const Source& source);
  Ref local_raw_array(const clang::VarDecl& declaration);
  Ref resolve(const Address& address, bool writing);
  /// Null unless the element can be read on entry, as a scalar.
  ir::Expr find_entry_value(const Address& address);

  // lift_calls.cpp
  Ref call(const clang::CallExpr& expression);
  /// `callee` is in the standard library or the C library, and the user has not replaced it.
  bool is_library_function(const clang::FunctionDecl& callee) const;
  void require_memberwise_copy(clang::QualType type) const;
  Ref construct(const clang::CXXConstructExpr& expression);
  Ref invoke(const clang::FunctionDecl& callee, const Ref& self, const Arguments& arguments);
  Ref run_body(Frame frame);
  Ref call_runtime(const clang::FunctionDecl& callee, const clang::CallExpr& expression,
                   const Ref& self, const Arguments& arguments);
  /// The box of a Domain. Ranks may then share the program's work.
  Ref whole_of(const Ref& domain);
  Ref field_element(const clang::CXXMethodDecl& method, const Ref& field, const Arguments& indices);
  Ref local_array(clang::QualType type, const Ref& box);
  Ref define_stage(clang::QualType type, const Ref& function);
  Ref name_results(const Ref& value, clang::QualType type, const std::string& name,
                   const std::vector<ir::Expr>& indices, ir::Stage& producer);

  // lift_operators.cpp
  /// Whether to take the rule that this instance of `detail::fires` names.
  Ref decide_rewrite(const clang::FunctionDecl& fires, const Ref& keeps_bits);
  /// Runs again if the rewrites were decided for another mode than the function turns out to have.
  void settle_rewrites(ir::FloatingPoint mode);
  [[noreturn]] void refuse_depth() const;

  // lift_library.cpp: the standard library.
  Ref call_library(const clang::FunctionDecl& callee, const clang::CallExpr& expression,
                   const Ref& self, const Arguments& arguments);
  Ref call_math(const std::string& name, const clang::CallExpr& expression,
                const Arguments& arguments);
  /// Null if the compiler leaves this call on constants to the library.
  ir::Expr fold_constant_call(const ir::MathFunction& function, const clang::CallExpr& expression,
                              std::span<const ir::Expr> values);
  Ref call_selection(const std::string& name, const clang::FunctionDecl& callee,
                     Arguments arguments);
  Ref make_tuple(clang::QualType type, const Arguments& values,
                 const std::vector<clang::QualType>& types);
  Arguments tuple_elements(const Ref& tuple, clang::QualType type);
  Ref converted(const Ref& value, clang::QualType from, clang::QualType to);

  // lift_statements.cpp
  void execute(const clang::Stmt* statement);
  void execute_block(llvm::ArrayRef<clang::Stmt*> statements);
  void execute_if(const clang::IfStmt& statement);
  void execute_switch(const clang::SwitchStmt& statement);
  void declare(const clang::VarDecl& declaration);
  /// Runs `step` while it returns true, on the paths that have not returned or left the loop.
  void while_running(llvm::function_ref<bool()> step);
  ir::Expr running();

  // lift_loops.cpp
  /// Runs a statement with loops once for each array that a pointer in it may have been set to.
  void for_each_choice(const clang::Stmt& statement, Action action);
  void execute_for(const clang::ForStmt& loop);
  void execute_range_for(const clang::CXXForRangeStmt& loop);
  struct LoopParts {
    const clang::Expr* condition;
    const clang::Stmt* body;
    const clang::Expr* increment;
    bool tests_first;
  };
  /// The values first, first + step and so on, short of `stop`.
  struct Count {
    std::string name;
    ir::Expr first;
    ir::Expr stop;
    std::int64_t step;
    Ref counter;

    /// It may be negative.
    ir::Expr iterations() const;
  };
  void execute_while(const clang::Stmt& loop, const LoopParts& parts);
  void execute_repeating(const clang::Stmt& loop, const LoopParts& parts);
  void execute_counted(const clang::Stmt& loop, const Count& count,
                       llvm::function_ref<void(ir::Expr)> body);
  void execute_iteration(const clang::Stmt* body);
  void run_while_running(llvm::function_ref<void()> action);
  void unroll(llvm::function_ref<bool()> step);
  bool should_unroll(const clang::Stmt& loop, const clang::Stmt& body,
                     const clang::ValueDecl& variable, const Count& count);
  std::optional<Count> counted_loop(const clang::ForStmt& loop);

  /// A number from outside that outlives the call.
  struct External {
    Ref leaf;
    ir::Expr on_entry;
    clang::QualType type;
    Source source;
  };

  const clang::FunctionDecl& function_;
  clang::ASTContext& context_;
  const Directions& directions_;
  const Block& block_;
  Knowledge& knowledge_;
  int first_revision_ = knowledge_.revision;
  Machine machine_{knowledge_};
  RawArrays arrays_{machine_.builder(), knowledge_.addressing};
  IntegerArithmetic integers_{machine_.builder(), machine_.where};
  Key place_ = 0;            ///< The calls and unrolled iterations that lead here.
  std::int64_t copies_ = 1;  ///< That unrolling makes of the current statement.
  bool in_team_ = false;
  bool in_constant_initializer_ = false;
  bool in_constant_context_ = false;  ///< Where std::is_constant_evaluated() may be true.
  std::vector<External> externals_;
  llvm::DenseMap<const clang::Expr*, ir::Expr> lengths_;
  /// For what a pointer from outside points to: that pointer, and the scalar that says if it is
  /// set.
  std::map<Ref, std::pair<Source, ir::Expr>> pointer_sources_;
  Ref alarm_;
  Function result_;
  PointerGuards pointer_guards_{result_.inputs};
  Frame* frame_ = nullptr;
  std::vector<const clang::FunctionDecl*> calls_;  ///< That are being expanded, outermost first.
  long steps_ = 0;
  bool callee_is_exact_ = false;
  std::map<const clang::VarDecl*, Ref> globals_;
  std::string declared_name_;  ///< Of the variable whose initialiser is being evaluated.
};

}  // namespace halogen::frontend
