// A loop is run once, for a symbolic iteration. One that makes a few iterations is unrolled
// instead.
#include <llvm/Support/SaveAndRestore.h>

#include <utility>

#include "generator/analysis/ranges.hpp"
#include "generator/frontend/lifter.hpp"
#include "generator/frontend/syntax.hpp"
#include "generator/ir/linear.hpp"

namespace halogen::frontend {
namespace {

using clang::Stmt;
using ir::Expr;
using ir::Op;

constexpr std::int64_t kMostIterations = 4096;
/// Unrolling a loop that writes fields multiplies the stages.
constexpr std::int64_t kMostIterationsWithStores = 16;
/// As over species or components. Past this many copies in all, loops stay loops.
constexpr std::int64_t kFewIterations = 8;
constexpr std::int64_t kMostCopies = 256;

/// The variable that a loop's increment assigns.
const clang::DeclRefExpr* incremented(const clang::Expr* increment) {
  increment = increment->IgnoreParenImpCasts();
  const auto* assignment = dyn_cast<clang::BinaryOperator>(increment);
  const auto* step = dyn_cast<clang::UnaryOperator>(increment);
  if (assignment != nullptr && assignment->isCommaOp()) return incremented(assignment->getLHS());
  if (assignment != nullptr && assignment->isAssignmentOp())
    return dyn_cast<clang::DeclRefExpr>(assignment->getLHS()->IgnoreParens());
  return step != nullptr ? dyn_cast<clang::DeclRefExpr>(step->getSubExpr()->IgnoreParens())
                         : nullptr;
}

/// The first value of `index` that fails `test`, as the index rises or falls by 1.
Expr first_failure(Expr test, Expr index, std::int64_t direction, Type type) {
  if (!is_comparison(test->op) || !is_integer(test->operands[0]->type)) return nullptr;
  ir::Linear gap(test->operands[0]);
  gap.add(test->operands[1], -1);
  const std::int64_t sign = gap.factor_of(index);
  ir::Linear limit(index);
  limit.add(gap.build(test->operands[0]->type), -sign);
  if (std::abs(sign) != 1 || limit.build(type)->varies_along(static_cast<int>(index->bits)))
    return nullptr;
  const auto holds_at = [&](std::int64_t past_limit) {
    return ir::binary(test->op, ir::integer(sign * past_limit), ir::integer(0))->is_true();
  };
  if (!holds_at(-direction) || (holds_at(0) && holds_at(direction))) return nullptr;
  return ir::plus(limit.build(type), holds_at(0) ? direction : 0);
}

Expr times(Expr value, std::int64_t factor) {
  return ir::binary(Op::kMultiply, ir::integer(factor, value->type), value);
}

}  // namespace

Expr Lifter::Count::iterations() const {
  const Expr distance =
      step > 0 ? ir::binary(Op::kSubtract, stop, first) : ir::binary(Op::kSubtract, first, stop);
  const std::int64_t stride = std::abs(step);
  if (stride == 1) return distance;
  return ir::binary(Op::kDivide, ir::plus(ir::maximum(distance, ir::integer(0)), stride - 1),
                    ir::integer(stride));
}

std::optional<Lifter::Count> Lifter::counted_loop(const clang::ForStmt& loop) {
  if (loop.getCond() == nullptr || loop.getInc() == nullptr) return std::nullopt;
  const clang::DeclRefExpr* name = incremented(loop.getInc());
  if (name == nullptr || !name->getType()->isIntegerType() || name->getType()->isBooleanType())
    return std::nullopt;
  const Ref counter = evaluate(name);
  if (!std::holds_alternative<Expr>(counter->content)) return std::nullopt;
  const Expr start = machine_.scalar(counter);
  // No open loop or stage uses the last index.
  const Expr index = ir::index(ir::kMaxIndices - 1);
  Expr test = nullptr;
  ir::Linear step;
  const std::size_t assumptions = builder().program().assumptions.size();
  const std::size_t changed = machine_.try_out([&] {
    machine_.set(counter, ir::convert(index, start->type));
    test = truth(loop.getCond());
  });
  if (changed > 1) return std::nullopt;
  const std::size_t writes = builder().write_count();
  machine_.try_out([&] {
    machine_.set(counter, ir::convert(index, start->type));
    evaluate(loop.getInc());
    step = ir::Linear(machine_.scalar(counter));
  });
  builder().program().assumptions.resize(assumptions);
  if (builder().write_count() > writes) unsupported("a loop whose increment writes to an array");
  step.add(index, -1);
  if (!step.terms.empty() || step.constant == 0 ||
      (test->op == Op::kNotEqual && std::abs(step.constant) > 1))
    return std::nullopt;
  const Expr stop = first_failure(test, index, step.constant > 0 ? 1 : -1, Type::kInt64);
  if (stop == nullptr) return std::nullopt;
  const auto narrow = [&](Expr end) {
    const ir::Linear sum(end);
    // In a loop over a long, even a sum of ints may pass the range of one.
    const bool is_wide = std::ranges::any_of(sum.terms,
                                             [&](const auto& term) {
                                               return term.first->type == Type::kInt64 ||
                                                      (start->type == Type::kInt64 &&
                                                       (sum.terms.size() > 1 || term.second != 1));
                                             }) ||
                         !std::in_range<int>(sum.constant);
    if (is_wide &&
        !integers_.assume_within(end, INT_MIN + 1, INT_MAX, "the loop's bounds fit an int"))
      unsupported("a loop whose bounds may not fit an int", "count with an int");
    return sum.build(Type::kInt32);
  };
  // Where the counter can wrap around, it may do so on its way to a limit that it has to equal.
  const std::optional<IntegerType> type = get_integer_type(context_, name->getType());
  if (test->op == Op::kNotEqual && type && (!type->is_signed || type->bits < 32) &&
      !integers_.assume_within(
          times(ir::binary(Op::kSubtract, stop, ir::convert(start, Type::kInt64)), step.constant),
          0, INT64_MAX, "the loop's counter does not wrap around"))
    return std::nullopt;
  return Count{name->getDecl()->getNameAsString(), narrow(start), narrow(stop), step.constant,
               counter};
}

bool Lifter::should_unroll(const Stmt& loop, const Stmt& body, const clang::ValueDecl& variable,
                           const Count& count) {
  const Expr iterations = ir::Linear(count.iterations()).build(Type::kInt32);
  if (!iterations->is_constant()) {
    if (!builder().in_producer()) return false;
    refuse(machine_.where, "loop", "a loop inside a stage has no constant number of iterations",
           "make its bounds constexpr, or use a plain lambda in place of the stage");
  }
  if (builder().in_producer() || knowledge_.loops[key_of(&loop)].unrolled) return true;
  if (is_in_runtime(frame_->function) || iterations->bits * copies_ > kMostCopies) return false;
  if (!has_loop(body))
    return iterations->bits <= (builder().depth() > 0 ? kMostIterationsWithStores : kFewIterations);
  // Unrolling a time loop gains nothing.
  return iterations->bits <= kFewIterations && mentions(body, variable);
}

void Lifter::run_while_running(llvm::function_ref<void()> action) {
  int step = 0;
  while_running([&] {
    if (step == 1) action();
    return step++ == 0;
  });
}

void Lifter::execute_counted(const Stmt& loop, const Count& count,
                             llvm::function_ref<void(Expr)> body) {
  const Key key = key_of(&loop);
  const LoopKnowledge known = knowledge_.loops[key];
  const llvm::SaveAndRestore broke(frame_->broke, make(ir::boolean(false)));
  machine_.identify(frame_->broke, key);

  // A loop that counts by 1 keeps its own index. Any other counts its iterations.
  const bool direct = std::abs(count.step) == 1 && known.period == 1;
  ir::Bounds own{ir::integer(0), count.iterations()};
  if (direct)
    own = count.step > 0 ? ir::Bounds{count.first, count.stop}
                         : ir::Bounds{ir::plus(count.stop, 1), ir::plus(count.first, 1)};
  const Expr all = ir::maximum(own.hi, ir::integer(0));
  if (known.period > 1) own.hi = ir::binary(Op::kDivide, all, ir::integer(known.period));
  // Bounds that move become a condition inside a loop over all that they can be.
  const ir::Loop header{count.name,
                        {range_of(own.lo, builder().ranges())->lo,
                         ir::plus(range_of(own.hi, builder().ranges())->hi, -1)},
                        direct && count.step < 0};
  const auto iteration = [&](Expr number, int copy) {
    const llvm::SaveAndRestore place(place_, Key{llvm::hash_combine(place_, copy)});
    const Expr value =
        direct ? number : ir::binary(Op::kAdd, count.first, times(number, count.step));
    run_while_running([&] { body(value); });
    if (known.exits || running()->is_true()) return;
    // A loop that can end early runs to its end with its stores masked. That suits a search in a
    // column, but not an iteration whose bound is only a safeguard.
    if ((running()->variation & ir::kMemory) != 0 && count.counter != nullptr) {
      const auto& written = cast<clang::ForStmt>(loop);
      if (!mentions(*written.getBody(), *incremented(written.getInc())->getDecl())) {
        knowledge_.loops[key].ends_on_data = true;
      } else if (builder().depth() == 1 && has_loop_inside(loop)) {
        refuse(machine_.where, "outer-loop", "this loop around nests ends on data",
               "annotate the block inside it");
      }
    }
    knowledge_.loops[key].exits = true;
    restart();
  };

  const std::size_t writes = builder().write_count();
  const Expr iterations = count.iterations();
  const auto unroll_instead = [&](std::int64_t most) {
    if (!iterations->is_constant() || iterations->bits > most || is_in_runtime(frame_->function))
      return;
    knowledge_.loops[key].unrolled = true;
    restart();
  };
  try {
    const Expr index = ir::index(builder().depth());
    const Expr inside = ir::both(
        own.lo->is_invariant() ? ir::boolean(true) : ir::binary(Op::kGreaterEqual, index, own.lo),
        own.hi->is_invariant() ? ir::boolean(true) : ir::less(index, own.hi));
    machine_.iterate(key, header, std::abs(count.step) * known.period,
                     known.exits ? nullptr : count.counter, [&] {
                       machine_.branch(inside, [&] {
                         for (int copy = 0; copy < known.period; ++copy)
                           iteration(ir::plus(times(index, known.period), copy), copy);
                       });
                     });
  } catch (const Problem& problem) {
    if (problem.severity == Problem::Severity::kRefusal && problem.tag != "too-large" &&
        knowledge_.revision == first_revision_)
      unroll_instead(builder().write_count() > writes ? kMostIterationsWithStores
                                                      : kMostIterations);
    throw;
  }
  // Within one point, straight code is faster than a loop that carries variables.
  if (builder().write_count() == writes && builder().depth() > 0 && !has_loop_inside(loop))
    unroll_instead(kMostCopies / copies_);
  const auto finish_turn = [&](this const auto& self, int copy) -> void {
    if (copy + 1 == known.period) return;
    const Expr number = ir::plus(times(own.hi, known.period), copy);
    machine_.branch(ir::less(number, all), [&] {
      iteration(number, known.period + copy);
      self(copy + 1);
    });
  };
  finish_turn(0);

  if (count.counter == nullptr) return;
  const Expr last = std::abs(count.step) == 1
                        ? (count.step > 0 ? ir::maximum : ir::minimum)(count.first, count.stop)
                        : ir::binary(Op::kAdd, count.first, times(iterations, count.step));
  const Type type = machine_.scalar(count.counter)->type;
  const Expr reached = ir::convert(machine_.scalar(count.counter), Type::kInt32);
  // After a break it is data, but with bounds that a subscript can use.
  const auto [lo, hi] =
      count.step > 0 ? ir::Bounds{count.first, last} : ir::Bounds{last, count.first};
  machine_.set(count.counter,
               ir::convert(known.exits ? ir::maximum(lo, ir::minimum(reached, hi)) : last, type));
}

void Lifter::execute_iteration(const Stmt* body) {
  const llvm::SaveAndRestore continued(frame_->continued, make(ir::boolean(false)));
  execute(body);
}

void Lifter::unroll(llvm::function_ref<bool()> step) {
  const llvm::SaveAndRestore broke(frame_->broke, make(ir::boolean(false)));
  const llvm::SaveAndRestore place(place_);
  const std::size_t writes = builder().write_count();
  std::int64_t iterations = 0;
  while_running([&] {
    // Each such iteration adds stages, which later passes compare in pairs.
    if (iterations > kMostIterationsWithStores && std::max(iterations, copies_) > kMostCopies &&
        builder().write_count() > writes) {
      refuse(machine_.where, "too-large",
             fmt::format("this loop has to be unrolled, but stores to arrays in more than {} "
                         "iterations",
                         kMostCopies),
             "compute each subscript from the loop's index");
    }
    if (iterations++ > kMostIterations) {
      refuse(machine_.where, "loop",
             fmt::format("this loop has to be unrolled, but does not end within {} iterations",
                         kMostIterations),
             "write it as 'for (int n = first; n < end; ++n)'");
    }
    place_ = llvm::hash_combine(place_, iterations);
    return step();
  });
}

void Lifter::execute_repeating(const Stmt& loop, const LoopParts& parts) {
  const llvm::SaveAndRestore broke(frame_->broke, make(ir::boolean(false)));
  machine_.identify(frame_->broke, key_of(&loop));
  const auto test = [&] {
    return parts.condition != nullptr ? truth(parts.condition) : ir::boolean(true);
  };
  // Each point has a flag, which must be off at those that do not get here.
  const Expr flag = builder().add_variable("going", Type::kBool);
  const Expr starts = parts.tests_first ? test() : ir::boolean(true);
  {
    const llvm::SaveAndRestore everywhere(builder().path(), Path());
    builder().write(flag, ir::boolean(false), machine_.where);
  }
  builder().write(flag, starts, machine_.where);
  const ir::Loop header{
      .name = "repeat", .bounds = {ir::integer(0), ir::integer(1)}, .repeats_while = flag->name};
  machine_.iterate(key_of(&loop), header, 1, nullptr, [&] {
    const Ref again = make(ir::boolean(false));
    run_while_running([&] {
      execute_iteration(parts.body);
      run_while_running([&] {
        if (parts.increment != nullptr) evaluate(parts.increment);
        machine_.set(again, test());
      });
    });
    builder().write(flag, machine_.scalar(again), machine_.where);
  });
}

void Lifter::execute_while(const Stmt& loop, const LoopParts& parts) {
  const Key key = key_of(&loop);
  if (knowledge_.loops[key].ends_on_data) return execute_repeating(loop, parts);
  const bool is_endless = parts.condition == nullptr || parts.condition->isEvaluatable(context_);
  std::int64_t done = 0;
  unroll([&] {
    if (done > 0 && parts.increment != nullptr) evaluate(parts.increment);
    const Expr again = parts.condition != nullptr && (parts.tests_first || done > 0)
                           ? truth(parts.condition)
                           : ir::boolean(true);
    if (!again->is_constant() ||
        (is_endless && done > kMostIterationsWithStores && !builder().in_producer())) {
      if (builder().in_producer()) {
        refuse(machine_.where, "loop", "a loop inside a stage ends on data",
               "use a plain lambda in place of the stage");
      }
      knowledge_.loops[key].ends_on_data = true;
      restart();
    }
    ++done;
    if (again->is_true()) execute_iteration(parts.body);
    return again->is_true();
  });
}

void Lifter::for_each_choice(const Stmt& statement, Action action) {
  const clang::ValueDecl* first = nullptr;
  Expr condition = nullptr;
  for (const auto& [declaration, object] : frame_->variables) {
    const Expr open = machine_.open_choice(object);
    if (open != nullptr &&
        (first == nullptr || declaration->getLocation() < first->getLocation()) &&
        mentions(statement, *declaration))
      std::tie(first, condition) = std::pair(declaration, open);
  }
  if (condition == nullptr || builder().in_producer() || copies_ > kFewIterations ||
      !has_loop(statement))
    return action();
  const llvm::SaveAndRestore copies(copies_, copies_ * 2);
  const auto arm = [&](int number) {
    const llvm::SaveAndRestore place(place_, Key{llvm::hash_combine(place_, number)});
    for_each_choice(statement, action);
  };
  machine_.branch(condition, [&] { arm(0); }, [&] { arm(1); });
}

void Lifter::execute_for(const clang::ForStmt& loop) {
  execute(loop.getInit());
  const LoopParts parts{loop.getCond(), loop.getBody(), loop.getInc(), true};
  const Key key = key_of(&loop);
  const std::optional<Count> count =
      knowledge_.loops[key].ends_on_data ? std::nullopt : counted_loop(loop);
  if (count && should_unroll(loop, *parts.body, *incremented(parts.increment)->getDecl(), *count)) {
    const llvm::SaveAndRestore copies(
        copies_, copies_ * std::max<std::int64_t>(1, ir::Linear(count->iterations()).constant));
    return execute_while(loop, parts);
  }
  if (!count || !range_of(count->first, builder().ranges()) ||
      !range_of(count->stop, builder().ranges()))
    return execute_while(loop, parts);

  const Type type = machine_.scalar(count->counter)->type;
  const auto header_at = [&](Expr value) {
    machine_.set(count->counter, ir::convert(value, type));
    return truth(parts.condition);
  };
  const auto limit = [&] {
    Expr test = nullptr;
    machine_.try_out([&] { test = header_at(count->first); });
    return test;
  };
  const Expr before = limit();
  execute_counted(loop, *count, [&](Expr value) {
    machine_.set(count->counter, ir::convert(value, type));
    execute_iteration(parts.body);
    // It counts only if the body leaves its variable and its limit alone.
    if (machine_.scalar(count->counter) != ir::convert(value, type) || limit() != before) {
      knowledge_.loops[key].ends_on_data = true;
      restart();
    }
    run_while_running([&] { evaluate(parts.increment); });
  });
}

void Lifter::execute_range_for(const clang::CXXForRangeStmt& loop) {
  execute(loop.getInit());
  const clang::VarDecl& declared = *loop.getLoopVariable();
  const clang::QualType type = loop.getRangeInit()->getType();
  Ref range = evaluate(loop.getRangeInit());
  if (isa<clang::DecompositionDecl>(declared))
    unsupported("a structured binding in a loop's header");
  const auto iterate = [&](const Ref& value, clang::QualType element) {
    const Ref object = converted(value, element, declared.getType());
    frame_->variables[&declared] = declared.getType()->isReferenceType() ? value : object;
    machine_.identify(object, key_of(&declared));
    execute_iteration(loop.getBody());
  };

  if (is_runtime_type(type, "Range")) {
    const Count count{declared.getNameAsString(), machine_.scalar(machine_.member(range, 0)),
                      machine_.scalar(machine_.member(range, 1)), 1, nullptr};
    if (!should_unroll(loop, *loop.getBody(), declared, count)) {
      if (!range_of(count.first, builder().ranges()) || !range_of(count.stop, builder().ranges())) {
        refuse(machine_.where, "loop", "this range's bounds come from data",
               "clamp them with min and max, or count with an int");
      }
      return execute_counted(loop, count,
                             [&](Expr index) { iterate(make(index), context_.IntTy); });
    }
    const std::int64_t iterations = ir::Linear(count.iterations()).constant;
    const llvm::SaveAndRestore copies(copies_, copies_ * std::max<std::int64_t>(1, iterations));
    std::int64_t next = 0;
    unroll([&] {
      if (next >= iterations) return false;
      iterate(make(ir::plus(count.first, next++)), context_.IntTy);
      return true;
    });
    return;
  }
  if (is_std_type(type, "array")) {
    range = machine_.member(range, 0);
  } else if (!type->isArrayType() && !is_std_type(type, "initializer_list")) {
    unsupported("a loop over this kind of range",
                "loop over a halogen::Range, or count with an int");
  }
  const clang::QualType element = type->isArrayType()
                                      ? context_.getAsArrayType(type)->getElementType()
                                      : type_arguments(type)[0];
  std::size_t next = 0;
  unroll([&] {
    if (next == machine_.member_count(range)) return false;
    iterate(machine_.member(range, next++), element);
    return true;
  });
}

}  // namespace halogen::frontend
