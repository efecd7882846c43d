#include <clang/AST/ExprConcepts.h>
#include <llvm/Support/SaveAndRestore.h>

#include "generator/frontend/lifter.hpp"
#include "generator/frontend/syntax.hpp"

namespace halogen::frontend {
namespace {

using clang::QualType;
using clang::Stmt;
using ir::Expr;

constexpr long kMostSteps = 4'000'000;

/// Literals, and what the language defines as a constant whatever its operands hold.
bool is_compile_time_constant(const clang::Expr& expression) {
  if (const auto* trait = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&expression)) {
    // The two compilers differ in the alignment of vectors.
    return trait->getKind() == clang::UETT_SizeOf ||
           (trait->isArgumentType() && trait->getArgumentType()->isBuiltinType());
  }
  return isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CharacterLiteral,
             clang::CXXBoolLiteralExpr, clang::TypeTraitExpr, clang::ArrayTypeTraitExpr,
             clang::SizeOfPackExpr, clang::CXXNoexceptExpr, clang::OffsetOfExpr,
             clang::ConceptSpecializationExpr, clang::RequiresExpr>(expression);
}

Expr make_distance(Expr offset, bool is_backwards) {
  if (offset->type == Type::kBool) offset = ir::convert(offset, Type::kInt32);
  return is_backwards ? ir::negate(offset) : offset;
}

}  // namespace

Expr Lifter::scalar(const clang::Expr* expression) {
  const Focus focus(*this, expression->getSourceRange());
  return machine_.scalar(evaluate(expression));
}

Expr Lifter::truth(const clang::Expr* expression) {
  const QualType type = expression->getType();
  return type->isPointerType() ? is_set(expression)
                               : convert(scalar(expression), type, context_.BoolTy);
}

Ref Lifter::evaluate(const clang::Expr* expression) {
  const Focus focus(*this, expression->getSourceRange());
  if (++steps_ > kMostSteps) {
    refuse(machine_.where, "too-large",
           fmt::format("following the function takes more than {} steps", kMostSteps),
           "wrap lambdas that are called at several offsets in halogen::stage, so that each is "
           "followed once");
  }
  if (expression->isPRValue()) require_plain(expression->getType());
  Ref result = dispatch(expression);
  if (directions_.locates_operations &&
      isa<clang::BinaryOperator, clang::UnaryOperator, clang::CallExpr, clang::ConditionalOperator>(
          expression)) {
    if (const auto* value = result ? std::get_if<Expr>(&result->content) : nullptr)
      builder().locate(*value, machine_.where);
  }
  return result;
}

Ref Lifter::dispatch(const clang::Expr* expression) {
  if (const auto* cast = dyn_cast<clang::CastExpr>(expression)) return cast_value(*cast);
  if (const auto* op = dyn_cast<clang::BinaryOperator>(expression)) return binary(*op);
  if (const auto* invocation = dyn_cast<clang::CallExpr>(expression)) return call(*invocation);
  if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(expression))
    return construct(*construction);
  switch (expression->getStmtClass()) {
    case Stmt::ParenExprClass:
    case Stmt::ExprWithCleanupsClass:
    case Stmt::MaterializeTemporaryExprClass:
    case Stmt::CXXBindTemporaryExprClass:
    case Stmt::SubstNonTypeTemplateParmExprClass:
    case Stmt::CXXRewrittenBinaryOperatorClass:
    case Stmt::CXXStdInitializerListExprClass:
      return evaluate(cast<clang::Expr>(*expression->child_begin()));
    case Stmt::ConstantExprClass: return evaluate_constant(*cast<clang::ConstantExpr>(expression));
    case Stmt::GenericSelectionExprClass:
      return evaluate(cast<clang::GenericSelectionExpr>(expression)->getResultExpr());
    case Stmt::CXXDefaultArgExprClass:
      return evaluate(cast<clang::CXXDefaultArgExpr>(expression)->getExpr());
    case Stmt::CXXDefaultInitExprClass:
      return evaluate(cast<clang::CXXDefaultInitExpr>(expression)->getExpr());
    case Stmt::ArrayInitLoopExprClass:
      // As a member, so that an array in memory is not taken for its first element.
      return machine_.member(
          machine_.copy(make(Members{{evaluate(
              cast<clang::ArrayInitLoopExpr>(expression)->getCommonExpr()->getSourceExpr())}})),
          0);
    case Stmt::DeclRefExprClass: return variable(cast<clang::DeclRefExpr>(expression)->getDecl());
    case Stmt::CXXThrowExprClass: return give_up_at_run_time();
    case Stmt::CXXThisExprClass: return make(Pointer{frame_->self});
    case Stmt::MemberExprClass: {
      const auto* access = cast<clang::MemberExpr>(expression);
      const Ref base = evaluate(access->getBase());
      const auto* field = dyn_cast<clang::FieldDecl>(access->getMemberDecl());
      if (field == nullptr) return variable(access->getMemberDecl());
      return field_of(access->isArrow() ? pointee(base) : base, *field);
    }
    case Stmt::ArraySubscriptExprClass: {
      const auto* element = cast<clang::ArraySubscriptExpr>(expression);
      if (!element->getBase()->getType()->isPointerType()) unsupported("a vector's element");
      const auto [pointer, index] = evaluate_offset(element->getBase(), element->getIdx());
      return settled(displaced(machine_.dereference(pointer), element->getType(), index));
    }
    case Stmt::UnaryOperatorClass: return unary(*cast<clang::UnaryOperator>(expression));
    case Stmt::ConditionalOperatorClass:
      return conditional(*cast<clang::ConditionalOperator>(expression));
    case Stmt::CompoundLiteralExprClass:
      return evaluate(cast<clang::CompoundLiteralExpr>(expression)->getInitializer());
    case Stmt::LambdaExprClass: return closure(*cast<clang::LambdaExpr>(expression));
    case Stmt::InitListExprClass: {
      const auto* list = cast<clang::InitListExpr>(expression);
      if (list->isTransparent()) return evaluate(list->getInit(0));
      return initialiser_list(list->getType(), list->inits(), list->getArrayFiller());
    }
    case Stmt::CXXParenListInitExprClass: {
      const auto* list = cast<clang::CXXParenListInitExpr>(expression);
      return initialiser_list(list->getType(), list->getInitExprs(), list->getArrayFiller());
    }
    case Stmt::ImplicitValueInitExprClass:
    case Stmt::CXXScalarValueInitExprClass: return blank(expression->getType(), true);
    default: break;
  }
  clang::Expr::EvalResult known;
  if (is_compile_time_constant(*expression) && expression->EvaluateAsRValue(known, context_)) {
    if (Ref value = constant(known.Val, expression->getType())) return value;
  }
  unsupported(describe_construct(*expression));
}

void Lifter::require_plain(QualType type) const {
  if (!is_plain(context_, type)) unsupported(fmt::format("an object of type '{}'", spell(type)));
}

Ref Lifter::evaluate_constant(const clang::ConstantExpr& expression) {
  if (expression.hasAPValueResult() && expression.isPRValue()) {
    if (Ref value = constant(expression.getAPValueResult(), expression.getType())) return value;
  }
  const llvm::SaveAndRestore constant_context(in_constant_context_, true);
  return evaluate(expression.getSubExpr());
}

void Lifter::evaluate_unordered(std::size_t operand_count,
                                llvm::function_ref<void(std::size_t)> evaluate_operand) {
  if (const auto name = machine_.find_conflict(operand_count, evaluate_operand)) {
    unsupported(
        fmt::format("an expression in which one operand changes {} and another uses it, in an "
                    "order that the compiler chooses,",
                    *name),
        "evaluate the operands in statements of their own");
  }
}

Lifter::Arguments Lifter::evaluate_arguments(llvm::ArrayRef<const clang::Expr*> operands) {
  Arguments arguments;
  evaluate_unordered(operands.size(),
                     [&](std::size_t n) { arguments.push_back(evaluate(operands[n])); });
  return arguments;
}

Ref Lifter::variable(const clang::ValueDecl* declaration) {
  if (const auto found = frame_->variables.find(declaration); found != frame_->variables.end())
    return found->second;
  if (const auto* function = dyn_cast<clang::FunctionDecl>(declaration))
    return make(FunctionHandle{function});
  if (const auto* enumerator = dyn_cast<clang::EnumConstantDecl>(declaration)) {
    return constant(clang::APValue(enumerator->getInitVal()), enumerator->getType());
  }
  if (const auto* other = dyn_cast<clang::VarDecl>(declaration)) return global(*other);
  unsupported(fmt::format("'{}'", declaration->getNameAsString()));
}

Ref Lifter::field_of(const Ref& object, const clang::FieldDecl& field) {
  const Ref member = machine_.member(object, field.getFieldIndex());
  return field.getType()->isReferenceType() ? machine_.dereference(member) : member;
}

ir::Type Lifter::type_of(QualType type) const {
  if (const auto result = scalar_type(context_, type)) return *result;
  unsupported(fmt::format("a value of type '{}'", spell(type)),
              "use float, double, int, long or bool");
}

Expr Lifter::convert(Expr value, QualType from, QualType to) {
  if (context_.hasSameUnqualifiedType(from, to)) return value;
  const ir::Type type = type_of(to);
  const std::optional<IntegerType> source = get_integer_type(context_, from);
  const std::optional<IntegerType> target = get_integer_type(context_, to);
  if (type == Type::kBool && source)
    return integers_.apply(ir::Op::kNotEqual, value, ir::integer(0), *source);
  if (source && target) return integers_.convert(value, *source, *target);
  if (source) return integers_.convert_to_real(value, *source, type);
  return target && is_real(value->type) ? integers_.convert_from_real(value, *target)
                                        : ir::convert(value, type);
}

Expr Lifter::arithmetic(std::string_view symbol, Expr left, Expr right, QualType type) {
  const ir::BinaryOperator* op = ir::find_binary(symbol);
  if (op == nullptr) unsupported(fmt::format("the operator '{}'", symbol));
  if (const auto integer_type = get_integer_type(context_, type))
    return integers_.apply(op->op, left, right, *integer_type);
  // An enum of bool is compared without being promoted, and C increments a bool.
  if (left->type == ir::Type::kBool) left = ir::convert(left, ir::Type::kInt32);
  return ir::binary(op->op, left, ir::convert(right, left->type));
}

Ref Lifter::cast_value(const clang::CastExpr& cast) {
  const clang::Expr* operand = cast.getSubExpr();
  switch (cast.getCastKind()) {
    case clang::CK_NoOp:
      if (isa<clang::ExplicitCastExpr>(cast)) measure(cast.getType());
      return evaluate(operand);
    case clang::CK_ToVoid:
    case clang::CK_ConstructorConversion:
    case clang::CK_UserDefinedConversion: return evaluate(operand);
    case clang::CK_LValueToRValue:
      if (operand->getType()->isArithmeticType())
        return make(ir::convert(scalar(operand), type_of(operand->getType())));
      return machine_.copy(evaluate(operand));
    case clang::CK_FunctionToPointerDecay:
    case clang::CK_BuiltinFnToFnPtr: return make(Pointer{evaluate(operand)});
    case clang::CK_ArrayToPointerDecay: return decayed(evaluate(operand));
    case clang::CK_BitCast: return recast(cast);
    case clang::CK_PointerToBoolean: return make(is_set(operand));
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase:
      return is_field(operand->getType()) ? evaluate(operand) : base_of(cast);
    case clang::CK_FloatingCast:
      // GCC spells DBL_MAX and its like as a long double, which is converted.
      if (llvm::APFloat value(0.0);
          !scalar_type(context_, operand->getType()) && cast.EvaluateAsFloat(value, context_))
        return constant(clang::APValue(value), cast.getType());
      [[fallthrough]];
    case clang::CK_IntegralCast:
    case clang::CK_IntegralToBoolean:
    case clang::CK_IntegralToFloating:
    case clang::CK_FloatingToIntegral:
    case clang::CK_FloatingToBoolean:
      return make(convert(scalar(operand), operand->getType(), cast.getType()));
    default:
      unsupported(fmt::format("the conversion from '{}' to '{}'", spell(operand->getType()),
                              spell(cast.getType())));
  }
}

Ref Lifter::base_of(const clang::CastExpr& cast) {
  const bool is_pointer = cast.getType()->isPointerType();
  QualType type =
      is_pointer ? cast.getSubExpr()->getType()->getPointeeType() : cast.getSubExpr()->getType();
  Ref object = is_pointer ? pointee(evaluate(cast.getSubExpr())) : evaluate(cast.getSubExpr());
  for (const clang::CXXBaseSpecifier* base : cast.path()) {
    if (base->isVirtual() || is_in_std(type->getAsRecordDecl())) unsupported("this base class");
    object = machine_.member(object, position_of_base(*type->getAsRecordDecl(), base->getType()));
    type = base->getType();
  }
  return is_pointer ? make(Pointer{object}) : object;
}

Ref Lifter::unary(const clang::UnaryOperator& op) {
  const clang::Expr* operand = op.getSubExpr();
  const QualType type = op.getType();
  switch (op.getOpcode()) {
    case clang::UO_Plus:
    case clang::UO_Extension: return evaluate(operand);
    case clang::UO_AddrOf:
      // The pointer must keep its place in the array.
      if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(operand->IgnoreParens())) {
        const auto [pointer, index] = evaluate_offset(element->getBase(), element->getIdx());
        return advance(pointer, type, index);
      }
      return make(Pointer{evaluate(operand)});
    case clang::UO_Deref: return pointee(evaluate(operand));
    case clang::UO_LNot: return make(ir::convert(ir::logical_not(truth(operand)), type_of(type)));
    case clang::UO_Not:
      return make(
          arithmetic("^", scalar(operand), convert(ir::integer(-1), context_.IntTy, type), type));
    case clang::UO_Minus:
      return make(type->isUnsignedIntegerType()
                      ? arithmetic("-", ir::integer(0), scalar(operand), type)
                      : ir::negate(scalar(operand)));
    default: break;
  }
  if (!op.isIncrementDecrementOp())
    unsupported(
        fmt::format("the operator '{}'", clang::UnaryOperator::getOpcodeStr(op.getOpcode()).str()));
  const Ref target = evaluate(operand);
  const Ref before = machine_.copy(target);
  machine_.assign(target,
                  type->isPointerType()
                      ? advance(before, type, ir::integer(op.isIncrementOp() ? 1 : -1))
                      : make(ir::convert(arithmetic(op.isIncrementOp() ? "+" : "-",
                                                    machine_.scalar(before), ir::integer(1), type),
                                         type_of(type))));
  return op.isPrefix() ? target : before;
}

Ref Lifter::binary(const clang::BinaryOperator& op) {
  if (op.isCommaOp()) {
    evaluate(op.getLHS());
    return evaluate(op.getRHS());
  }
  if (op.isLogicalOp()) {
    const Expr left = truth(op.getLHS());
    const bool is_and = op.getOpcode() == clang::BO_LAnd;
    Expr right = left;
    machine_.branch(is_and ? left : ir::logical_not(left), [&] { right = truth(op.getRHS()); });
    return make(ir::convert(is_and ? ir::both(left, right) : ir::either(left, right),
                            type_of(op.getType())));
  }
  const bool pointer_first = op.getLHS()->getType()->isPointerType();
  if (op.isAdditiveOp() && op.getType()->isPointerType()) {
    const auto [pointer, index] = evaluate_offset(pointer_first ? op.getLHS() : op.getRHS(),
                                                  pointer_first ? op.getRHS() : op.getLHS());
    return advance(pointer, op.getType(), make_distance(index, op.getOpcode() == clang::BO_Sub));
  }
  if (op.isEqualityOp() && pointer_first &&
      op.getRHS()->IgnoreParenCasts()->isNullPointerConstant(
          context_, clang::Expr::NPC_NeverValueDependent)) {
    const Expr set = is_set(op.getLHS());
    return make(ir::convert(op.getOpcode() == clang::BO_NE ? set : ir::logical_not(set),
                            type_of(op.getType())));
  }
  if (op.isAssignmentOp()) return evaluate_assignment(op);
  Expr operands[2] = {};
  evaluate_unordered(
      2, [&](std::size_t n) { operands[n] = scalar(n == 0 ? op.getLHS() : op.getRHS()); });
  return make(
      ir::convert(arithmetic(op.getOpcodeStr(), operands[0], operands[1], op.getLHS()->getType()),
                  type_of(op.getType())));
}

Ref Lifter::evaluate_assignment(const clang::BinaryOperator& op) {
  const QualType type = op.getLHS()->getType();
  if (type.isVolatileQualified()) unsupported("a store to a volatile object");
  // C copies a struct before it assigns it, which an array in memory does not allow.
  const auto* load = dyn_cast<clang::ImplicitCastExpr>(op.getRHS());
  const bool is_direct =
      type->isRecordType() && load != nullptr && load->getCastKind() == clang::CK_LValueToRValue;
  if (is_direct) require_plain(type);
  Ref value;
  Ref target;
  Ref old_value;
  const auto evaluate_side = [&](std::size_t n) {
    if (n == 0) {
      value = is_direct ? evaluate(load->getSubExpr()) : machine_.copy(evaluate(op.getRHS()));
      return;
    }
    target = evaluate(op.getLHS());
    const Focus focus(*this, op.getLHS()->getSourceRange());
    if (op.isCompoundAssignmentOp())
      old_value = type->isPointerType() ? target : make(machine_.scalar(target));
  };
  if (context_.getLangOpts().CPlusPlus17) {
    evaluate_side(0);
    evaluate_side(1);
  } else {
    evaluate_unordered(2, evaluate_side);
  }
  const Focus focus(*this, op.getLHS()->getSourceRange());
  if (op.isCompoundAssignmentOp() && type->isPointerType()) {
    value = advance(old_value, op.getType(),
                    make_distance(machine_.scalar(value), op.getOpcode() == clang::BO_SubAssign));
  } else if (const auto* compound = dyn_cast<clang::CompoundAssignOperator>(&op)) {
    const QualType common = compound->getComputationLHSType();
    const Expr result =
        arithmetic(op.getOpcodeStr().drop_back(), convert(machine_.scalar(old_value), type, common),
                   machine_.scalar(value), common);
    value = make(convert(result, common, op.getType()));
  }
  const llvm::SaveAndRestore place(place_, key_of(&op));
  assign_object(target, value, type);
  return op.isGLValue() || is_direct ? target : value;
}

Ref Lifter::conditional(const clang::ConditionalOperator& op) {
  const Expr condition = decision(op.getCond(), op.getQuestionLoc());
  Ref if_true;
  Ref if_false;
  machine_.branch(
      condition, [&] { if_true = evaluate(op.getTrueExpr()); },
      [&] { if_false = evaluate(op.getFalseExpr()); });
  if (!if_true || !if_false) return if_true ? if_true : if_false;
  const Ref choice = make(Choice{condition, if_true, if_false});
  return op.isGLValue() ? choice : machine_.copy(choice);
}

Ref Lifter::bind(QualType type, const Ref& value) {
  if (type.isVolatileQualified()) unsupported("a volatile variable");
  return type->isReferenceType() ? value : machine_.copy(value);
}

Ref Lifter::bind_member(QualType type, const Ref& value) {
  return type->isReferenceType() ? make(Pointer{value}) : bind(type, value);
}

Ref Lifter::closure(const clang::LambdaExpr& lambda) {
  Members captures;
  for (const auto [field, value] :
       llvm::zip(lambda.getLambdaClass()->fields(), lambda.capture_inits())) {
    if (value == nullptr) unsupported("capturing an array of run-time length");
    captures.list.push_back(bind_member(field->getType(), evaluate(value)));
  }
  return make(std::move(captures));
}

}  // namespace halogen::frontend
