// Variables that a loop assigns. Each lives in a cell of memory across iterations, and the cells
// that nothing turns out to read are dropped.
#include <fmt/format.h>

#include <algorithm>

#include "generator/frontend/machine.hpp"
#include "generator/frontend/refusal.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/linear.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;
using ir::Op;

constexpr int kLongestPeriod = 4;

bool same_handle(const Content& a, const Content& b) {
  if (a.index() != b.index()) return false;
  if (const auto* field = std::get_if<FieldHandle>(&a))
    return field->name == std::get<FieldHandle>(b).name;
  if (const auto* address = std::get_if<Address>(&a)) return *address == std::get<Address>(b);
  const auto* pointer = std::get_if<Pointer>(&a);
  return pointer != nullptr &&
         (pointer->target == std::get<Pointer>(b).target ||
          (std::holds_alternative<Address>(pointer->target->content) &&
           same_handle(pointer->target->content, std::get<Pointer>(b).target->content)));
}

Expr advanced(Expr start, Expr step, Expr iterations) {
  return ir::binary(Op::kAdd, start,
                    ir::binary(Op::kMultiply, ir::convert(iterations, step->type), step));
}

Expr step_between(Expr start, Expr end) {
  if (!is_integer(start->type)) return nullptr;
  ir::Linear gap(end);
  gap.add(start, -1);
  const Expr step = gap.build(start->type);
  return step->is_invariant() ? step : nullptr;
}

}  // namespace

void Machine::identify(const Ref& object, Key key, Key root) {
  if (object->key != 0) return;
  object->key = key;
  object->root = root;
  identified_[key] = object;
  if (const auto* members = std::get_if<Members>(&object->content)) {
    for (std::size_t n = 0; n < members->list.size(); ++n)
      identify(members->list[n], llvm::hash_combine(key, n), root);
  }
}

void Machine::note_assignment(const Ref& leaf) {
  for (Iteration& iteration : iterations_) {
    if (leaf->born > iteration.start || leaf == iteration.counter) continue;
    Expr when = ir::boolean(true);
    for (const Expr condition :
         std::span(builder_.path()).subspan(std::min(iteration.path, builder_.path().size()))) {
      for (const Expr term : ir::conjuncts(condition))
        when = term->is_invariant() ? ir::both(when, term) : when;
    }
    const auto [entry, is_new] = iteration.assigned.insert({leaf, {leaf->content, where, when}});
    if (!is_new) entry->second.when = ir::either(entry->second.when, when);
  }
}

Expr Machine::without_stale_default(Expr value) {
  Expr last = nullptr;
  Expr option = nullptr;
  Expr rest = value;
  Expr listed = ir::boolean(false);
  std::vector<Expr> arms;
  for (; rest->op == Op::kSelect; rest = rest->operands[2]) {
    const Expr test = rest->operands[0];
    if (test->op != Op::kEqual || !test->is_invariant() ||
        (option != nullptr && option != test->operands[0]))
      break;
    option = test->operands[0];
    listed = ir::either(listed, test);
    arms.push_back((last = rest)->operands[1]);
  }
  if (arms.size() < 2 ||
      std::ranges::none_of(
          iterations_,
          [&](const Iteration& iteration) { return iteration.starts.contains(rest); }) ||
      std::ranges::contains(ir::post_order(arms), rest)) {
    return value;
  }
  builder_.assume(
      listed,
      fmt::format("an option that line {} depends on has one of its listed values", where.line));
  return ir::Rewriter([&](Expr node) { return node == last ? last->operands[1] : node; })(value);
}

std::vector<Machine::Cell> Machine::make_cells(const LoopKnowledge& known) {
  std::vector<Cell> cells;
  for (const auto& [key, assigned] : known.assigned) {
    if (const Ref leaf = identified_[key].lock()) cells.push_back({leaf, assigned});
  }
  std::ranges::sort(cells, {}, [](const Cell& cell) { return cell.known.order; });
  for (Cell& cell : cells) {
    if (const auto* value = std::get_if<Expr>(&cell.leaf->content)) cell.initial = *value;
    if (cell.known.step != nullptr && cell.initial != nullptr) continue;
    cell.element = builder_.add_variable(cell.leaf->name, cell.known.type);
    if (cell.initial != nullptr) builder_.write(cell.element, cell.initial, where);
  }
  return cells;
}

Expr Machine::load_cell(const Cell& cell, Expr iterations) {
  Expr value = cell.element == nullptr ? advanced(cell.initial, cell.known.step, iterations)
                                       : builder_.read(cell.element, where);
  if (cell.initial != nullptr) value = ir::select(cell.known.when, value, cell.initial);
  store(cell.leaf, {value, ++clock_});
  return value;
}

void Machine::learn(LoopKnowledge& known, const Ref& leaf, const Assigned& found) {
  const auto [entry, is_new] = known.assigned.try_emplace(leaf->key, found);
  Assigned& assigned = entry->second;
  const Assigned before = assigned;
  if (is_new) assigned.order = static_cast<int>(known.assigned.size());
  if (assigned.when != found.when) assigned.when = ir::boolean(true);
  assigned.irregular |=
      found.irregular || (assigned.step != nullptr && assigned.step != found.step);
  assigned.step = assigned.irregular ? nullptr : found.step;
  if (is_new || assigned != before) ++knowledge_.revision;
}

void Machine::iterate(Key key, const ir::Loop& header, std::int64_t step, const Ref& counter,
                      Action body) {
  LoopKnowledge& known = knowledge_.loops[key];
  std::vector<Cell> cells = make_cells(known);
  const auto& [lo, hi] = header.bounds;
  const Expr index = ir::index(builder_.depth());
  builder_.open_loop(header, step, where);
  // What follows the loop's own conditions is known to hold at each end of an iteration.
  const std::size_t outer_path = builder_.path().size();
  if (!header.repeats_while.empty())
    builder_.path().push_back(
        builder_.read(ir::load(header.repeats_while, Type::kBool, {}), where));
  iterations_.push_back({.start = ++clock_, .path = outer_path, .counter = counter});
  for (Cell& cell : cells) {
    cell.start =
        load_cell(cell, header.descending ? ir::binary(Op::kSubtract, ir::plus(hi, -1), index)
                                          : ir::binary(Op::kSubtract, index, lo));
    iterations_.back().starts.insert(cell.start);
  }
  body();
  const Iteration iteration = std::move(iterations_.back());
  iterations_.pop_back();
  for (const auto& [stage, use] : iteration.stage_uses) check_fresh(stage, use);

  for (const auto& [leaf, assignment] : iteration.assigned) {
    const auto* value = std::get_if<Expr>(&leaf->content);
    if (value != nullptr && leaf->key != 0) {
      Assigned found{(*value)->type, assignment.when};
      auto cell = std::ranges::find(cells, leaf, &Cell::leaf);
      if (cell != cells.end()) {
        found.step = header.repeats_while.empty() ? step_between(cell->start, *value) : nullptr;
        found.irregular = found.step == nullptr;
      } else if (known.assigned.contains(leaf->key) && knowledge_.revision == first_revision_) {
        refuse(assignment.where, "carried-variable",
               fmt::format("'{}' cannot be followed from one iteration to the next", leaf->name),
               "copy it to a local variable before the loop");
      } else {
        // A guess, which the next run tests. It keeps a running index from looking like data.
        const auto* before = std::get_if<Expr>(&assignment.before);
        if (before != nullptr && iteration.inherited.contains(leaf) && header.repeats_while.empty())
          found.step = step_between(*before, *value);
        cells.push_back(
            found.step != nullptr
                ? Cell{leaf, found, *before}
                : Cell{leaf, found, nullptr, builder_.add_variable(leaf->name, found.type)});
      }
      learn(known, leaf, found);
    } else if (!same_handle(assignment.before, leaf->content)) {
      forget(known, leaf, iteration.inherited.contains(leaf), assignment.where);
    }
  }
  for (const Cell& cell : cells) {
    const auto* value = std::get_if<Expr>(&cell.leaf->content);
    if (cell.element != nullptr && value != nullptr) builder_.write(cell.element, *value, where);
  }
  builder_.path().resize(outer_path);
  builder_.close_loop();
  for (const Cell& cell : cells)
    load_cell(cell, ir::maximum(ir::integer(0), ir::binary(Op::kSubtract, hi, lo)));
}

void Machine::forget(LoopKnowledge& known, const Ref& leaf, bool carried,
                     const ir::Location& place) {
  const std::string name = leaf->name.empty() ? "a variable" : '\'' + leaf->name + '\'';
  if (!carried) {
    store(leaf, {Opaque{"carried-variable", name + " is read after a loop has assigned it",
                        "assign it again, or declare it inside the loop"},
                 leaf->fresh});
    return;
  }
  if (known.period < kLongestPeriod && !known.ends_on_data) {
    ++known.period;
    ++knowledge_.revision;
    throw Restart();
  }
  refuse(place, "carried-variable", name + " points elsewhere in each iteration",
         "index the array with the loop's variable; up to four pointers may take turns");
}

}  // namespace halogen::frontend
