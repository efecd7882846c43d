// Questions about C++ types and declarations.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "generator/frontend/clang.hpp"
#include "generator/frontend/integers.hpp"
#include "generator/ir/names.hpp"
#include "generator/ir/program.hpp"

namespace halogen::frontend {

using ir::identifier;

ir::Location location_of(const clang::ASTContext& context, clang::SourceRange range);

/// Whether it is declared in the namespace `halogen`, at any depth.
bool is_in_runtime(const clang::Decl* declaration);
bool is_in_std(const clang::Decl* declaration);

clang::QualType record_type(const clang::RecordDecl& record);

bool is_runtime_type(clang::QualType type, std::string_view name);
bool is_std_type(clang::QualType type, std::string_view name);
/// A Field or an Array.
bool is_field(clang::QualType type);
/// A std::tuple or std::pair.
bool is_tuple(clang::QualType type);

/// The type that holds every value of a number, enum or bool. Unsigned ones are kept in i64.
std::optional<ir::Type> scalar_type(const clang::ASTContext& context, clang::QualType type);
/// Nothing for a bool, or a type that is not an integer or an enum.
std::optional<IntegerType> get_integer_type(const clang::ASTContext& context, clang::QualType type);
/// Whether `type` is the very C++ type that generated code uses for its values.
bool is_native(const clang::ASTContext& context, clang::QualType type);

/// The type arguments of a class template's instance, with packs flattened.
std::vector<clang::QualType> type_arguments(clang::QualType type);

/// A field's axes, in the order of its subscripts in the source.
std::vector<int> field_axes(clang::QualType type);

/// An object's parts are its fields, and then these.
std::vector<clang::QualType> bases_of(const clang::RecordDecl& record);
std::size_t position_of_base(const clang::RecordDecl& record, clang::QualType base);

/// Whether such an object consists of numbers and pointers that are modelled, and copying and
/// destroying it does nothing but move those about.
bool is_plain(const clang::ASTContext& context, clang::QualType type);

/// Whether a template of it or of a part may be chosen over the copy or move operations.
bool has_copying_template(const clang::ASTContext& context, clang::QualType type);

/// A spelling that is valid at global scope.
std::string global_spelling(const clang::ASTContext& context, clang::QualType type);
std::string global_spelling(const clang::NamedDecl& declaration);

}  // namespace halogen::frontend
