// Structs and arrays as wholes: making, assigning and swapping them.
#include <llvm/Support/SaveAndRestore.h>

#include "generator/frontend/lifter.hpp"

namespace halogen::frontend {
namespace {

using clang::QualType;

constexpr std::uint64_t kLongestLocalArray = 4096;

/// Whether it is in a raw array, or has a part that is.
bool is_in_memory(const Ref& object) {
  if (const auto* members = std::get_if<Members>(&object->content))
    return llvm::any_of(members->list, is_in_memory);
  if (const auto* choice = std::get_if<Choice>(&object->content))
    return is_in_memory(choice->if_true) || is_in_memory(choice->if_false);
  return std::holds_alternative<Address>(object->content);
}

void collect_parts(const Ref& object, std::set<Ref>& parts) {
  parts.insert(object);
  if (const auto* members = std::get_if<Members>(&object->content)) {
    for (const Ref& part : members->list) collect_parts(part, parts);
  }
}

/// Whether a pointer in `object`, or in what its pointers lead to, points to one of `parts`.
bool points_into(const Ref& object, const std::set<Ref>& parts, std::set<Ref>& visited,
                 bool is_target = false) {
  if (is_target && parts.contains(object)) return true;
  if (object->external || !visited.insert(object).second) return false;
  const auto visit = [&](const Ref& next, bool is_next_target) {
    return points_into(next, parts, visited, is_next_target);
  };
  const Content& content = object->content;
  if (const auto* pointer = std::get_if<Pointer>(&content)) return visit(pointer->target, true);
  if (const auto* cursor = std::get_if<Cursor>(&content)) return visit(cursor->array, true);
  if (const auto* choice = std::get_if<Choice>(&content))
    return visit(choice->if_true, true) || visit(choice->if_false, true);
  const auto* members = std::get_if<Members>(&content);
  return members != nullptr &&
         llvm::any_of(members->list, [&](const Ref& part) { return visit(part, false); });
}

}  // namespace

void Lifter::initialize_object(const Ref& object, QualType type, Arguments arguments,
                               Action initialize) {
  std::set<Ref> parts;
  collect_parts(object, parts);
  initialize();
  collect_parts(object, parts);
  arguments.push_back(object);
  // The object is about to be copied, where C++ makes it in its final location.
  std::set<Ref> visited;
  if (llvm::any_of(arguments, [&](const Ref& root) { return points_into(root, parts, visited); })) {
    unsupported(fmt::format("an object of type '{}', whose initialisation takes a pointer or a "
                            "reference to its own members,",
                            spell(type)),
                "use member functions that return those references");
  }
}

void Lifter::for_each_part(const Ref& first, const Ref& second, QualType type,
                           llvm::function_ref<void(const Ref&, const Ref&)> action) {
  const auto* array = context_.getAsConstantArrayType(type);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if ((!type->isArrayType() && record == nullptr) ||
      (!is_in_memory(first) && !is_in_memory(second)))
    return action(first, second);
  if (record != nullptr) {
    std::vector<QualType> types;
    for (const clang::FieldDecl* field : record->fields()) types.push_back(field->getType());
    llvm::append_range(types, bases_of(*record));
    for (const auto [n, part] : llvm::enumerate(types)) {
      const llvm::SaveAndRestore place(place_, Key{llvm::hash_combine(place_, n)});
      for_each_part(machine_.member(first, n), machine_.member(second, n), part, action);
    }
    return;
  }
  if (array == nullptr || builder().in_producer())
    unsupported(fmt::format("copying an array of type '{}' here", spell(type)),
                "copy its elements in a loop");
  const QualType element = array->getElementType();
  const auto length = static_cast<std::int64_t>(array->getZExtSize());
  const auto visit = [&](ir::Expr index) {
    const auto get_element = [&](const Ref& whole) {
      return settled(displaced(machine_.dereference(decayed(whole)), element, index));
    };
    for_each_part(get_element(first), get_element(second), element, action);
  };
  if (!is_native(context_, context_.getBaseElementType(type))) {
    for (std::int64_t n = 0; n < length; ++n) {
      const llvm::SaveAndRestore place(place_, Key{llvm::hash_combine(place_, n)});
      visit(ir::integer(n));
    }
    return;
  }
  const ir::Expr index = ir::index(builder().depth());
  machine_.iterate(key_of(array), {"element", {ir::integer(0), ir::integer(length)}}, 1, nullptr,
                   [&] { visit(index); });
}

void Lifter::assign_object(const Ref& target, const Ref& source, QualType type) {
  for_each_part(target, source, type,
                [&](const Ref& to, const Ref& from) { machine_.assign(to, from); });
}

void Lifter::swap_objects(const Ref& first, const Ref& second, QualType type) {
  for_each_part(first, second, type, [&](const Ref& a, const Ref& b) {
    const Ref saved = machine_.copy(a);
    machine_.assign(a, b);
    machine_.assign(b, saved);
  });
}

Ref Lifter::blank(QualType type, bool zeroed) {
  if (const auto value_type = scalar_type(context_, type)) {
    return zeroed ? make(ir::zero(*value_type)) : make(Undefined{value_type});
  }
  require_plain(type);
  Members parts;
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    if (array->getZExtSize() > kLongestLocalArray)
      unsupported(fmt::format("a local array of type '{}'", spell(type)), "use a halogen::Array");
    for (std::uint64_t n = 0; n < array->getZExtSize(); ++n)
      parts.list.push_back(blank(array->getElementType(), zeroed));
  } else if (type->isArrayType()) {
    unsupported("an array of run-time length", "use a halogen::Array");
  } else if (is_tuple(type)) {
    for (const QualType element : type_arguments(type))
      parts.list.push_back(blank(element, zeroed));
  } else if (type->isRecordType() && !is_field(type) && !is_runtime_type(type, "Stage")) {
    for (const clang::FieldDecl* field : type->getAsRecordDecl()->fields())
      parts.list.push_back(blank(field->getType(), zeroed));
    for (const QualType base : bases_of(*type->getAsRecordDecl()))
      parts.list.push_back(blank(base, zeroed));
  } else {
    return make(Undefined{});
  }
  return make(std::move(parts));
}

Ref Lifter::initialiser_list(QualType type, llvm::ArrayRef<clang::Expr*> values,
                             const clang::Expr* filler) {
  if (type->isScalarType()) return values.empty() ? blank(type, true) : evaluate(values[0]);
  const Ref object = blank(type, false);
  auto* members = std::get_if<Members>(&object->content);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (members == nullptr || (record == nullptr && !values.empty() &&
                             isa<clang::StringLiteral>(values[0]->IgnoreParens())))
    unsupported(fmt::format("this initialiser of a '{}'", spell(type)));
  std::vector<Ref>& parts = members->list;
  if (record == nullptr) {
    for (std::size_t n = 0; n < parts.size(); ++n)
      parts[n] = machine_.copy(evaluate(n < values.size() ? values[n] : filler));
    return object;
  }
  initialize_object(object, type, {}, [&] {
    const std::vector<QualType> bases = bases_of(*record);
    for (const auto [base, value] : llvm::zip(bases, values))
      parts[position_of_base(*record, base)] = machine_.copy(evaluate(value));
    for (const clang::FieldDecl* field : record->fields()) {
      const clang::Expr* value = values[bases.size() + field->getFieldIndex()];
      // In a default member initialiser, `this` is the object being built.
      const llvm::SaveAndRestore self(
          frame_->self, isa<clang::CXXDefaultInitExpr>(value) ? object : frame_->self);
      parts[field->getFieldIndex()] = bind_member(field->getType(), evaluate(value));
    }
  });
  return object;
}

}  // namespace halogen::frontend
