#include "generator/frontend/syntax.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace halogen::frontend {
namespace {

using clang::Stmt;

bool has_loop(const Stmt& statement, std::set<const Stmt*>& seen) {
  return contains(statement, [&](const Stmt& part) {
    const auto* call = dyn_cast<clang::CallExpr>(&part);
    const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
    const Stmt* body =
        callee != nullptr && !callee->isInStdNamespace() ? callee->getBody() : nullptr;
    return is_loop(part) || (body != nullptr && seen.insert(body).second && has_loop(*body, seen));
  });
}

bool jumps(const Stmt& statement, bool in_loop, bool in_switch) {
  if (isa<clang::LambdaExpr>(statement)) return false;
  if (isa<clang::ReturnStmt, clang::GotoStmt, clang::IndirectGotoStmt, clang::LabelStmt>(statement))
    return true;
  if (isa<clang::BreakStmt>(statement)) return !in_loop && !in_switch;
  if (isa<clang::ContinueStmt>(statement)) return !in_loop;
  if (isa<clang::SwitchCase>(statement) && !in_switch) return true;
  return std::ranges::any_of(parts_of(statement), [&](const Stmt* part) {
    return jumps(*part, in_loop || is_loop(statement),
                 in_switch || isa<clang::SwitchStmt>(statement));
  });
}

bool is_name_of(const Stmt* statement, const clang::ValueDecl& variable) {
  const auto* expression = dyn_cast<clang::Expr>(statement);
  const auto* name =
      expression != nullptr ? dyn_cast<clang::DeclRefExpr>(expression->IgnoreParens()) : nullptr;
  return name != nullptr && name->getDecl() == &variable;
}

/// Whether it is used other than by reading or assigning its value.
bool escapes(const Stmt& statement, const clang::VarDecl& variable) {
  return contains(statement, [&](const Stmt& parent) {
    const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&parent);
    const auto* binary = dyn_cast<clang::BinaryOperator>(&parent);
    const auto* unary = dyn_cast<clang::UnaryOperator>(&parent);
    const bool is_plain = isa<clang::ParenExpr, clang::UnaryExprOrTypeTraitExpr>(parent) ||
                          (cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue) ||
                          (binary != nullptr && binary->isAssignmentOp()) ||
                          (unary != nullptr && unary->isIncrementDecrementOp());
    return !is_plain && std::ranges::any_of(parts_of(parent), [&](const Stmt* part) {
      return is_name_of(part, variable);
    });
  });
}

enum class Fate : std::uint8_t { kUntouched, kRead, kOverwritten };

Fate fate_in(const Stmt* statement, const clang::VarDecl& variable);

Fate fate_in(std::span<const Stmt* const> sequence, const clang::VarDecl& variable) {
  bool certain = true;
  for (const Stmt* statement : sequence) {
    const Fate fate = fate_in(statement, variable);
    if (fate == Fate::kRead || (fate == Fate::kOverwritten && certain)) return fate;
    certain = certain && (statement == nullptr || !frontend::jumps(*statement));
    // What follows an assignment cannot see the old value, though a jump may have passed both.
    if (fate == Fate::kOverwritten) break;
  }
  return Fate::kUntouched;
}

/// What a statement does to the value that a variable has before it.
Fate fate_in(const Stmt* statement, const clang::VarDecl& variable) {
  if (statement == nullptr || !mentions(*statement, variable)) return Fate::kUntouched;
  const auto perhaps = [](Fate fate) { return fate == Fate::kRead ? fate : Fate::kUntouched; };
  if (const auto* assignment = dyn_cast<clang::BinaryOperator>(statement);
      assignment != nullptr && assignment->getOpcode() == clang::BO_Assign &&
      is_name_of(assignment->getLHS(), variable)) {
    return mentions(*assignment->getRHS(), variable) ? Fate::kRead : Fate::kOverwritten;
  }
  if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) {
    const Fate first =
        fate_in(std::array<const Stmt*, 2>{loop->getInit(), loop->getCond()}, variable);
    if (first != Fate::kUntouched) return first;
    return fate_in(loop->getInc(), variable) == Fate::kRead
               ? Fate::kRead
               : perhaps(fate_in(loop->getBody(), variable));
  }
  if (const auto* branch = dyn_cast<clang::IfStmt>(statement);
      branch != nullptr && !branch->hasInitStorage() && !branch->hasVarStorage()) {
    const Fate then = fate_in(branch->getThen(), variable);
    const Fate otherwise = fate_in(branch->getElse(), variable);
    if (mentions(*branch->getCond(), variable) || otherwise == Fate::kRead) return Fate::kRead;
    return then == otherwise ? then : perhaps(then);
  }
  if (isa<clang::CompoundStmt, clang::OMPExecutableDirective>(statement))
    return fate_in(parts_of(*statement), variable);
  if (isa<clang::WhileStmt>(statement)) return perhaps(fate_in(parts_of(*statement), variable));
  return Fate::kRead;
}

/// Nothing if `last` is not inside `statement`.
std::optional<Fate> fate_after(const Stmt& statement, const Stmt& last,
                               const clang::VarDecl& variable) {
  if (&statement == &last) return Fate::kUntouched;
  const std::vector<const Stmt*> parts = parts_of(statement);
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    const std::optional<Fate> fate = fate_after(**part, last, variable);
    if (!fate) continue;
    if (fate != Fate::kUntouched) return fate;
    if (isa<clang::CompoundStmt>(statement))
      return fate_in(std::span(part + 1, parts.end()), variable);
    const bool comes_round =
        is_loop(statement) && std::ranges::any_of(parts, [&](const Stmt* other) {
          return fate_in(other, variable) == Fate::kRead;
        });
    return comes_round ? Fate::kRead : Fate::kUntouched;
  }
  return std::nullopt;
}

}  // namespace

std::vector<const Stmt*> parts_of(const Stmt& statement) {
  if (const auto* directive = dyn_cast<clang::OMPExecutableDirective>(&statement))
    return directive->hasAssociatedStmt() ? std::vector{directive->getRawStmt()}
                                          : std::vector<const Stmt*>();
  std::vector<const Stmt*> parts(statement.child_begin(), statement.child_end());
  std::erase(parts, nullptr);
  return parts;
}

bool contains(const Stmt& statement, llvm::function_ref<bool(const Stmt&)> predicate) {
  return predicate(statement) || std::ranges::any_of(parts_of(statement), [&](const Stmt* part) {
           return contains(*part, predicate);
         });
}

bool is_loop(const Stmt& statement) {
  return isa<clang::ForStmt, clang::CXXForRangeStmt, clang::WhileStmt, clang::DoStmt>(statement);
}

bool has_loop(const Stmt& statement) {
  std::set<const Stmt*> seen;
  return has_loop(statement, seen);
}

bool has_loop_inside(const Stmt& statement) {
  return std::ranges::any_of(parts_of(statement), [](const Stmt* part) { return has_loop(*part); });
}

bool mentions(const Stmt& statement, const clang::ValueDecl& variable) {
  return contains(statement, [&](const Stmt& part) { return is_name_of(&part, variable); });
}

bool is_unevaluated_constexpr(const clang::VarDecl& variable) {
  const clang::VarDecl* definition = nullptr;
  const clang::Expr* initializer = variable.getAnyInitializer(definition);
  return variable.isConstexpr() && initializer != nullptr && !initializer->isValueDependent() &&
         definition->evaluateValue() == nullptr;
}

bool can_inline(const clang::FunctionDecl& function) {
  std::set<const Stmt*> seen;
  const auto may_recurse = [&](this const auto& self, const Stmt& body) -> bool {
    return contains(body, [&](const Stmt& part) {
      const auto* call = dyn_cast<clang::CallExpr>(&part);
      const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
      const Stmt* next =
          callee != nullptr && !callee->isInStdNamespace() ? callee->getBody() : nullptr;
      return isa<clang::AddrLabelExpr>(part) || next == function.getBody() ||
             (callee != nullptr && callee->hasAttr<clang::ReturnsTwiceAttr>()) ||
             (next != nullptr && seen.insert(next).second && self(*next));
    });
  };
  return !function.isVariadic() && !function.hasAttr<clang::NoInlineAttr>() &&
         !function.hasAttr<clang::TargetAttr>() && !function.hasAttr<clang::TargetClonesAttr>() &&
         !may_recurse(*function.getBody());
}

std::string describe_construct(const Stmt& statement) {
  switch (statement.getStmtClass()) {
    case Stmt::GotoStmtClass:
    case Stmt::IndirectGotoStmtClass: return "'goto'";
    case Stmt::LabelStmtClass: return "a label";
    case Stmt::CXXTryStmtClass: return "'try'";
    case Stmt::GCCAsmStmtClass: return "'asm'";
    case Stmt::CXXNewExprClass: return "'new'";
    case Stmt::CXXDeleteExprClass: return "'delete'";
    case Stmt::StringLiteralClass: return "a string";
    case Stmt::StmtExprClass: return "a statement expression";
    default:
      return fmt::format("{} of the kind '{}'",
                         isa<clang::Expr>(statement) ? "an expression" : "a statement",
                         statement.getStmtClassName());
  }
}

bool jumps(const Stmt& statement) { return jumps(statement, false, false); }

bool may_change(const Stmt& body, const clang::VarDecl& variable) {
  if (variable.getType().isConstQualified()) return false;
  return variable.getType()->isReferenceType() || escapes(body, variable) ||
         contains(body, [&](const Stmt& part) {
           const auto* binary = dyn_cast<clang::BinaryOperator>(&part);
           const auto* unary = dyn_cast<clang::UnaryOperator>(&part);
           return (binary != nullptr && binary->isAssignmentOp() &&
                   is_name_of(binary->getLHS(), variable)) ||
                  (unary != nullptr && is_name_of(unary->getSubExpr(), variable));
         });
}

bool is_live_after(const Stmt& body, const Stmt& last, const clang::VarDecl& variable) {
  return escapes(body, variable) ||
         contains(
             body,
             [](const Stmt& part) { return isa<clang::LabelStmt, clang::CXXTryStmt>(part); }) ||
         fate_after(body, last, variable) == Fate::kRead;
}

}  // namespace halogen::frontend
