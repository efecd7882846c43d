#include <clang/Basic/Builtins.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "generator/analysis/ranges.hpp"
#include "generator/frontend/lifter.hpp"

namespace halogen::frontend {
namespace {

using clang::QualType;
using ir::Expr;

/// The call operator of a lambda or functor that takes `rank` ints.
const clang::FunctionDecl* call_operator(const clang::CXXRecordDecl& record, unsigned rank) {
  const clang::ASTContext& context = record.getASTContext();
  std::vector<const clang::FunctionDecl*> candidates;
  for (const clang::NamedDecl* found :
       record.lookup(record.getASTContext().DeclarationNames.getCXXOperatorName(clang::OO_Call))) {
    if (const auto* generic = dyn_cast<clang::FunctionTemplateDecl>(found)) {
      llvm::append_range(candidates, generic->specializations());
    } else if (const auto* function = dyn_cast<clang::FunctionDecl>(found)) {
      candidates.push_back(function);
    }
  }
  std::erase_if(candidates, [&](const clang::FunctionDecl* function) {
    return function->getNumParams() != rank || !function->hasBody() ||
           !llvm::all_of(function->parameters(), [&](const clang::ParmVarDecl* parameter) {
             return context.hasSameUnqualifiedType(parameter->getType().getNonReferenceType(),
                                                   context.IntTy);
           });
  });
  return candidates.size() == 1 ? candidates[0] : nullptr;
}

}  // namespace

bool Lifter::is_library_function(const clang::FunctionDecl& callee) const {
  const clang::SourceManager& sources = context_.getSourceManager();
  const clang::FunctionDecl* definition = callee.getTemplateInstantiationPattern();
  if (definition == nullptr) definition = callee.getDefinition();
  if (definition != nullptr && !sources.isInSystemHeader(definition->getLocation())) {
    // A compiler may or may not call the user's own version.
    if (callee.getBuiltinID() != 0 && !is_in_std(&callee))
      unsupported(
          fmt::format("a definition of the library function '{}'", callee.getNameAsString()),
          "give it another name");
    return false;
  }
  return is_in_std(&callee) || callee.getBuiltinID() != 0 ||
         (sources.isInExternCSystemHeader(callee.getLocation()) && !is_in_runtime(&callee));
}

Ref Lifter::call(const clang::CallExpr& expression) {
  const clang::FunctionDecl* callee = expression.getDirectCallee();
  const auto* member_call = dyn_cast<clang::CXXMemberCallExpr>(&expression);
  const bool is_unknown = callee == nullptr;
  if (is_unknown && member_call != nullptr) unsupported("a call through a pointer to a member");
  if (member_call == nullptr && expression.getCallee()->HasSideEffects(context_) &&
      (!is_unknown || !context_.getLangOpts().CPlusPlus17))
    unsupported("a call whose function is named by an expression with side effects");
  if (is_unknown) {
    const Ref target = evaluate(expression.getCallee());
    const bool is_pointer = expression.getCallee()->getType()->isPointerType();
    callee = machine_.handle<FunctionHandle>(is_pointer ? machine_.dereference(target) : target)
                 .function;
  }
  // On several ranks a Field holds one block, and the checks at entry see to its bounds.
  if (is_in_runtime(callee) && callee->getNameAsString() == "refuse_uncovered" &&
      !builder().program().partition.empty())
    return make(Undefined{});
  if (callee->isNoReturn()) return give_up_at_run_time();
  // What NAN expands to.
  if (llvm::APFloat value(0.0);
      llvm::is_contained({"__builtin_nan", "__builtin_nanf"}, callee->getNameAsString()) &&
      expression.EvaluateAsFloat(value, context_))
    return constant(clang::APValue(value), expression.getType());
  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  const bool in_library = is_library_function(*callee);
  // Checked before the arguments, so that the message is about printf and not about its string.
  // C23 has no unprototyped functions, so there a type-generic builtin such as isnan is variadic.
  const bool is_type_generic = callee->getBuiltinID() != 0 &&
                               context_.BuiltinInfo.hasCustomTypechecking(callee->getBuiltinID());
  if ((callee->isVariadic() && !is_type_generic) || (method != nullptr && method->isVirtual()) ||
      (!in_library && !callee->hasBody() && !callee->isDefaulted() && !is_in_runtime(callee))) {
    refuse(machine_.where, "opaque-call",
           fmt::format("what '{}' does is not visible here", callee->getNameAsString()),
           "define it in this file or a header, or call it outside the annotated function");
  }
  const QualType owner = method != nullptr ? record_type(*method->getParent()) : QualType();
  const bool is_vector = method != nullptr && is_std_type(owner, "vector");
  const bool is_container = is_vector || (method != nullptr && is_std_type(owner, "array"));
  const bool is_subscript = is_container && method->getOverloadedOperator() == clang::OO_Subscript;

  llvm::SmallVector<const clang::Expr*> operands(expression.arguments());
  if (member_call != nullptr)
    operands.insert(operands.begin(), member_call->getImplicitObjectArgument());
  const bool has_self =
      member_call != nullptr || (method != nullptr && isa<clang::CXXOperatorCallExpr>(expression) &&
                                 !method->isExplicitObjectMemberFunction());
  Ref self;
  Arguments arguments;
  const Key call_key = key_of(&expression);
  const llvm::SaveAndRestore place(place_);
  evaluate_unordered(operands.size(), [&](std::size_t n) {
    if (n == 0 && has_self) {
      self = operands[0]->getType()->isPointerType() ? pointee(evaluate(operands[0]))
                                                     : evaluate(operands[0]);
      return;
    }
    place_ = call_key;
    arguments.push_back(is_subscript ? make(index_value(operands[n])) : evaluate(operands[n]));
  });
  place_ = call_key;

  const std::string name = callee->getNameAsString();
  if (is_vector && name == "size") return machine_.copy(machine_.member(self, 1));
  if (is_subscript || (is_container && name == "data")) {
    const Ref first =
        is_vector ? machine_.copy(machine_.member(self, 0)) : decayed(machine_.member(self, 0));
    return is_subscript ? settled(displaced(machine_.dereference(first), expression.getType(),
                                            machine_.scalar(arguments[0])))
                        : first;
  }
  if (self && (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator()) &&
      !is_tuple(owner) && is_plain(context_, owner)) {
    if (!method->isTrivial()) require_memberwise_copy(owner);
    assign_object(self, arguments[0], owner);
    return self;
  }
  if (in_library) return call_library(*callee, expression, self, arguments);
  if (is_in_runtime(callee)) return call_runtime(*callee, expression, self, arguments);
  if (!callee->hasWrittenPrototype() && !context_.getLangOpts().CPlusPlus && !arguments.empty())
    unsupported(fmt::format("a call of '{}', which has no prototype,", name),
                "declare its parameters");
  return invoke(*callee, self, arguments);
}

void Lifter::require_memberwise_copy(QualType type) const {
  if (has_copying_template(context_, type))
    unsupported(fmt::format("a copy of '{}', which may call a constructor or assignment template,",
                            spell(type)));
}

Ref Lifter::invoke(const clang::FunctionDecl& callee, const Ref& self, const Arguments& arguments) {
  const clang::FunctionDecl* definition = nullptr;
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&callee);
  if (!callee.hasBody(definition) || definition->isWeak() ||
      definition->getNumParams() != arguments.size() ||
      (method != nullptr && method->isLambdaStaticInvoker())) {
    unsupported(fmt::format("this call of '{}'", callee.getNameAsString()));
  }
  Frame frame{.function = definition, .self = self};
  for (const auto [parameter, argument] : llvm::zip(definition->parameters(), arguments)) {
    frame.variables[parameter] = bind(parameter->getType(), argument);
    machine_.identify(frame.variables[parameter], key_of(parameter));
    if (frame.variables[parameter]->name.empty())
      frame.variables[parameter]->name = parameter->getNameAsString();
  }
  if (method != nullptr && method->getParent()->isLambda() && !method->getParent()->field_empty()) {
    const bool is_explicit = method->isExplicitObjectMemberFunction();
    if (is_explicit &&
        definition->getParamDecl(0)->getType().getNonReferenceType()->getAsCXXRecordDecl() !=
            method->getParent())
      unsupported("a lambda whose explicit object has a derived type");
    const Ref object = is_explicit ? frame.variables.at(definition->getParamDecl(0)) : self;
    llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> captures;
    clang::FieldDecl* captured_this = nullptr;
    method->getParent()->getCaptureFields(captures, captured_this);
    for (const auto& [captured, field] : captures)
      frame.variables[captured] = field_of(object, *field);
    if (captured_this != nullptr) {
      frame.self = field_of(object, *captured_this);
      if (captured_this->getType()->isPointerType()) frame.self = machine_.dereference(frame.self);
    }
  }
  return run_body(std::move(frame));
}

Ref Lifter::run_body(Frame frame) {
  calls_.push_back(frame.function);
  const llvm::scope_exit leave([&] { calls_.pop_back(); });
  if (calls_.size() > kDeepestCall) refuse_depth();
  frame.result = make(Undefined{});
  for (Ref* flag : {&frame.returned, &frame.broke, &frame.continued})
    *flag = make(ir::boolean(false));
  const llvm::SaveAndRestore current(frame_, &frame);
  machine_.identify(frame.returned, key_of(frame.function));
  machine_.identify(frame.result, key_of(frame.function->getBody()));
  if (calls_.size() > 1 || !block_.statements.empty()) {
    for (const clang::ParmVarDecl* parameter : frame.function->parameters())
      measure(parameter->getType());
  }
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(frame.function)) {
    for (const clang::CXXCtorInitializer* initialiser : constructor->inits()) {
      const Ref value = evaluate(initialiser->getInit());
      const clang::FieldDecl* field = initialiser->getMember();
      if (initialiser->isBaseInitializer()) {
        std::get<Members>(frame.self->content)
            .list[position_of_base(*constructor->getParent(), QualType(initialiser->getBaseClass(),
                                                                       0))] = machine_.copy(value);
      } else if (initialiser->isIndirectMemberInitializer()) {
        unsupported("an initialiser of a member of an anonymous struct");
      } else if (field == nullptr) {
        machine_.assign(frame.self, value);
      } else {
        std::get<Members>(frame.self->content).list[field->getFieldIndex()] =
            bind_member(field->getType(), value);
      }
    }
  }
  execute(frame.function->getBody());
  const QualType type = frame.function->getReturnType();
  if (type->isVoidType()) return make(Undefined{});
  return bind(type, type->isArithmeticType() ? frame.result : machine_.dereference(frame.result));
}

Ref Lifter::construct(const clang::CXXConstructExpr& expression) {
  const clang::CXXConstructorDecl& constructor = *expression.getConstructor();
  const QualType type = expression.getType();
  const llvm::ArrayRef<const clang::Expr*> operands(expression.getArgs(), expression.getNumArgs());
  Arguments arguments;
  std::vector<QualType> types;
  for (const clang::Expr* operand : operands) {
    // Braces fix the order.
    if (expression.isListInitialization()) arguments.push_back(evaluate(operand));
    types.push_back(operand->getType());
  }
  if (!expression.isListInitialization()) arguments = evaluate_arguments(operands);
  if (constructor.isCopyOrMoveConstructor() && !constructor.isTrivial())
    require_memberwise_copy(type);
  if (constructor.isCopyOrMoveConstructor() ||
      (is_field(type) && types.size() == 1 && is_field(types[0]))) {
    return machine_.copy(arguments[0]);
  }
  if ((is_runtime_type(type, "Array") || is_runtime_type(type, "Temporary")) && !arguments.empty())
    return local_array(type, arguments[0]);
  if (is_field(type)) {
    if (arguments.empty()) return make(Undefined{});
    unsupported("a Field made from a pointer", "make it in the caller, and pass it as a parameter");
  }
  if (is_tuple(type)) return make_tuple(type, arguments, types);
  const Ref object = blank(type, expression.requiresZeroInitialization());
  if (constructor.isTrivial()) return object;
  if (is_in_std(&constructor) || type->isArrayType())
    unsupported(fmt::format("this constructor of '{}'", spell(type)));
  const llvm::SaveAndRestore place(place_, key_of(&expression));
  initialize_object(object, type, arguments, [&] { invoke(constructor, object, arguments); });
  return object;
}

Ref Lifter::call_runtime(const clang::FunctionDecl& callee, const clang::CallExpr& expression,
                         const Ref& self, const Arguments& arguments) {
  const std::string name = callee.getNameAsString();
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&callee);
  if (method == nullptr) {
    if (name == "fires") return decide_rewrite(callee, arguments[0]);
    return name == "stage" ? define_stage(expression.getType(), arguments[0])
                           : invoke(callee, self, arguments);
  }
  const QualType owner = record_type(*method->getParent());
  if (is_runtime_type(owner, "Stage")) {
    std::vector<Expr> indices;
    for (const Ref& index : arguments) indices.push_back(machine_.scalar(index));
    return machine_.call_stage(self, indices);
  }
  if (is_runtime_type(owner, "Domain") && name == "box") return whole_of(self);
  if (!is_field(owner)) return invoke(callee, self, arguments);
  if (method->getOverloadedOperator() == clang::OO_Call)
    return field_element(*method, self, arguments);
  if (name != "box") unsupported(fmt::format("a field's '{}'", name), "index the field instead");
  Members box;
  for (const ir::Bounds& range : machine_.handle<FieldHandle>(self).box) {
    box.list.push_back(make(Members{{make(range.lo), make(range.hi)}}));
  }
  return make(std::move(box));
}

Ref Lifter::whole_of(const Ref& domain) {
  const Expr partition = machine_.scalar(machine_.member(domain, 1));
  std::string& known = builder().program().partition;
  if (partition->op == ir::Op::kScalar && (known.empty() || known == partition->name)) {
    known = partition->name;
  } else if (!partition->is_constant()) {
    unsupported("a second Domain", "give each one a function of its own");
  }
  return machine_.copy(machine_.member(domain, 0));
}

Ref Lifter::field_element(const clang::CXXMethodDecl& method, const Ref& field,
                          const Arguments& indices) {
  const Choice* choice = std::get_if<Choice>(&field->content);
  if (choice == nullptr) choice = std::get_if<FieldChoice>(&field->content);
  if (choice != nullptr) {
    return make(Choice{choice->condition, field_element(method, choice->if_true, indices),
                       field_element(method, choice->if_false, indices)});
  }
  const QualType type = record_type(*method.getParent());
  std::map<int, Expr> by_axis;
  for (const auto [axis, index] : llvm::zip(field_axes(type), indices)) {
    const Expr position = ir::convert(machine_.scalar(index), ir::Type::kInt32);
    // Where data chooses freely, it can choose any point of the field.
    const auto [lo, hi] = machine_.handle<FieldHandle>(field).box[axis];
    by_axis[axis] = range_of(position, builder().ranges())
                        ? position
                        : ir::maximum(lo, ir::minimum(position, ir::plus(hi, -1)));
  }
  std::vector<Expr> subscripts;
  llvm::append_range(subscripts, llvm::make_second_range(by_axis));
  const std::string name = machine_.handle<FieldHandle>(field).name;
  return make(Element{ir::load(name, type_of(type_arguments(type)[0]), std::move(subscripts))});
}

Ref Lifter::local_array(QualType type, const Ref& box) {
  if (!is_native(context_, type_arguments(type)[0]))
    unsupported("an Array of this type", "use float, double, int, long or bool");
  ir::Field field = declare_field(type, declared_name_.empty() ? "temporary" : declared_name_);
  FieldHandle handle{field.name, std::vector<ir::Bounds>(3, {ir::integer(0), ir::integer(1)})};
  for (const int axis : field.axes) {
    const Ref range = machine_.member(box, axis);
    const auto& [lo, hi] = handle.box[axis] = {machine_.scalar(machine_.member(range, 0)),
                                               machine_.scalar(machine_.member(range, 1))};
    if (!lo->is_invariant() || !hi->is_invariant()) {
      unsupported("an Array whose bounds change from one iteration to the next",
                  "declare it outside the loops");
    }
    field.bounds.push_back(handle.box[axis]);
  }
  builder().add_local(std::move(field), builder().nesting());
  return make(std::move(handle));
}

Ref Lifter::define_stage(QualType type, const Ref& function) {
  const std::vector<QualType> arguments = type_arguments(type);
  const auto rank = static_cast<unsigned>(arguments.size() - 1);
  const clang::CXXRecordDecl* record = arguments[0]->getAsCXXRecordDecl();
  const clang::FunctionDecl* callee =
      record != nullptr ? call_operator(*record, rank)
                        : machine_.handle<FunctionHandle>(machine_.dereference(function)).function;
  if (callee == nullptr || callee->getNumParams() != rank ||
      llvm::any_of(callee->parameters(), [&](const clang::ParmVarDecl* parameter) {
        return !context_.hasSameUnqualifiedType(parameter->getType().getNonReferenceType(),
                                                context_.IntTy);
      })) {
    unsupported("this stage", "give its function one parameter of type int for each index");
  }
  ir::Stage producer{.kind = ir::Stage::Kind::kProducer,
                     .name = builder().claim(declared_name_.empty() ? "unnamed" : declared_name_),
                     .where = machine_.where};
  for (unsigned axis = 0; axis < rank; ++axis)
    producer.axes.push_back({.name = std::string(1, ir::kAxisNames[axis])});
  const Ref kept = machine_.copy(function);
  const std::vector<Expr> indices = builder().open_producer(static_cast<int>(rank), machine_.where);
  return machine_.define_stage(producer.name, [&] {
    Arguments values;
    for (const Expr index : indices) values.push_back(make(index));
    const Ref value = machine_.copy(invoke(*callee, kept, values));
    Ref results = name_results(value, callee->getReturnType().getNonReferenceType(), producer.name,
                               indices, producer);
    builder().close_producer(std::move(producer));
    return results;
  });
}

Ref Lifter::name_results(const Ref& value, QualType type, const std::string& name,
                         const std::vector<Expr>& indices, ir::Stage& producer) {
  if (!std::holds_alternative<Members>(value->content)) {
    const Expr result = machine_.scalar(value);
    const Expr element =
        ir::load(name == producer.name ? name : builder().claim(name), result->type, indices);
    producer.stores.push_back({element, result, ir::boolean(true)});
    return make(element);
  }
  std::vector<const clang::FieldDecl*> fields;
  if (!type.isNull() && type->isRecordType() && !is_in_std(type->getAsRecordDecl())) {
    llvm::append_range(fields, type->getAsRecordDecl()->fields());
  }
  Members results;
  for (std::size_t n = 0; n < machine_.member_count(value); ++n) {
    const std::string part = n >= fields.size() ? std::to_string(n) : fields[n]->getNameAsString();
    results.list.push_back(name_results(machine_.member(value, n),
                                        n >= fields.size() ? QualType() : fields[n]->getType(),
                                        fmt::format("{}_{}", name, part), indices, producer));
  }
  return make(std::move(results));
}

}  // namespace halogen::frontend
