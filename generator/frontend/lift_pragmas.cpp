// What a function says about itself, and what has to be assumed of it.
#include <algorithm>

#include "generator/frontend/lifter.hpp"

namespace halogen::frontend {
namespace {

using clang::QualType;
using ir::Expr;

void collect_arguments(const clang::Stmt* statement, std::vector<const clang::Expr*>& arguments) {
  if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(statement)) {
    arguments.push_back(size->isArgumentType() ? size : size->getArgumentExpr()->IgnoreParens());
    return;
  }
  for (const clang::Stmt* child : statement->children()) collect_arguments(child, arguments);
}

[[noreturn]] void misused_pragma(const ir::Location& where, const std::string& message,
                                 std::string way_out) {
  throw Problem(Problem::Severity::kError, "pragma", where, message, std::move(way_out));
}

}  // namespace

const Pragma* Lifter::pragma_at(const clang::Stmt* statement) const {
  if (!isa<clang::Expr>(statement)) return nullptr;
  const auto found =
      std::ranges::find(directions_.pragmas, statement->getBeginLoc(), &Pragma::location);
  return found == directions_.pragmas.end() ? nullptr : &*found;
}

void Lifter::apply(const Pragma& pragma, const clang::Stmt* statement) {
  const Focus focus(*this, pragma.location);
  const bool in_callee = frame_->function != &function_;
  if (pragma.kind == Pragma::Kind::kFp) {
    const bool exact = pragma.text == "exact";
    callee_is_exact_ = callee_is_exact_ || (in_callee && exact);
    if (!in_callee)
      result_.floating_point = exact ? ir::FloatingPoint::kExact : ir::FloatingPoint::kFast;
  }
  if (pragma.kind == Pragma::Kind::kPipeline && !in_callee) result_.pipeline = pragma.text;
  // What is scratch for a callee may still matter to its caller.
  if (pragma.kind == Pragma::Kind::kScratch && (in_callee || !block_.annotated)) return;
  std::vector<const clang::Expr*> arguments;
  collect_arguments(statement, arguments);
  if (pragma.kind != Pragma::Kind::kExtent) {
    for (const clang::Expr* argument : arguments) apply_to(pragma, argument);
    return;
  }
  if (arguments.size() % 3 != 0)
    misused_pragma(machine_.where, "this is not an array's extent", "write a[first:length]");
  for (std::size_t n = 0; n < arguments.size(); n += 3)
    apply_extent(arguments[n], arguments[n + 1], arguments[n + 2]);
}

void Lifter::apply_extent(const clang::Expr* array, const clang::Expr* first,
                          const clang::Expr* length) {
  const Focus focus(*this, array->getSourceRange());
  const QualType type = array->getType()->isArrayType()
                            ? context_.getArrayDecayedType(array->getType())
                            : array->getType();
  const Ref object = evaluate(array);
  const auto* address =
      type->isPointerType()
          ? std::get_if<Address>(
                &(array->getType()->isArrayType() ? object : machine_.dereference(object))->content)
          : nullptr;
  if (address == nullptr || !first->getType()->isIntegerType() ||
      !length->getType()->isIntegerType())
    misused_pragma(machine_.where, "this is not an array's extent",
                   "write a[first:length], for a pointer to numbers");
  const auto elements = [&](const clang::Expr* count) {
    return ir::binary(ir::Op::kMultiply, ir::convert(scalar(count), ir::Type::kInt64),
                      elements_in(type->getPointeeType()));
  };
  const Expr lo = ir::binary(ir::Op::kAdd, offset_of(*address), elements(first));
  const Expr hi = ir::binary(ir::Op::kAdd, lo, elements(length));
  // A callee's extent may describe one row of its caller's array.
  if (frame_->function != &function_) return;
  if (!hi->is_invariant())
    unsupported("an extent that changes during the call", "give the extent of the whole array");
  arrays_[*address].extent = {lo, hi};
}

void Lifter::assume(Expr condition, const std::string& text) {
  Expr broken = ir::logical_not(condition);
  for (const Expr taken : builder().path()) broken = ir::both(taken, broken);
  if (!broken->is_invariant()) {
    unsupported("a check on fields or indices",
                "check only facts about scalars, which can be tested on entry");
  }
  builder().program().assumptions.push_back({ir::logical_not(broken), text});
}

void Lifter::assume_of_data(Expr condition) {
  std::string& name = builder().program().alarm;
  if (name.empty())
    alarm_ = make(arrays_.add({name = builder().claim("broken_line"), ir::Type::kInt32}));
  const Expr line = ir::select(condition, ir::integer(0), ir::integer(machine_.where.line));
  const Ref flag =
      make(Element{arrays_.element(std::get<Address>(alarm_->content), true, machine_.where)});
  machine_.assign(flag, make(ir::maximum(machine_.scalar(flag), line)));

  llvm::DenseMap<Expr, Expr> originals;
  // A clamp changes nothing where the assumption holds, and tells the analyses the reach.
  for (const Expr term : ir::conjuncts(condition)) {
    if (term->op < ir::Op::kLess || term->op > ir::Op::kGreaterEqual) continue;
    const bool limit_first = term->operands[0]->is_invariant();
    const bool is_upper = (term->op <= ir::Op::kLessEqual) != limit_first;
    const Expr bounded = term->operands[limit_first ? 1 : 0];
    Expr limit = term->operands[limit_first ? 0 : 1];
    if (!limit->is_invariant()) continue;
    if (is_integer(limit->type) && (term->op == ir::Op::kLess || term->op == ir::Op::kGreater))
      limit = ir::plus(limit, is_upper ? -1 : 1);
    const bool is_magnitude =
        is_upper &&
        ((bounded->op == ir::Op::kCall && bounded->name == "fabs") ||
         (bounded->op == ir::Op::kSelect && bounded->operands[1]->op == ir::Op::kNegate &&
          bounded->operands[1]->operands[0] == bounded->operands[2]));
    const Expr value = is_magnitude ? bounded->operands.back() : bounded;
    for (const auto& [declaration, object] : frame_->variables) {
      const auto* held = std::get_if<Expr>(&object->content);
      if (held == nullptr || object->external || (value->variation & ir::kMemory) == 0 ||
          (*held != value && originals.lookup(*held) != value))
        continue;
      Expr clamped = is_upper ? ir::minimum(*held, limit) : ir::maximum(*held, limit);
      if (is_magnitude) clamped = ir::maximum(clamped, ir::negate(limit));
      originals[clamped] = value;
      machine_.set(object, clamped);
    }
  }
}

Ref Lifter::give_up_at_run_time() {
  assume(ir::boolean(false), fmt::format("line {} does not fail", machine_.where.line));
  return make(Undefined{});
}

void Lifter::apply_to(const Pragma& pragma, const clang::Expr* argument) {
  const Focus focus(*this, argument->getSourceRange());
  if (argument->HasSideEffects(context_, /*IncludePossibleEffects=*/false)) {
    misused_pragma(machine_.where, "a pragma's argument has side effects",
                   "an ordinary compiler never evaluates it");
  }
  ir::Program& program = builder().program();
  if (pragma.kind == Pragma::Kind::kAssume) {
    const Expr condition = ir::convert(scalar(argument), ir::Type::kBool);
    const bool is_known_on_entry =
        condition->is_invariant() && std::ranges::all_of(builder().path(), &ir::Node::is_invariant);
    is_known_on_entry || builder().in_producer() ? assume(condition, pragma.text)
                                                 : assume_of_data(condition);
    return;
  }
  const auto mark_scratch = [&](const std::string& name) {
    for (Input& input : result_.inputs) input.scratch |= input.name == name;
  };
  const Ref object = evaluate(argument);
  const Ref target = argument->getType()->isPointerType() ? machine_.dereference(object) : object;
  if (const auto* address = std::get_if<Address>(&target->content)) {
    if (pragma.kind == Pragma::Kind::kScratch) mark_scratch(arrays_[*address].name);
    arrays_[*address].scratch |= pragma.kind == Pragma::Kind::kScratch;
    if (pragma.kind != Pragma::Kind::kScratch)
      arrays_[*address].hint = pragma.kind == Pragma::Kind::kInline ? ir::Stage::Hint::kInline
                                                                    : ir::Stage::Hint::kBuffer;
    return;
  }
  const auto* field = std::get_if<FieldHandle>(&machine_.inspect(object));
  const auto* stage = std::get_if<StageHandle>(&object->content);
  if (pragma.kind == Pragma::Kind::kScratch) {
    if (field == nullptr)
      misused_pragma(machine_.where, "this is not an array",
                     "'scratch' takes fields and pointers to numbers");
    mark_scratch(field->name);
    ir::Field& declared = *std::ranges::find(program.fields, field->name, &ir::Field::name);
    if (declared.role == ir::Field::Role::kParameter) declared.role = ir::Field::Role::kScratch;
    return;
  }
  if (field == nullptr && stage == nullptr) {
    misused_pragma(machine_.where, "this is neither a stage nor a field",
                   "wrap the lambda in halogen::stage to name it");
  }
  builder().hint(
      field != nullptr ? field->name : machine_.stage_name(*stage),
      pragma.kind == Pragma::Kind::kInline ? ir::Stage::Hint::kInline : ir::Stage::Hint::kBuffer);
}

}  // namespace halogen::frontend
