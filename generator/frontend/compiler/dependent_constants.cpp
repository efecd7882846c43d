#include "generator/frontend/compiler/dependent_constants.hpp"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprConcepts.h>
#include <llvm/ADT/SetVector.h>

#include "generator/frontend/compiler/referenced_declarations.hpp"
#include "generator/ir/arithmetic.hpp"

namespace halogen::frontend {
namespace {

bool is_libm_function(const clang::NamedDecl& declaration) {
  if (declaration.getIdentifier() == nullptr || !is_standard_declaration(declaration)) return false;
  llvm::StringRef name = declaration.getName();
  name.consume_front("__builtin_");
  return ir::find_math_function(name) != nullptr ||
         (name.consume_back("f") && ir::find_math_function(name) != nullptr);
}

/// Each overload, if the call is dependent.
std::vector<const clang::NamedDecl*> list_callees(const clang::CallExpr& call) {
  if (const clang::FunctionDecl* callee = call.getDirectCallee()) return {callee};
  std::vector<const clang::NamedDecl*> callees;
  if (const auto* overloads =
          dyn_cast<clang::OverloadExpr>(call.getCallee()->IgnoreParenImpCasts())) {
    for (const clang::NamedDecl* overload : overloads->decls())
      callees.push_back(overload->getUnderlyingDecl());
  }
  return callees;
}

class DependentConstantFinder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  std::vector<ClangError> calls;

  explicit DependentConstantFinder(const std::function<bool(clang::SourceLocation)>& is_user_code)
      : is_user_code_(is_user_code) {}

  bool TraverseDecl(const clang::Decl* declaration) override {
    return declaration == nullptr ||
           (!isa<clang::TranslationUnitDecl>(declaration) &&
            !is_user_code_(declaration->getLocation())) ||
           DynamicRecursiveASTVisitorBase::TraverseDecl(declaration);
  }
  bool TraverseTemplateArgumentLoc(const clang::TemplateArgumentLoc& argument) override {
    if (argument.getArgument().getKind() == clang::TemplateArgument::Expression)
      check_constant(argument.getSourceExpression());
    return DynamicRecursiveASTVisitorBase::TraverseTemplateArgumentLoc(argument);
  }
  bool VisitArrayTypeLoc(clang::ArrayTypeLoc array) override {
    const clang::Expr* size = array.getSizeExpr();
    return size == nullptr || !size->isInstantiationDependent() || check_constant(size);
  }
  bool VisitConceptDecl(const clang::ConceptDecl* declaration) override {
    return check_constant(declaration->getConstraintExpr());
  }
  bool VisitTemplateDecl(const clang::TemplateDecl* declaration) override {
    return check_constant(declaration->getTemplateParameters()->getRequiresClause());
  }
  bool VisitFunctionDecl(const clang::FunctionDecl* function) override {
    return check_constant(function->getTrailingRequiresClause().ConstraintExpr);
  }
  bool VisitRequiresExpr(const clang::RequiresExpr* expression) override {
    for (const clang::concepts::Requirement* requirement : expression->getRequirements()) {
      const auto* nested = llvm::dyn_cast<clang::concepts::NestedRequirement>(requirement);
      if (nested != nullptr && !nested->hasInvalidConstraint())
        check_constant(nested->getConstraintExpr());
    }
    return true;
  }

 private:
  /// Returns true, to go on with the traversal.
  bool check_constant(const clang::Stmt* expression) {
    if (may_call_libm(expression))
      calls.push_back({"a call of libm in a template's constant", {expression->getBeginLoc()}});
    return true;
  }

  const std::function<bool(clang::SourceLocation)>& is_user_code_;
};

}  // namespace

bool may_call_libm(const clang::Stmt* expression) {
  llvm::SetVector<const clang::Stmt*> reached;
  reached.insert(expression);
  // The list grows during the loop.
  for (std::size_t index = 0; index < reached.size(); ++index) {
    const clang::Stmt* part = reached[index];
    if (part == nullptr || isa<clang::UnaryExprOrTypeTraitExpr>(part)) continue;
    reached.insert_range(part->children());
    if (const auto* call = dyn_cast<clang::CallExpr>(part)) {
      for (const clang::NamedDecl* callee : list_callees(*call)) {
        if (is_libm_function(*callee)) return true;
        const clang::FunctionDecl* function = callee->getAsFunction();
        if (function != nullptr && function->isConstexpr() && !is_standard_declaration(*function))
          reached.insert(function->getBody());
      }
    } else if (const auto* use = dyn_cast<clang::DeclRefExpr>(part)) {
      const auto* variable = dyn_cast<clang::VarDecl>(use->getDecl());
      if (variable != nullptr && variable->getType().isConstQualified())
        reached.insert(variable->getAnyInitializer());
    }
  }
  return false;
}

std::vector<ClangError> find_dependent_libm_constants(
    const clang::ASTContext& context,
    const std::function<bool(clang::SourceLocation)>& is_user_code) {
  DependentConstantFinder finder(is_user_code);
  finder.TraverseDecl(context.getTranslationUnitDecl());
  return std::move(finder.calls);
}

}  // namespace halogen::frontend
