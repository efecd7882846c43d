// One symbolic run of a function or a block, repeated until it finds nothing new.
#include <algorithm>
#include <utility>

#include "generator/frontend/compiler/conditionals.hpp"
#include "generator/frontend/compiler/divergences.hpp"
#include "generator/frontend/compiler/referenced_declarations.hpp"
#include "generator/frontend/lifter.hpp"

namespace halogen::frontend {

using clang::QualType;
using ir::Expr;
using Origin = Input::Origin;

constexpr int kMostRuns = 8;

Function lift(const clang::FunctionDecl& function, const Directions& directions,
              const Block& block) {
  const CompilerChecks& checks = directions.compiler_checks;
  const std::vector declarations = collect_referenced_declarations(function, block.statements);
  checks.divergences.check_function(function, declarations);
  Knowledge knowledge;
  for (int settled_runs = 0;;) {
    const int revision = knowledge.revision;
    Lifter lifter(function, directions, block, knowledge);
    std::optional<Function> result;
    try {
      result = lifter.run();
    } catch (const Restart&) {
      continue;
    } catch (const Problem& problem) {
      if (problem.tag == "too-large") throw;
      // It may come of a guess that this run has since corrected.
      if (revision == knowledge.revision &&
          (lifter.addressing() == knowledge.addressing || settled_runs == kMostRuns))
        throw;
    }
    if (revision != knowledge.revision) continue;
    if (result && lifter.addressing() == knowledge.addressing) {
      checks.conditionals.add_dependences(function, declarations, result->macros);
      return std::move(*result);
    }
    knowledge.addressing = lifter.addressing();
    if (settled_runs++ == kMostRuns) {
      refuse(location_of(function.getASTContext(), function.getLocation()), "layout",
             "the layouts of this function's arrays do not settle",
             "give each layout an array of its own");
    }
  }
}

Lifter::Lifter(const clang::FunctionDecl& function, const Directions& directions,
               const Block& block, Knowledge& knowledge)
    : function_(function),
      context_(function.getASTContext()),
      directions_(directions),
      block_(block),
      knowledge_(knowledge) {
  machine_.resolve = [this](const Address& address, bool writing) {
    return resolve(address, writing);
  };
  machine_.note_guarded_access = [this](const std::string& guard) {
    pointer_guards_.note_access(guard, builder().get_reachability(), machine_.where);
  };
}

void Lifter::restart() {
  ++knowledge_.revision;
  throw Restart();
}

Lifter::Focus::Focus(Lifter& lifter, clang::SourceRange range)
    : machine_(lifter.machine_), previous_(machine_.where) {
  const bool in_runtime = lifter.frame_ != nullptr && is_in_runtime(lifter.frame_->function);
  if (range.isValid() && !in_runtime) machine_.where = location_of(lifter.context_, range);
}

void Lifter::unsupported(const std::string& what, std::string way_out) const {
  refuse(machine_.where, "unsupported", what + " cannot be lifted",
         way_out.empty() ? "move it out of the annotated function" : std::move(way_out));
}

Function Lifter::run() {
  const Focus focus(*this, function_.getLocation());
  if (function_.isConstexpr() || function_.isVariadic() ||
      !isa<clang::CompoundStmt>(function_.getBody()) ||
      isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function_)) {
    unsupported("this kind of function", "move its loops to an ordinary function");
  }
  Frame frame{&function_};
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function_);
  if (method != nullptr && method->isImplicitObjectMemberFunction()) {
    frame.self = input_record(*method->getParent(), {"(*this)", Origin::kParameter, true});
  } else if (block_.statements.empty()) {
    result_.callee = global_spelling(function_).substr(context_.getLangOpts().CPlusPlus ? 0 : 2);
  }
  for (const clang::VarDecl* variable :
       std::vector(knowledge_.outer_variables.begin(), knowledge_.outer_variables.end()))
    global(*variable);
  if (block_.statements.empty()) {
    run_function(std::move(frame));
  } else {
    run_block(std::move(frame));
  }
  write_back();
  if (callee_is_exact_) result_.floating_point = ir::FloatingPoint::kExact;
  const ir::FloatingPoint mode = result_.floating_point.value_or(directions_.floating_point);
  settle_rewrites(mode);
  // The next run needs no more of this one.
  if (knowledge_.revision != first_revision_ || addressing() != knowledge_.addressing) return {};
  arrays_.finish();
  pointer_guards_.finish();
  builder().cut();
  result_.accesses = builder().accesses();
  result_.program = builder().finish(mode);
  result_.program.assumes_default_rounding =
      directions_.compiler_checks.has_dynamic_rounding && mode == ir::FloatingPoint::kExact;
  result_.twins = builder().twins(result_.program);
  return std::move(result_);
}

void Lifter::run_function(Frame frame) {
  for (const clang::ParmVarDecl* parameter : function_.parameters()) {
    const QualType type = parameter->getType();
    const std::string name = parameter->getNameAsString();
    const QualType value_type = type.getNonReferenceType().getCanonicalType().getUnqualifiedType();
    result_.parameters.push_back(
        {type->isVariablyModifiedType() ? "void*" : global_spelling(context_, value_type),
         name.empty() ? fmt::format("halogen_unnamed_{}", result_.parameters.size()) : name,
         !type->isLValueReferenceType()});
    if (!name.empty()) frame.variables[parameter] = input(type, {name, Origin::kParameter, false});
  }
  const Ref result = run_body(std::move(frame));
  if (function_.getReturnType()->isVoidType()) return;
  const auto* value = std::get_if<Expr>(&result->content);
  if (value == nullptr || !(*value)->is_constant() || is_real((*value)->type) ||
      !function_.getReturnType()->isBuiltinType())
    unsupported("a result that is not a constant integer",
                "write the result through a pointer or a reference");
  result_.result = (*value)->bits;
}

void Lifter::run_block(Frame frame) {
  for (Ref* flag : {&frame.returned, &frame.broke, &frame.continued})
    *flag = make(ir::boolean(false));
  frame_ = &frame;
  // The function's mode holds in each of its blocks.
  for (const clang::Stmt* statement : function_.getBody()->children()) {
    const Pragma* pragma = pragma_at(statement);
    if (pragma != nullptr &&
        (pragma->kind == Pragma::Kind::kFp || pragma->kind == Pragma::Kind::kPipeline))
      apply(*pragma, statement);
  }
  for (std::size_t n = 0; n < block_.statements.size(); ++n) {
    *block_.reached = n;
    execute_block(block_.statements.slice(n, 1));
  }
  *block_.reached = block_.statements.size();
  frame_ = nullptr;
}

void Lifter::write_back() {
  for (const External& external : std::vector(externals_)) {
    // The source does not read it here.
    const std::string guard = std::exchange(external.leaf->guard, {});
    const Expr value = machine_.scalar(external.leaf);
    if (value == external.on_entry) continue;
    if (!is_native(context_, external.type)) {
      refuse(machine_.where, "side-effect",
             fmt::format("'{}' is assigned, and outlives the call", external.source.expression),
             "give it the type float, double, int, long or bool");
    }
    // The check on the output stands for the one on the input.
    ir::Scalar& on_entry =
        *std::ranges::find(builder().program().scalars, external.on_entry->name, &ir::Scalar::name);
    on_entry.by_address = false;
    on_entry.is_assigned = true;
    const Ref output = raw_input(external.type, external.source, Input::Form::kVariable);
    // Behind a pointer that is null unless a flag is on, it must not be stored otherwise.
    const bool is_optional = value->op == ir::Op::kSelect && value->operands[0]->is_invariant() &&
                             value->operands[2] == external.on_entry;
    builder().forbid_twins(result_.inputs.back().name);
    machine_.branch(ir::both(pointer_guards_.get_condition(guard),
                             is_optional ? value->operands[0] : ir::boolean(true)),
                    [&] { machine_.assign(output, make(value)); });
  }
}

}  // namespace halogen::frontend
