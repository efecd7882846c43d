// Pointers, and the arrays that they lead to.
#include "generator/analysis/region.hpp"
#include "generator/frontend/lifter.hpp"
#include "generator/ir/linear.hpp"

namespace halogen::frontend {
namespace {

using clang::QualType;
using ir::Expr;
using ir::Op;

/// Up to this many elements, an array that is indexed at run time stays in variables.
constexpr std::size_t kMostChoices = 8;
constexpr std::size_t kMostConstantChoices = 64;

/// A choice between whole addresses, such as `upwind ? n - pitch : n`.
Expr choice_of_addresses(Expr index) {
  for (const auto& [part, factor] : ir::Linear(index).terms) {
    if (part->op != Op::kSelect || part->is_invariant()) continue;
    for (const Expr arm : {part->operands[1], part->operands[2]}) {
      for (const auto& term : ir::Linear(arm).terms) {
        if (term.first->op == Op::kMultiply && (term.first->variation & ir::kMemory) == 0)
          return part;
      }
    }
  }
  return nullptr;
}

}  // namespace

Expr Lifter::elements_in(QualType type) {
  const clang::ArrayType* array = context_.getAsArrayType(type);
  if (array == nullptr) return ir::integer(1, Type::kInt64);
  Expr length = nullptr;
  if (const auto* variable = dyn_cast<clang::VariableArrayType>(array)) {
    length = lengths_.lookup(variable->getSizeExpr());
  } else if (const auto* fixed = dyn_cast<clang::ConstantArrayType>(array)) {
    length = ir::integer(static_cast<std::int64_t>(fixed->getZExtSize()));
  }
  if (length == nullptr) unsupported("an array of unknown length");
  return ir::binary(Op::kMultiply, ir::convert(length, Type::kInt64),
                    elements_in(array->getElementType()));
}

void Lifter::measure(QualType type, const std::string& expression) {
  // A name for a type has its lengths from where it was declared.
  while (type->isVariablyModifiedType() &&
         (!expression.empty() || !isa<clang::TypedefType>(type))) {
    const clang::ArrayType* array = context_.getAsArrayType(type);
    const auto* variable = dyn_cast_or_null<clang::VariableArrayType>(array);
    if (variable != nullptr && variable->getSizeExpr() != nullptr) {
      lengths_[variable->getSizeExpr()] =
          expression.empty()
              ? scalar(variable->getSizeExpr())
              : input_scalar(context_.LongTy,
                             {fmt::format("(long)(sizeof({0}) / sizeof({0}[0]))", expression),
                              Input::Origin::kFieldBound},
                             identifier(expression) + "_length");
    }
    type = array != nullptr ? array->getElementType() : type->getPointeeType();
    if (!expression.empty()) return measure(type, expression + "[0]");
  }
}

Ref Lifter::displaced(const Ref& target, QualType type, Expr distance) {
  if (distance->type == Type::kBool) distance = ir::convert(distance, Type::kInt32);
  if (const auto* choice = std::get_if<Choice>(&target->content)) {
    return make(Choice{choice->condition, displaced(choice->if_true, type, distance),
                       displaced(choice->if_false, type, distance)});
  }
  if (const auto* cursor = std::get_if<Cursor>(&target->content)) {
    return make(Cursor{cursor->array, ir::binary(Op::kAdd, cursor->position,
                                                 ir::convert(distance, Type::kInt32))});
  }
  const auto* address = std::get_if<Address>(&target->content);
  if (address == nullptr) {
    if (distance->is_constant() && distance->bits == 0) return target;
    machine_.inspect(target);
    unsupported(fmt::format("indexing this pointer to '{}'", spell(type)),
                "pass a plain pointer for each array of numbers");
  }
  if (const Expr choice = choice_of_addresses(distance)) {
    const auto arm = [&](int number) {
      return displaced(target, type, ir::Rewriter([&](Expr node) {
                         return node == choice ? choice->operands[number] : node;
                       })(distance));
    };
    return make(Choice{choice->operands[0], arm(1), arm(2)});
  }
  Address moved = *address;
  const Expr stride = type->isArrayType() ? elements_in(type) : nullptr;
  if (stride != nullptr && !stride->is_invariant())
    unsupported("an array whose rows change length during the call", "give them one length");
  moved.terms.push_back({distance, stride});
  return make(std::move(moved));
}

Ref Lifter::advance(const Ref& pointer, QualType type, Expr distance) {
  return make(Pointer{displaced(machine_.dereference(pointer), type->getPointeeType(), distance)});
}

Ref Lifter::pointee(const Ref& pointer) { return settled(machine_.dereference(pointer)); }

Ref Lifter::settled(const Ref& target) {
  if (const auto* choice = std::get_if<Choice>(&target->content))
    return make(Choice{choice->condition, settled(choice->if_true), settled(choice->if_false)});
  const auto* cursor = std::get_if<Cursor>(&target->content);
  return cursor != nullptr ? element_of(cursor->array, cursor->position) : target;
}

Ref Lifter::decayed(const Ref& array) {
  if (const auto* choice = std::get_if<Choice>(&array->content))
    return make(Choice{choice->condition, decayed(choice->if_true), decayed(choice->if_false)});
  return make(Pointer{std::holds_alternative<Address>(array->content)
                          ? array
                          : make(Cursor{array, ir::integer(0)})});
}

Ref Lifter::element_of(const Ref& array, Expr number) {
  if (number->is_constant()) return machine_.member(array, number->bits);
  const std::size_t count = machine_.member_count(array);
  const bool is_table = array->constness != Constness::kVariable;
  if (count > (is_table ? kMostConstantChoices : kMostChoices) && array->root != 0 &&
      !builder().in_producer() && knowledge_.arrays_in_memory.insert(array->root).second) {
    restart();
  }
  if (count > kMostConstantChoices)
    unsupported("a run-time index into this array", "make it a variable or a parameter of its own");
  Ref chosen = machine_.member(array, count - 1);
  for (auto n = static_cast<std::int64_t>(count) - 2; n >= 0; --n) {
    chosen = make(Choice{ir::binary(Op::kEqual, number, ir::integer(n, number->type)),
                         machine_.member(array, n), chosen});
  }
  return chosen;
}

Expr Lifter::index_value(const clang::Expr* index) {
  // The conversion to size_t changes no valid index.
  const auto* cast = dyn_cast<clang::ImplicitCastExpr>(index);
  return scalar(cast != nullptr && cast->getCastKind() == clang::CK_IntegralCast
                    ? cast->getSubExpr()
                    : index);
}

std::pair<Ref, Expr> Lifter::evaluate_offset(const clang::Expr* pointer, const clang::Expr* index) {
  std::pair<Ref, Expr> operands;
  evaluate_unordered(2, [&](std::size_t n) {
    if (n == 0) operands.first = evaluate(pointer);
    if (n == 1) operands.second = index_value(index);
  });
  return operands;
}

Ref Lifter::recast(const clang::CastExpr& cast) {
  const auto number_in = [&](QualType pointer) {
    return context_.getBaseElementType(pointer->getPointeeType()).getUnqualifiedType();
  };
  if (!cast.getSubExpr()->getType()->isPointerType() || !cast.getType()->isPointerType() ||
      !context_.hasSameType(number_in(cast.getType()), number_in(cast.getSubExpr()->getType()))) {
    unsupported(fmt::format("the cast from '{}' to '{}'", spell(cast.getSubExpr()->getType()),
                            spell(cast.getType())));
  }
  if (isa<clang::ExplicitCastExpr>(cast)) measure(cast.getType());
  Ref pointer = evaluate(cast.getSubExpr());
  // An array that is held in variables has only the shape that it was declared with.
  if (!context_.hasSameUnqualifiedType(cast.getType()->getPointeeType(),
                                       cast.getSubExpr()->getType()->getPointeeType())) {
    const Ref target = machine_.dereference(pointer);
    if (const auto* cursor = std::get_if<Cursor>(&target->content);
        cursor != nullptr && cursor->array->root != 0 && !builder().in_producer() &&
        knowledge_.arrays_in_memory.insert(cursor->array->root).second)
      restart();
    if (!std::holds_alternative<Address>(target->content))
      unsupported(fmt::format("the cast of this array to '{}'", spell(cast.getType())));
  }
  return pointer;
}

Expr Lifter::is_set(const clang::Expr* pointer) {
  const Ref target = machine_.handle<Pointer>(evaluate(pointer)).target;
  const auto source = pointer_sources_.find(target);
  if (source == pointer_sources_.end())
    unsupported("testing this pointer", "test a pointer as it was passed");
  Expr& test = source->second.second;
  if (test == nullptr) {
    const Source& from = source->second.first;
    test = input_scalar(
        context_.BoolTy,
        {fmt::format("({} != 0)", from.expression), Input::Origin::kFieldBound, false, from.guard},
        "has_" + identifier(from.expression));
  }
  return test;
}

Ref Lifter::raw_input(QualType element, const Source& source, Input::Form form) {
  llvm::StringRef stem = source.expression;
  stem.consume_front("this->");
  const std::string name = builder().claim((source.stem.empty() ? identifier(stem) : source.stem) +
                                           (form == Input::Form::kVariable ? "_out" : ""));
  result_.inputs.push_back({.name = name,
                            .expression = source.expression,
                            .origin = source.origin,
                            .type = type_of(element),
                            .axes = {0},
                            .writable = !element.isConstQualified(),
                            .form = form,
                            .guard = source.guard});
  return make(arrays_.add({name, type_of(element)}));
}

Ref Lifter::input_pointer(QualType type, const Source& source) {
  const QualType pointee_type = type->getPointeeType();
  const QualType element = context_.getBaseElementType(pointee_type);
  Ref target;
  if (is_native(context_, element)) {
    measure(pointee_type, source.expression + "[0]");
    target = raw_input(element, source, Input::Form::kPointer);
  } else {
    target = followed_later(source.expression, [=, this] {
      return input(pointee_type,
                   {"(*" + source.expression + ')', source.origin, true,
                    source.guard + (source.guard.empty() ? "" : " && ") + source.expression});
    });
  }
  pointer_sources_[target] = {source, nullptr};
  return make(Pointer{target});
}

Ref Lifter::followed_later(const std::string& expression, const std::function<Ref()>& input) {
  return make(Deferred{[=, this] {
                         knowledge_.followed_pointers.insert(expression);
                         return input();
                       },
                       knowledge_.followed_pointers.contains(expression) ? input() : nullptr});
}

Ref Lifter::local_raw_array(const clang::VarDecl& declaration) {
  const QualType element = context_.getBaseElementType(declaration.getType());
  if (!is_native(context_, element) || builder().in_producer())
    unsupported("a local array of this size",
                "declare it outside any stage, with float, double, int, long or bool");
  const Address start = arrays_.add(
      {builder().claim(declaration.getNameAsString()), type_of(element), builder().nesting()});
  if (const Expr length = elements_in(declaration.getType()); length->is_invariant())
    arrays_[start].extent = {ir::zero(Type::kInt64), length};
  const auto fill = [&](this const auto& self, const Ref& place, QualType type,
                        const Ref& value) -> void {
    const clang::ArrayType* array = context_.getAsArrayType(type);
    if (array == nullptr) return machine_.assign(place, value);
    for (std::size_t n = 0; n < machine_.member_count(value); ++n) {
      self(displaced(place, array->getElementType(), ir::integer(static_cast<std::int64_t>(n))),
           array->getElementType(), machine_.member(value, n));
    }
  };
  if (declaration.hasInit())
    fill(make(start), declaration.getType(), evaluate(declaration.getInit()));
  return make(start);
}

Expr Lifter::find_entry_value(const Address& address) {
  const RawArray& array = arrays_[address];
  const Addressing& known = arrays_.known(address);
  const Expr offset = offset_of(address);
  const bool may_have_changed =
      (arrays_.found().contains(array.name) && arrays_.found().at(array.name).written) ||
      (builder().depth() > 0 && known.written);
  if (array.scope || !offset->is_constant() || offset->bits < 0 ||
      offset->bits >= kMostEntryValues || may_have_changed ||
      !std::ranges::all_of(known.layouts, &std::vector<Stride>::empty))
    return nullptr;

  const auto [condition, is_certain] = builder().get_reachability();
  std::vector<ir::Scalar>& scalars = builder().program().scalars;
  auto scalar = std::ranges::find_if(scalars, [&](const ir::Scalar& s) {
    return s.array == array.name && s.element == offset->bits;
  });
  const bool is_known = scalar != scalars.end();
  if (is_known && (scalar->read_when == nullptr || implies(condition, scalar->read_when)))
    return ir::scalar(scalar->name, array.type);
  // A pointer to one integer that is not null is taken to be valid, since it may be a bound.
  if (!is_certain && (offset->bits > 0 || is_real(array.type))) return nullptr;
  const Expr read_when = is_known ? ir::either(scalar->read_when, condition) : condition;
  for (const Expr node : ir::post_order({&read_when, 1})) {
    // The entry point reads these scalars in order.
    if (node->op == Op::kScalar &&
        std::ranges::find(scalars, node->name, &ir::Scalar::name) >= scalar)
      return nullptr;
  }
  if (!is_known) {
    scalar =
        scalars.insert(scalar, {builder().claim(fmt::format("{}_{}", array.name, offset->bits)),
                                array.type, true, array.name, offset->bits});
  }
  scalar->read_when = read_when->is_true() ? nullptr : read_when;
  return ir::scalar(scalar->name, array.type);
}

Ref Lifter::resolve(const Address& address, bool writing) {
  // A number that is passed by pointer can be a bound or a stride, if it is read on entry.
  if (const Expr value = writing ? nullptr : find_entry_value(address)) return make(value);
  return make(Element{arrays_.element(address, writing, machine_.where)});
}

}  // namespace halogen::frontend
