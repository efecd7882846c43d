#include "generator/frontend/compiler/referenced_declarations.hpp"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <llvm/ADT/SetVector.h>

#include "generator/frontend/types.hpp"

namespace halogen::frontend {
namespace {

class ReferenceCollector : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  ReferenceCollector() {
    ShouldVisitImplicitCode = true;
    ShouldVisitTemplateInstantiations = true;
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* use) override { return add(use->getDecl()); }
  bool VisitMemberExpr(const clang::MemberExpr* use) override { return add(use->getMemberDecl()); }
  bool VisitCXXConstructExpr(const clang::CXXConstructExpr* use) override {
    return add(use->getConstructor());
  }
  bool VisitConceptReference(const clang::ConceptReference* use) override {
    return add(use->getNamedConcept());
  }
  bool VisitTypedefType(const clang::TypedefType* use) override { return add(use->getDecl()); }
  bool VisitUsingType(const clang::UsingType* use) override {
    return add(use->getDecl()->getTargetDecl());
  }
  bool VisitTagType(const clang::TagType* use) override { return add(use->getDecl()); }
  bool VisitTemplateSpecializationType(const clang::TemplateSpecializationType* use) override {
    if (use->isTypeAlias()) add(use->getTemplateName().getAsTemplateDecl());
    return !use->isSugared() || TraverseType(use->desugar());
  }

  std::vector<const clang::NamedDecl*> take_closure() {
    // The list grows during the loop.
    for (std::size_t index = 0; index < declarations_.size(); ++index) {
      const clang::NamedDecl* declaration = declarations_[index];
      if (is_standard_declaration(*declaration)) continue;
      for (const clang::Decl* redeclaration : declaration->redecls())
        traverse_definition(*redeclaration);
    }
    return {declarations_.begin(), declarations_.end()};
  }

 private:
  bool add(const clang::Decl* declaration) {
    if (declaration != nullptr)
      declarations_.insert(cast<clang::NamedDecl>(declaration->getCanonicalDecl()));
    return true;
  }

  void traverse_definition(const clang::Decl& declaration) {
    if (const auto* record = dyn_cast<clang::RecordDecl>(&declaration)) {
      // Its member functions count only where they are called.
      if (!record->isThisDeclarationADefinition()) return;
      for (const clang::FieldDecl* field : record->fields()) add(field);
      for (const clang::QualType base : bases_of(*record)) TraverseType(base);
      return;
    }
    if (const auto* enclosing_type = dyn_cast<clang::TagDecl>(declaration.getDeclContext()))
      add(enclosing_type);
    const auto* function = dyn_cast<clang::FunctionDecl>(&declaration);
    if (function != nullptr && function->getPrimaryTemplate() != nullptr) {
      for (const clang::NamedDecl* parameter :
           *function->getPrimaryTemplate()->getTemplateParameters())
        TraverseDecl(parameter);
    }
    TraverseDecl(&declaration);
  }

  llvm::SetVector<const clang::NamedDecl*> declarations_;
};

/// Visits the declarations outside function bodies.
class DeclarationScanner : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  DeclarationSummary summary;

  DeclarationScanner() { ShouldVisitTemplateInstantiations = true; }

  bool TraverseDecl(const clang::Decl* declaration) override {
    const auto* named = dyn_cast_if_present<clang::NamedDecl>(declaration);
    if (named != nullptr && named->isInvalidDecl())
      summary.invalid_names.insert(named->getNameAsString());
    const auto* variable = dyn_cast_if_present<clang::VarDecl>(declaration);
    if (variable != nullptr && variable->hasInit())
      summary.initializers.push_back(variable->getInit()->getSourceRange());
    const auto* function = dyn_cast_if_present<clang::FunctionDecl>(declaration);
    if (function == nullptr) return DynamicRecursiveASTVisitorBase::TraverseDecl(declaration);
    if (function->doesThisDeclarationHaveABody() && function->getBody() != nullptr &&
        !is_in_std(function))
      summary.function_bodies.push_back(function->getBody()->getSourceRange());
    return true;
  }
};

}  // namespace

bool may_affect_declaration(const std::set<std::string>& tokens,
                            const clang::NamedDecl& declaration) {
  if (declaration.getParentFunctionOrMethod() != nullptr || isa<clang::FieldDecl>(declaration) ||
      (is_standard_declaration(declaration) && !isa<clang::FunctionDecl>(declaration)) ||
      (is_in_runtime(&declaration) && isa<clang::TypeDecl>(declaration)))
    return false;
  if ((tokens.contains("using") && tokens.contains("namespace")) ||
      (tokens.contains("pragma") && tokens.contains("pack") && isa<clang::RecordDecl>(declaration)))
    return true;
  if (declaration.getIdentifier() != nullptr) return tokens.contains(declaration.getName().str());
  const clang::OverloadedOperatorKind kind = declaration.getDeclName().getCXXOverloadedOperator();
  return kind != clang::OO_None && tokens.contains("operator") &&
         tokens.contains(clang::getOperatorSpelling(kind));
}

DeclarationSummary summarize_declarations(const clang::ASTContext& context) {
  DeclarationScanner scanner;
  scanner.TraverseDecl(context.getTranslationUnitDecl());
  return std::move(scanner.summary);
}

bool is_standard_declaration(const clang::NamedDecl& declaration) {
  const clang::SourceManager& sources = declaration.getASTContext().getSourceManager();
  const clang::SourceLocation location = sources.getExpansionLoc(declaration.getLocation());
  const auto* function = dyn_cast<clang::FunctionDecl>(&declaration);
  return location.isInvalid() || (is_in_std(&declaration) && sources.isInSystemHeader(location)) ||
         sources.getFilename(location).starts_with(HALOGEN_CLANG_RESOURCE_DIR) ||
         (function != nullptr && function->getBuiltinID() != 0) ||
         (sources.isInExternCSystemHeader(location) && !is_in_runtime(&declaration) &&
          isa<clang::FunctionDecl, clang::TypedefNameDecl>(declaration));
}

std::vector<const clang::NamedDecl*> collect_referenced_declarations(
    const clang::FunctionDecl& function, llvm::ArrayRef<clang::Stmt*> statements) {
  ReferenceCollector collector;
  if (statements.empty()) collector.TraverseDecl(&function);
  for (const clang::Stmt* statement : statements) collector.TraverseStmt(statement);
  return collector.take_closure();
}

}  // namespace halogen::frontend
