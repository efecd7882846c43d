#include "generator/frontend/instances.hpp"

#include <fmt/format.h>

#include "generator/frontend/types.hpp"

namespace halogen::frontend {
namespace {

using clang::FunctionDecl;
using clang::TemplateArgument;

bool can_be_named_in(const TemplateArgument& argument, const FunctionDecl& pattern) {
  const auto nameable = [&](const TemplateArgument& part) {
    return can_be_named_in(part, pattern);
  };
  if (argument.getKind() == TemplateArgument::Pack)
    return llvm::all_of(argument.pack_elements(), nameable);
  if (argument.getKind() != TemplateArgument::Type)
    return argument.getKind() == TemplateArgument::Integral;
  const clang::QualType type = argument.getAsType().getCanonicalType();
  if (type->isPointerType()) return nameable(type->getPointeeType());
  const clang::TagDecl* tag = type->getAsTagDecl();
  if (tag == nullptr) return type->isBuiltinType();
  const clang::Decl* first = tag->getCanonicalDecl();
  if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(tag)) {
    if (!llvm::all_of(instance->getTemplateArgs().asArray(), nameable)) return false;
    first = instance->getSpecializedTemplate()->getCanonicalDecl();
  }
  return tag->getIdentifier() != nullptr && tag->getDeclContext()->isFileContext() &&
         tag->getASTContext().getSourceManager().isBeforeInTranslationUnit(first->getLocation(),
                                                                           pattern.getLocation());
}

bool add_tests(const clang::TemplateParameterList& parameters,
               const clang::TemplateArgumentList& arguments, const FunctionDecl& pattern,
               std::vector<std::string>& tests) {
  for (const auto [parameter, argument] : llvm::zip(parameters, arguments.asArray())) {
    const std::string name = parameter->isImplicit() ? "" : parameter->getNameAsString();
    if (name.empty() || argument.getKind() == TemplateArgument::Pack ||
        !can_be_named_in(argument, pattern))
      return false;
    const auto* value = dyn_cast<clang::NonTypeTemplateParmDecl>(parameter);
    // In other instances it may have any type.
    if (value != nullptr && value->getType()->isDependentType()) {
      const clang::QualType type = argument.getIntegralType();
      if (!can_be_named_in(type, pattern)) return false;
      tests.push_back(fmt::format(
          "__is_same(halogen::Constant<{}>, halogen::Constant<static_cast<{}>({})>)", name,
          global_spelling(pattern.getASTContext(), type), argument.getAsIntegral().getExtValue()));
      continue;
    }
    tests.push_back(
        argument.getKind() == TemplateArgument::Type
            ? fmt::format("__is_same({}, {})", name,
                          global_spelling(pattern.getASTContext(), argument.getAsType()))
            : fmt::format("static_cast<long>({}) == {}", name,
                          argument.getAsIntegral().getExtValue()));
  }
  return true;
}

}  // namespace

std::vector<const FunctionDecl*> instances_of(const FunctionDecl& pattern) {
  std::vector<const clang::Decl*> declarations = {pattern.getDescribedFunctionTemplate()};
  const auto* owner = dyn_cast<clang::CXXRecordDecl>(pattern.getDeclContext());
  if (owner != nullptr && owner->getDescribedClassTemplate() != nullptr) {
    declarations.clear();
    for (const auto* instance : owner->getDescribedClassTemplate()->specializations())
      llvm::append_range(declarations, instance->decls());
  }
  std::vector<const FunctionDecl*> instances;
  const auto offer = [&](const FunctionDecl* function) {
    if (function != nullptr && function->hasBody(function) &&
        function->getTemplateInstantiationPattern() == &pattern &&
        !llvm::is_contained(instances, function))
      instances.push_back(function);
  };
  for (const clang::Decl* declaration : declarations) {
    offer(dyn_cast_or_null<FunctionDecl>(declaration));
    if (const auto* generic = dyn_cast_or_null<clang::FunctionTemplateDecl>(declaration))
      llvm::for_each(generic->specializations(), offer);
  }
  return instances;
}

std::optional<std::string> instance_test(const FunctionDecl& instance) {
  const FunctionDecl& pattern = *instance.getTemplateInstantiationPattern();
  std::vector<std::string> tests;
  const auto* generic = cast<clang::Decl>(pattern.getDeclContext())->getDescribedTemplateParams();
  if (const auto* owner =
          dyn_cast<clang::ClassTemplateSpecializationDecl>(instance.getDeclContext());
      owner != nullptr && generic != nullptr) {
    // A definition outside its class has names of its own for the class's parameters.
    if (pattern.getNumTemplateParameterLists() > 0) generic = pattern.getTemplateParameterList(0);
    if (owner->getDeclContext()->isRecord() ||
        !add_tests(*generic, owner->getTemplateArgs(), pattern, tests))
      return std::nullopt;
  } else if (pattern.getDeclContext()->isDependentContext()) {
    return std::nullopt;
  }
  if (const clang::FunctionTemplateDecl* own = pattern.getDescribedFunctionTemplate();
      own != nullptr && !add_tests(*own->getTemplateParameters(),
                                   *instance.getTemplateSpecializationArgs(), pattern, tests))
    return std::nullopt;
  return fmt::format("{}", fmt::join(tests, " && "));
}

}  // namespace halogen::frontend
