#include "generator/frontend/types.hpp"

#include <algorithm>

namespace halogen::frontend {
namespace {

using clang::QualType;

bool is_within(const clang::Decl* declaration, std::string_view name) {
  const clang::NamespaceDecl* outermost = nullptr;
  for (const clang::DeclContext* scope = declaration->getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (const auto* space = dyn_cast<clang::NamespaceDecl>(scope)) outermost = space;
  }
  return outermost != nullptr && outermost->getName() == llvm::StringRef(name);
}

bool is_type(QualType type, std::string_view space, std::string_view name) {
  const clang::CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return record != nullptr && record->getName() == llvm::StringRef(name) &&
         is_within(record, space);
}

/// For an enum, the integer type that holds its values.
QualType get_underlying_type(const clang::ASTContext& context, QualType type) {
  const clang::EnumDecl* enumeration = type->getAsEnumDecl();
  if (enumeration == nullptr || !enumeration->isComplete()) return type;
  return enumeration->isFixed() || !context.getLangOpts().CPlusPlus
             ? enumeration->getIntegerType()
             : enumeration->getPromotionType();
}

/// The types of its bases and fields.
std::vector<QualType> get_part_types(const clang::RecordDecl& record) {
  std::vector<QualType> types = bases_of(record);
  for (const clang::FieldDecl* field : record.fields()) types.push_back(field->getType());
  return types;
}

clang::PrintingPolicy global_policy(const clang::ASTContext& context) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.FullyQualifiedName = true;
  policy.PrintAsCanonical = true;
  return policy;
}

}  // namespace

ir::Location location_of(const clang::ASTContext& context, clang::SourceRange range) {
  const clang::PresumedLoc place = context.getSourceManager().getPresumedLoc(range.getBegin());
  if (place.isInvalid()) return {};
  return {llvm::sys::path::filename(place.getFilename()).str(), place.getLine(),
          range.getBegin().getRawEncoding(), range.getEnd().getRawEncoding()};
}

bool is_in_runtime(const clang::Decl* declaration) { return is_within(declaration, "halogen"); }
bool is_in_std(const clang::Decl* declaration) { return is_within(declaration, "std"); }
QualType record_type(const clang::RecordDecl& record) {
  return record.getASTContext().getCanonicalTagType(&record);
}

bool is_runtime_type(QualType type, std::string_view name) {
  return is_type(type, "halogen", name);
}
bool is_std_type(QualType type, std::string_view name) { return is_type(type, "std", name); }
bool is_field(QualType type) {
  return is_runtime_type(type, "Field") || is_runtime_type(type, "Array") ||
         is_runtime_type(type, "DeviceArray") || is_runtime_type(type, "Temporary");
}
bool is_tuple(QualType type) { return is_std_type(type, "tuple") || is_std_type(type, "pair"); }

std::optional<IntegerType> get_integer_type(const clang::ASTContext& context, QualType type) {
  type = get_underlying_type(context, type);
  if (!type->isIntegerType() || type->isBooleanType() || type->isBitIntType() ||
      context.getTypeSize(type) > 64)
    return std::nullopt;
  return IntegerType{static_cast<int>(context.getTypeSize(type)), type->isSignedIntegerType()};
}

std::optional<ir::Type> scalar_type(const clang::ASTContext& context, QualType type) {
  if (type.isVolatileQualified()) return std::nullopt;
  if (get_underlying_type(context, type)->isBooleanType()) return ir::Type::kBool;
  if (context.hasSameUnqualifiedType(type, context.FloatTy)) return ir::Type::kFloat;
  if (context.hasSameUnqualifiedType(type, context.DoubleTy)) return ir::Type::kDouble;
  return get_integer_type(context, type).transform(&IntegerType::get_representation);
}

bool is_native(const clang::ASTContext& context, QualType type) {
  return !type.isVolatileQualified() &&
         std::ranges::any_of(
             std::array{context.BoolTy, context.IntTy, context.LongTy, context.FloatTy,
                        context.DoubleTy},
             [&](QualType native) { return context.hasSameUnqualifiedType(type, native); });
}

std::vector<QualType> type_arguments(QualType type) {
  std::vector<QualType> types;
  const auto* instance = cast<clang::ClassTemplateSpecializationDecl>(
      type.getNonReferenceType()->getAsCXXRecordDecl());
  for (const clang::TemplateArgument& argument : instance->getTemplateArgs().asArray()) {
    for (const clang::TemplateArgument& element :
         argument.getKind() == clang::TemplateArgument::Pack ? argument.pack_elements()
                                                             : llvm::ArrayRef(argument)) {
      if (element.getKind() == clang::TemplateArgument::Type) types.push_back(element.getAsType());
    }
  }
  return types;
}

std::vector<int> field_axes(QualType type) {
  const std::vector<QualType> arguments = type_arguments(type);
  if (arguments.size() == 1) return {0, 1, 2};
  std::vector<int> axes;
  for (const QualType tag : llvm::drop_begin(arguments))
    axes.push_back(tag->getAsCXXRecordDecl()->getName()[0] - 'I');
  return axes;
}

std::vector<QualType> bases_of(const clang::RecordDecl& record) {
  std::vector<QualType> bases;
  if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(&record)) {
    for (const clang::CXXBaseSpecifier& base : derived->bases())
      bases.push_back(base.getType().getCanonicalType().getUnqualifiedType());
  }
  return bases;
}

std::size_t position_of_base(const clang::RecordDecl& record, QualType base) {
  const std::vector<QualType> bases = bases_of(record);
  return std::ranges::distance(record.fields()) +
         (std::ranges::find(bases, base.getCanonicalType().getUnqualifiedType()) - bases.begin());
}

bool is_plain(const clang::ASTContext& context, QualType type) {
  type = context.getBaseElementType(type);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr) {
    return scalar_type(context, type.getUnqualifiedType()) || type->isPointerType() ||
           type->isReferenceType() || type->isVoidType() || type->isNullPtrType() ||
           type->isPlaceholderType() || type->isFunctionType();
  }
  if (is_field(type) || is_runtime_type(type, "Stage")) return true;
  const auto plain = [&](QualType part) { return is_plain(context, part); };
  if (is_tuple(type)) return std::ranges::all_of(type_arguments(type), plain);
  record = record->getDefinition();
  if (record == nullptr || record->isUnion() ||
      llvm::any_of(record->fields(), std::mem_fn(&clang::FieldDecl::isBitField)))
    return false;
  const auto customises_copies = [](const clang::CXXMethodDecl* method) {
    const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(method);
    return method->isUserProvided() &&
           (isa<clang::CXXDestructorDecl>(method) || method->isCopyAssignmentOperator() ||
            method->isMoveAssignmentOperator() ||
            (constructor != nullptr && constructor->isCopyOrMoveConstructor()));
  };
  const auto* with_methods = dyn_cast<clang::CXXRecordDecl>(record);
  return (with_methods == nullptr ||
          (with_methods->getNumVBases() == 0 && !with_methods->isPolymorphic() &&
           llvm::none_of(with_methods->methods(), customises_copies))) &&
         std::ranges::all_of(get_part_types(*record), plain);
}

bool has_copying_template(const clang::ASTContext& context, QualType type) {
  type = context.getBaseElementType(type);
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const auto has_one = [&](QualType part) { return has_copying_template(context, part); };
  if (record == nullptr || !record->hasDefinition() || is_field(type) ||
      is_runtime_type(type, "Stage"))
    return false;
  if (is_tuple(type)) return std::ranges::any_of(type_arguments(type), has_one);
  const auto may_copy = [](const clang::Decl* member) {
    const auto* generic = dyn_cast<clang::FunctionTemplateDecl>(member);
    const clang::FunctionDecl* function =
        generic != nullptr ? generic->getTemplatedDecl() : nullptr;
    if (function == nullptr || function->getNumParams() == 0 ||
        function->getMinRequiredArguments() > 1 ||
        (!isa<clang::CXXConstructorDecl>(function) &&
         function->getOverloadedOperator() != clang::OO_Equal))
      return false;
    // With `const T&` or by value, it is no better a match than the ordinary operation.
    const QualType parameter = function->getParamDecl(0)->getType().getNonPackExpansionType();
    return parameter->isReferenceType() && !parameter->getPointeeType().isConstQualified();
  };
  return (!is_in_runtime(record) && llvm::any_of(record->decls(), may_copy)) ||
         std::ranges::any_of(get_part_types(*record->getDefinition()), has_one);
}

std::string global_spelling(const clang::ASTContext& context, QualType type) {
  return type.getCanonicalType().getAsString(global_policy(context));
}

std::string global_spelling(const clang::NamedDecl& declaration) {
  std::string text = "::";
  llvm::raw_string_ostream stream(text);
  declaration.getNameForDiagnostic(stream, global_policy(declaration.getASTContext()),
                                   /*Qualified=*/true);
  return text;
}

}  // namespace halogen::frontend
