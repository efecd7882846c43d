#include <llvm/Support/SaveAndRestore.h>

#include "generator/frontend/compiler/dependent_constants.hpp"
#include "generator/frontend/lifter.hpp"
#include "generator/frontend/syntax.hpp"

namespace halogen::frontend {

using clang::Stmt;
using ir::Expr;

/// A longer local array is kept in memory.
constexpr std::uint64_t kMostVariables = 1024;

void Lifter::execute(const Stmt* statement) {
  if (statement == nullptr) return;
  const Focus focus(*this, statement->getBeginLoc());
  if (pragma_at(statement) != nullptr) {
    throw Problem(Problem::Severity::kError, "pragma", machine_.where,
                  "this pragma takes the place of a statement",
                  "put braces around it and the statement that follows");
  }
  if (const auto* expression = dyn_cast<clang::Expr>(statement)) {
    for_each_choice(*statement, [&] { evaluate(expression); });
    return;
  }
  switch (statement->getStmtClass()) {
    case Stmt::NullStmtClass: break;
    case Stmt::CompoundStmtClass: {
      const auto* block = cast<clang::CompoundStmt>(statement);
      if (block->hasStoredFPFeatures())
        unsupported("a block with floating-point pragmas of its own");
      execute_block({block->body_begin(), block->body_end()});
      break;
    }
    case Stmt::AttributedStmtClass:
      execute(cast<clang::AttributedStmt>(statement)->getSubStmt());
      break;
    case Stmt::DeclStmtClass:
      for (const clang::Decl* declaration : cast<clang::DeclStmt>(statement)->decls()) {
        if (const auto* declared = dyn_cast<clang::VarDecl>(declaration)) declare(*declared);
        if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(declaration))
          measure(alias->getUnderlyingType());
      }
      break;
    case Stmt::IfStmtClass: execute_if(*cast<clang::IfStmt>(statement)); break;
    case Stmt::SwitchStmtClass: execute_switch(*cast<clang::SwitchStmt>(statement)); break;
    case Stmt::ReturnStmtClass:
      if (const clang::Expr* value = cast<clang::ReturnStmt>(statement)->getRetValue()) {
        const Ref result = bind(frame_->function->getReturnType(), evaluate(value));
        // A number is held as one, so that it can come out of a loop.
        machine_.set(frame_->result, frame_->function->getReturnType()->isArithmeticType()
                                         ? Content(machine_.scalar(result))
                                         : Pointer{result});
      }
      machine_.set(frame_->returned, ir::boolean(true));
      break;
    case Stmt::BreakStmtClass: machine_.set(frame_->broke, ir::boolean(true)); break;
    case Stmt::ContinueStmtClass: machine_.set(frame_->continued, ir::boolean(true)); break;
    case Stmt::ForStmtClass:
      for_each_choice(*statement, [&] { execute_for(*cast<clang::ForStmt>(statement)); });
      break;
    case Stmt::CXXForRangeStmtClass:
      for_each_choice(*statement,
                      [&] { execute_range_for(*cast<clang::CXXForRangeStmt>(statement)); });
      break;
    case Stmt::WhileStmtClass: {
      const auto* loop = cast<clang::WhileStmt>(statement);
      if (loop->hasVarStorage()) unsupported("a declaration in a loop's condition");
      execute_while(*loop, {loop->getCond(), loop->getBody(), nullptr, true});
      break;
    }
    case Stmt::DoStmtClass: {
      const auto* loop = cast<clang::DoStmt>(statement);
      execute_while(*loop, {loop->getCond(), loop->getBody(), nullptr, false});
      break;
    }
    // Outside a team of the function's own, these would share the work of a caller's team.
    case Stmt::OMPForDirectiveClass:
    case Stmt::OMPForSimdDirectiveClass:
    case Stmt::OMPSingleDirectiveClass:
    case Stmt::OMPMasterDirectiveClass:
    case Stmt::OMPCriticalDirectiveClass:
    case Stmt::OMPAtomicDirectiveClass:
    case Stmt::OMPBarrierDirectiveClass:
      if (!in_team_) unsupported("an OpenMP directive outside a parallel region of the function");
      [[fallthrough]];
    case Stmt::OMPParallelDirectiveClass:
    case Stmt::OMPParallelForDirectiveClass:
    case Stmt::OMPParallelForSimdDirectiveClass:
    case Stmt::OMPSimdDirectiveClass: {
      const llvm::SaveAndRestore team(in_team_,
                                      in_team_ || !isa<clang::OMPSimdDirective>(statement));
      for (const Stmt* part : parts_of(*statement)) execute(part);
      break;
    }
    default: unsupported(describe_construct(*statement));
  }
}

Expr Lifter::running() {
  Expr left = ir::boolean(false);
  for (const Ref& flag : {frame_->returned, frame_->broke, frame_->continued})
    left = ir::either(left, machine_.scalar(flag));
  return ir::logical_not(left);
}

void Lifter::while_running(llvm::function_ref<bool()> step) {
  while (step()) {
    const Expr condition = running();
    if (condition->is_true()) continue;
    machine_.branch(condition, [&] {
      for (const Ref& flag : {frame_->returned, frame_->broke, frame_->continued}) {
        if (!machine_.scalar(flag)->is_false()) machine_.set(flag, ir::boolean(false));
      }
      while_running(step);
    });
    return;
  }
}

void Lifter::execute_block(llvm::ArrayRef<Stmt*> statements) {
  if (statements.empty()) return;
  while_running([&] {
    const Stmt* statement = statements.front();
    statements = statements.drop_front();
    if (const Pragma* pragma = pragma_at(statement)) {
      apply(*pragma, statement);
    } else {
      execute(statement);
    }
    return !statements.empty();
  });
}

void Lifter::execute_if(const clang::IfStmt& statement) {
  if (statement.isConsteval()) {
    if (in_constant_context_) unsupported("'if consteval' in a constant expression");
    return execute(statement.isNegatedConsteval() ? statement.getThen() : statement.getElse());
  }
  execute(statement.getInit());
  execute(statement.getConditionVariableDeclStmt());
  machine_.branch(
      statement.hasVarStorage() ? truth(statement.getCond())
                                : decision(statement.getCond(), statement.getIfLoc()),
      [&] { execute(statement.getThen()); }, [&] { execute(statement.getElse()); });
}

void Lifter::execute_switch(const clang::SwitchStmt& statement) {
  execute(statement.getInit());
  execute(statement.getConditionVariableDeclStmt());
  const auto* body = dyn_cast<clang::CompoundStmt>(statement.getBody());
  if (body == nullptr) unsupported("a switch without braces");

  // Each label is the entry to a block that runs from it to the end, unless that breaks first.
  std::vector<Stmt*> statements;
  std::vector<std::pair<const clang::CaseStmt*, std::size_t>> cases;
  std::optional<std::size_t> default_start;
  for (Stmt* next : body->body()) {
    for (; auto* label = dyn_cast<clang::SwitchCase>(next); next = label->getSubStmt()) {
      const auto* numbered = dyn_cast<clang::CaseStmt>(label);
      if (numbered != nullptr && numbered->caseStmtIsGNURange()) unsupported("a range of cases");
      if (numbered != nullptr) {
        cases.emplace_back(numbered, statements.size());
      } else {
        default_start = statements.size();
      }
    }
    statements.push_back(next);
  }
  std::size_t labels = 0;
  for (const clang::SwitchCase* label = statement.getSwitchCaseList(); label != nullptr;
       label = label->getNextSwitchCase())
    ++labels;
  if (labels != cases.size() + (default_start ? 1 : 0))
    unsupported("a case label inside another statement");

  const Expr value = scalar(statement.getCond());
  for (const clang::SwitchCase* label = statement.getSwitchCaseList();
       label != nullptr && !value->is_constant(); label = label->getNextSwitchCase())
    note_branch({label->getKeywordLoc(), label->getColonLoc()}, label->getColonLoc(), true);
  const llvm::SaveAndRestore broke(frame_->broke, make(ir::boolean(false)));
  const auto enter = [&](std::size_t start) {
    execute_block(llvm::ArrayRef(statements).drop_front(start));
  };
  const auto try_case = [&](this const auto& self, std::size_t n) -> void {
    if (n == cases.size()) return enter(default_start.value_or(statements.size()));
    machine_.branch(
        arithmetic("==", value, scalar(cases[n].first->getLHS()), statement.getCond()->getType()),
        [&] { enter(cases[n].second); }, [&] { self(n + 1); });
  };
  try_case(0);
}

void Lifter::declare(const clang::VarDecl& declaration) {
  const Focus focus(*this, declaration.getLocation());
  if (!declaration.hasLocalStorage()) {
    // A static's initialiser must not be skipped, so it has to be a constant.
    global(declaration);
    return;
  }
  if (declaration.hasAttr<clang::CleanupAttr>()) unsupported("a variable with a cleanup function");
  const clang::QualType type = declaration.getType();
  const auto* decomposition = dyn_cast<clang::DecompositionDecl>(&declaration);
  const std::string name = decomposition != nullptr ? "" : declaration.getNameAsString();
  const llvm::SaveAndRestore named(declared_name_, name.empty() ? declared_name_ : name);
  measure(type);
  const Key key = key_of(&declaration);
  const auto* array = context_.getAsConstantArrayType(type);
  if (type->isArrayType() &&
      (array == nullptr || type->isVariablyModifiedType() ||
       knowledge_.arrays_in_memory.contains(key) ||
       (!declaration.hasInit() && context_.getConstantArrayElementCount(array) > kMostVariables))) {
    frame_->variables[&declaration] = local_raw_array(declaration);
    return;
  }
  // The compiler evaluates these initialisers, and so does Clang.
  const bool is_constant = declaration.hasInit() && !type->isReferenceType() &&
                           declaration.isUsableInConstantExpressions(context_);
  Ref object = is_unevaluated_constexpr(declaration) ? evaluate_constant_initializer(declaration)
               : is_constant && declaration.evaluateValue() != nullptr
                   ? constant(*declaration.evaluateValue(), type)
                   : nullptr;
  if (!object) {
    // GCC tries a const integer as a constant first, and succeeds with libm where Clang does not.
    const bool may_be_constant = declaration.isConstexpr() ||
                                 (declaration.mightBeUsableInConstantExpressions(context_) &&
                                  !type->isReferenceType() && may_call_libm(declaration.getInit()));
    const llvm::SaveAndRestore constant_context(in_constant_context_,
                                                in_constant_context_ || may_be_constant);
    object =
        bind(type, declaration.hasInit() ? evaluate(declaration.getInit()) : blank(type, false));
  }
  frame_->variables[&declaration] = object;
  machine_.identify(
      object, key,
      array != nullptr && is_native(context_, context_.getBaseElementType(type)) ? key : 0);
  if (type.isConstQualified()) {
    object->constness = declaration.isUsableInConstantExpressions(context_) ? Constness::kConstexpr
                                                                            : Constness::kConst;
  }
  if (decomposition == nullptr) {
    if (!is_in_runtime(frame_->function)) machine_.name(object, name);
    return;
  }
  for (const clang::BindingDecl* binding : decomposition->bindings()) {
    const clang::VarDecl* holder = binding->getHoldingVar();
    const Ref part = evaluate(holder != nullptr ? holder->getInit() : binding->getBinding());
    machine_.name(part, binding->getNameAsString());
    frame_->variables[binding] = part;
  }
}

}  // namespace halogen::frontend
