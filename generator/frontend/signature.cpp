#include "generator/frontend/signature.hpp"

#include <algorithm>

#include "generator/frontend/types.hpp"

namespace halogen::frontend {
namespace {

using clang::QualType;

class Reader {
 public:
  Reader(const clang::FunctionDecl& function, const Function* lifted)
      : function_(function), context_(function.getASTContext()), lifted_(lifted) {}

  Signature run() && {
    result_.name = global_spelling(function_).substr(2);
    result_.callee = global_spelling(function_).substr(context_.getLangOpts().CPlusPlus ? 0 : 2);
    result_.is_in_header =
        !context_.getSourceManager().isInMainFile(function_.getBody()->getBeginLoc());
    if (function_.isCXXClassMember()) refuse("it is a member function");
    if (function_.isVariadic()) refuse("it takes `...`");
    const QualType returned = function_.getReturnType();
    result_.result = scalar_type(context_, returned);
    if (!result_.result && !returned->isVoidType()) refuse("its result is not a number");
    for (const clang::ParmVarDecl* parameter : function_.parameters()) add_parameter(*parameter);
    return std::move(result_);
  }

 private:
  void refuse(const std::string& reason) {
    if (result_.obstacle.empty()) result_.obstacle = reason;
  }

  void add_parameter(const clang::ParmVarDecl& parameter) {
    const QualType declared = parameter.getType();
    const std::string name = parameter.getName().empty() ? "unnamed" : parameter.getNameAsString();
    const bool by_address = declared->isPointerType() && declared->getPointeeType()->isRecordType();
    const QualType type = by_address ? declared->getPointeeType() : declared.getNonReferenceType();
    const bool may_change =
        (by_address || declared->isLValueReferenceType()) && !type.isConstQualified();
    result_.parameters.push_back(
        {type->isVariablyModifiedType()
             ? "void*"
             : global_spelling(context_, type.getCanonicalType().getUnqualifiedType()),
         by_address, declared->isRValueReferenceType()});
    if (may_change && is_native(context_, type)) {
      add({Port::Kind::kReference, name, "", *scalar_type(context_, type), true});
      return;
    }
    if (may_change && !is_field(type) && (lifted_ == nullptr || assigns_part_of(name)))
      refuse(fmt::format("it may change '{}', which the caller would not see", name));
    add_object(type, name, "");
  }

  bool assigns_part_of(const std::string& parameter) const {
    return std::ranges::any_of(lifted_->inputs, [&](const Input& input) {
      return input.form == Input::Form::kVariable &&
             identifier(input.expression).starts_with(parameter);
    });
  }

  void add_object(QualType type, const std::string& name, const std::string& member) {
    const QualType element = is_field(type) ? type_arguments(type)[0]
                             : type->isPointerType()
                                 ? context_.getBaseElementType(type->getPointeeType())
                                 : QualType();
    const auto* record = type->getAsRecordDecl();
    if (const auto number = scalar_type(context_, type)) {
      add({Port::Kind::kValue, name, member, *number});
    } else if (is_runtime_type(type, "Domain")) {
      add({Port::Kind::kBox, name, member + ".whole"});
    } else if (is_runtime_type(type, "Box") || is_runtime_type(type, "Range")) {
      add({is_runtime_type(type, "Box") ? Port::Kind::kBox : Port::Kind::kRange, name, member});
    } else if (!element.isNull() && is_native(context_, element) &&
               (type->isPointerType() || is_runtime_type(type, "Field"))) {
      add({is_field(type) ? Port::Kind::kField : Port::Kind::kPointer, name, member,
           *scalar_type(context_, element), !element.isConstQualified(),
           is_field(type) ? field_axes(type) : std::vector<int>()});
    } else if (record != nullptr && is_open(record->getDefinition())) {
      for (const clang::FieldDecl* field : record->getDefinition()->fields())
        add_object(field->getType(), name + '_' + field->getNameAsString(),
                   member + '.' + field->getNameAsString());
    } else {
      refuse(fmt::format("'{}' has the type '{}'", name,
                         type.getAsString(context_.getPrintingPolicy())));
    }
  }

  /// Whether it can be made empty, and then filled member by member.
  static bool is_open(const clang::RecordDecl* record) {
    const auto* with_bases = llvm::dyn_cast_or_null<clang::CXXRecordDecl>(record);
    return record != nullptr && !record->isUnion() && !is_in_std(record) &&
           (with_bases == nullptr ||
            (with_bases->isAggregate() && with_bases->getNumBases() == 0)) &&
           llvm::none_of(record->fields(), [](const clang::FieldDecl* field) {
             return field->getType().isConstQualified() || field->isBitField() ||
                    field->getName().empty();
           });
  }

  void add(Port port) {
    port.parameter = result_.parameters.size() - 1;
    result_.ports.push_back(std::move(port));
  }

  const clang::FunctionDecl& function_;
  const clang::ASTContext& context_;
  const Function* lifted_;
  Signature result_;
};

}  // namespace

Signature signature_of(const clang::FunctionDecl& function, const Function* lifted) {
  return Reader(function, lifted).run();
}

}  // namespace halogen::frontend
