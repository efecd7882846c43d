#include "generator/frontend/machine.hpp"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <cmath>

#include "generator/frontend/refusal.hpp"
#include "generator/ir/build.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;

template <class T>
const T* as(const Ref& object) {
  return std::get_if<T>(&object->content);
}

std::string called(const Ref& object) {
  return object->name.empty() ? "a variable" : '\'' + object->name + '\'';
}

/// Drops the arms that the branches around a statement rule out.
Expr on_path(Expr value, const Path& path) {
  const auto holds = [&](Expr condition) { return std::ranges::contains(path, condition); };
  while (value->op == ir::Op::kSelect) {
    const bool taken = holds(value->operands[0]);
    if (!taken && !holds(ir::logical_not(value->operands[0]))) break;
    value = value->operands[taken ? 1 : 2];
  }
  return value;
}

Opaque run_time_choice() {
  return {"unsupported", "which field, stage or function this is depends on run-time values",
          "branch around the code that uses it"};
}

/// A store through a choice changes each alternative, in nested branches.
constexpr int kMaxStoreAlternatives = 512;

int count_alternatives(const Ref& object) {
  const auto* choice = as<Choice>(object);
  if (choice == nullptr) return 1;
  const int count = count_alternatives(choice->if_true);
  return count > kMaxStoreAlternatives ? count : count + count_alternatives(choice->if_false);
}

}  // namespace

Ref Machine::make(Content content) {
  ++clock_;
  return std::make_shared<Object>(
      Object{.content = std::move(content), .born = clock_, .fresh = clock_});
}

void Machine::refuse_indirect() const {
  const Opaque why = run_time_choice();
  refuse(where, why.tag, why.message, why.way_out);
}

AccessLog::Storage Machine::get_storage(Expr element) {
  const ir::Field* field =
      accesses_.is_recording() ? builder_.program().field(element->name) : nullptr;
  return {field != nullptr && field->role == ir::Field::Role::kLocal
              ? ir::load(field->name, field->type, {})
              : nullptr};
}

void Machine::note_read(const Ref& object) {
  accesses_.note_read({object.get(), object->born});
  if (!object->guard.empty()) note_guarded_access(object->guard);
  for (Iteration& iteration : iterations_) {
    if (object->fresh < iteration.start) iteration.inherited.insert(object);
  }
  if (builder_.in_producer() && object->born < stages_.back().start) {
    object->reading_stages.insert(stages_.size() - 1);
    const Expr* value = as<Expr>(object);
    if (value != nullptr && (*value)->is_constant() && object->constness != Constness::kConstexpr) {
      const double number = ir::convert(*value, Type::kDouble)->real();
      if (!std::isnan(number)) stages_.back().captured[number] = object->constness;
    }
  }
}

Constness Machine::captured_as(double number) const {
  const bool captured = builder_.in_producer() && stages_.back().captured.contains(number);
  return captured ? stages_.back().captured.at(number) : Constness::kConstexpr;
}

const Content& Machine::inspect(const Ref& object) {
  note_read(object);
  if (const auto* opaque = as<Opaque>(object))
    refuse(where, opaque->tag, opaque->message, opaque->way_out);
  if (as<Undefined>(object) != nullptr) {
    refuse(where, "carried-variable",
           fmt::format("{} is read before it is assigned", called(object)),
           "give it a value first, in the same iteration");
  }
  return object->content;
}

Expr Machine::scalar(const Ref& object) {
  // An earlier iteration may have assigned it, which the next run will know.
  if (const auto* undefined = as<Undefined>(object); undefined != nullptr && undefined->type &&
                                                     !iterations_.empty() &&
                                                     object->born < iterations_.back().start)
    return ir::zero(*undefined->type);
  const Content& content = inspect(object);
  if (const auto* value = std::get_if<Expr>(&content))
    return without_stale_default(on_path(*value, builder_.path()));
  if (const auto* address = std::get_if<Address>(&content)) {
    const Ref resolved = resolve(*address, false);
    if (as<Expr>(resolved) != nullptr) accesses_.note_read({});
    return scalar(resolved);
  }
  if (const auto* choice = std::get_if<Choice>(&content)) {
    Expr arms[2] = {};
    branch(
        choice->condition, [&] { arms[0] = scalar(choice->if_true); },
        [&] { arms[1] = scalar(choice->if_false); });
    return ir::select(choice->condition, arms[arms[0] == nullptr ? 1 : 0],
                      arms[arms[1] == nullptr ? 0 : 1]);
  }
  if (const auto* element = std::get_if<Element>(&content)) {
    if (builder_.in_producer())
      stages_reading_field_[element->access->name].insert(stages_.size() - 1);
    accesses_.note_read(get_storage(element->access));
    return builder_.read(element->access, where);
  }
  refuse(where, "unsupported", "a pointer or object is used as a number",
         "index a Field or an array instead");
}

Ref Machine::member(const Ref& object, std::size_t number) {
  if (const auto* choice = as<Choice>(object)) {
    return make(Choice{choice->condition, member(choice->if_true, number),
                       member(choice->if_false, number)});
  }
  if (number >= member_count(object)) {
    refuse(where, "subscript", fmt::format("this is outside the bounds of {}", called(object)),
           "correct the index");
  }
  return as<Members>(object)->list[number];
}

std::size_t Machine::member_count(const Ref& object) {
  if (const auto* choice = as<Choice>(object)) {
    return std::min(member_count(choice->if_true), member_count(choice->if_false));
  }
  if (const auto* members = as<Members>(object)) return members->list.size();
  inspect(object);
  refuse(where, "unsupported", "this object's parts cannot be followed",
         "use a plain struct or array");
}

Ref Machine::dereference(const Ref& pointer) {
  if (const auto* choice = as<Choice>(pointer)) {
    return make(
        Choice{choice->condition, dereference(choice->if_true), dereference(choice->if_false)});
  }
  Ref target = handle<Pointer>(pointer).target;
  auto* deferred = std::get_if<Deferred>(&target->content);
  if (deferred == nullptr) return target;
  return deferred->made ? deferred->made : deferred->made = deferred->make();
}

Ref Machine::copy(const Ref& object) {
  if (as<Element>(object) != nullptr || as<Address>(object) != nullptr) return make(scalar(object));
  if (const auto* choice = as<Choice>(object)) {
    Ref arms[2];
    branch(
        choice->condition, [&] { arms[0] = copy(choice->if_true); },
        [&] { arms[1] = copy(choice->if_false); });
    return make(
        merge(choice->condition, arms[arms[0] ? 0 : 1]->content, arms[arms[1] ? 1 : 0]->content));
  }
  if (const auto* members = as<Members>(object)) {
    Members copies = *members;
    for (Ref& part : copies.list) {
      if (as<Address>(part) != nullptr) {
        refuse(where, "unsupported",
               fmt::format("a copy of the array {} cannot be lifted", called(part)),
               "take it by reference, or copy its elements in a loop");
      }
      part = copy(part);
    }
    return make(std::move(copies));
  }
  const auto* undefined = as<Undefined>(object);
  if (as<Expr>(object) != nullptr ||
      (undefined != nullptr && undefined->type && !iterations_.empty() &&
       object->born < iterations_.back().start))
    return make(scalar(object));
  note_read(object);
  return make(object->content);
}

void Machine::assign(const Ref& target, const Ref& source) {
  if (const auto* address = as<Address>(target)) {
    const Ref value = make(scalar(source));
    assign(resolve(*address, true), value);
  } else if (const auto* element = as<Element>(target)) {
    builder_.write(element->access, scalar(source), where);
    accesses_.note_write(get_storage(element->access), '\'' + element->access->name + '\'');
    invalidate(std::exchange(stages_reading_field_[element->access->name], {}),
               element->access->name);
  } else if (const auto* choice = as<Choice>(target)) {
    if (count_alternatives(target) > kMaxStoreAlternatives) {
      refuse(
          where, "too-large",
          fmt::format("this store may go to any of more than {} variables", kMaxStoreAlternatives),
          "choose the struct in the caller, and pass a pointer to its array");
    }
    branch(
        choice->condition, [&] { assign(choice->if_true, source); },
        [&] { assign(choice->if_false, source); });
  } else if (const auto* members = as<Members>(target)) {
    const Ref values = copy(source);
    for (std::size_t n = 0; n < members->list.size(); ++n)
      assign(members->list[n], member(values, n));
  } else {
    // An opaque struct has no parts here to receive the values.
    Ref value = copy(source);
    if (as<Members>(value) != nullptr) inspect(target);
    set(target, value->content);
  }
}

void Machine::set(const Ref& leaf, Content content) {
  if (leaf->external && !(as<Expr>(leaf) != nullptr && leaf->key != 0)) {
    refuse(where, "side-effect", fmt::format("{} is assigned, and outlives the call", called(leaf)),
           "only numbers and arrays can be outputs; assign it in the caller");
  }
  if (builder_.in_producer() && leaf->born < stages_.back().start) {
    refuse(where, "impure-stage",
           fmt::format("a stage assigns {}, which is declared outside it", called(leaf)),
           "declare it inside the stage");
  }
  if (!trying_) note_assignment(leaf);
  if (accesses_.is_recording()) accesses_.note_write({leaf.get(), leaf->born}, called(leaf));
  if (!leaf->guard.empty()) note_guarded_access(leaf->guard);
  invalidate(std::exchange(leaf->reading_stages, {}), leaf->name);
  store(leaf, {std::move(content), ++clock_});
}

void Machine::store(const Ref& leaf, State state) {
  if (!journals_.empty() && leaf->born < journals_.back().start) {
    journals_.back().before.insert({leaf, {leaf->content, leaf->fresh}});
  }
  leaf->content = std::move(state.content);
  leaf->fresh = state.fresh;
  if (const auto* value = as<Expr>(leaf); value != nullptr && !leaf->name.empty()) {
    builder_.label(*value, leaf->name, where);
  }
}

void Machine::name(const Ref& object, const std::string& name) {
  if (!object->name.empty()) return;
  object->name = name;
  if (const auto* value = as<Expr>(object)) builder_.label(*value, name, where);
  if (const auto* members = as<Members>(object)) {
    for (const Ref& part : members->list) {
      if (part->name.empty()) part->name = name;
    }
  }
}

Machine::Changes Machine::run_and_undo(Action action) {
  journals_.push_back({++clock_, {}});
  if (action) action();
  Changes changes = std::move(journals_.back().before);
  journals_.pop_back();
  for (auto& [leaf, state] : changes) {
    std::swap(leaf->content, state.content);
    std::swap(leaf->fresh, state.fresh);
  }
  return changes;
}

std::size_t Machine::try_out(Action action) {
  const llvm::SaveAndRestore trying(trying_, true);
  const std::size_t writes = builder_.write_count();
  const std::size_t assignments = run_and_undo(action).size();
  return assignments + builder_.write_count() - writes;
}

Expr Machine::decided(Expr condition) {
  const Path& path = builder_.path();
  if (std::ranges::contains(path, condition)) return ir::boolean(true);
  return std::ranges::contains(path, ir::logical_not(condition)) ? ir::boolean(false) : condition;
}

Expr Machine::open_choice(const Ref& object) {
  const auto* pointer = as<Pointer>(object);
  const Choice* choice = pointer != nullptr ? as<Choice>(pointer->target) : as<FieldChoice>(object);
  while (choice != nullptr && choice->condition->is_invariant()) {
    const Expr condition = decided(choice->condition);
    if (!condition->is_constant()) return condition;
    const Ref& taken = condition->is_true() ? choice->if_true : choice->if_false;
    choice = pointer != nullptr ? as<Choice>(taken) : as<FieldChoice>(taken);
  }
  return nullptr;
}

void Machine::branch(Expr condition, Action if_true, Action if_false) {
  condition = decided(condition);
  if (condition->is_constant()) {
    if (const Action taken = condition->is_true() ? if_true : if_false) taken();
    return;
  }
  builder_.path().push_back(condition);
  Changes first = run_and_undo(if_true);
  builder_.path().back() = ir::logical_not(condition);
  Changes second = run_and_undo(if_false);
  builder_.path().pop_back();

  for (const auto& [leaf, state] : second) first.insert({leaf, {leaf->content, leaf->fresh}});
  for (const auto& [leaf, a] : first) {
    const State b = second.insert({leaf, {leaf->content, leaf->fresh}}).first->second;
    store(leaf, {merge(condition, a.content, b.content), std::min(a.fresh, b.fresh)});
  }
}

Content Machine::merge(Expr condition, const Content& a, const Content& b) {
  // A load in the arm that defines a variable must stay under that arm's condition.
  for (const bool is_first : {true, false}) {
    const auto* value = std::get_if<Expr>(is_first ? &a : &b);
    const auto* undefined = std::get_if<Undefined>(is_first ? &b : &a);
    if (value != nullptr && ((*value)->variation & ir::kMemory) != 0 && undefined != nullptr &&
        undefined->type)
      return ir::select(is_first ? condition : ir::logical_not(condition), *value,
                        ir::zero((*value)->type));
  }
  if (std::holds_alternative<Undefined>(a) || std::holds_alternative<Opaque>(b)) return b;
  if (std::holds_alternative<Undefined>(b) || std::holds_alternative<Opaque>(a)) return a;
  // A field that is chosen at run time, as after a time loop that swaps two.
  const auto is_field = [](const Content& c) {
    return std::holds_alternative<FieldHandle>(c) || std::holds_alternative<FieldChoice>(c);
  };
  const auto* field = std::get_if<FieldHandle>(&a);
  if (field != nullptr && a.index() == b.index() && field->name == std::get<FieldHandle>(b).name)
    return a;
  if (is_field(a) && is_field(b)) return FieldChoice{{condition, make(a), make(b)}};
  if (a.index() != b.index()) return run_time_choice();
  if (const auto* value = std::get_if<Expr>(&a))
    return ir::select(condition, *value, std::get<Expr>(b));
  if (const auto* pointer = std::get_if<Pointer>(&a)) {
    if (pointer->target == std::get<Pointer>(b).target) return a;
    return Pointer{make(Choice{condition, dereference(make(a)), dereference(make(b))})};
  }
  if (const auto* members = std::get_if<Members>(&a)) {
    Members merged;
    for (std::size_t n = 0; n < members->list.size(); ++n) {
      merged.list.push_back(make(
          merge(condition, members->list[n]->content, std::get<Members>(b).list.at(n)->content)));
    }
    return merged;
  }
  const auto* stage = std::get_if<StageHandle>(&a);
  if (stage != nullptr && stage->id == std::get<StageHandle>(b).id) return a;
  return run_time_choice();
}

Ref Machine::define_stage(const std::string& name, llvm::function_ref<Ref()> body) {
  const std::size_t id = stages_.size();
  stages_.push_back({.name = name, .start = ++clock_});
  Ref results = body();
  stages_[id].results = std::move(results);
  return make(StageHandle{id});
}

Ref Machine::call_stage(const Ref& stage, const std::vector<Expr>& indices) {
  const std::size_t id = handle<StageHandle>(stage).id;
  check_fresh(id, where);
  for (Iteration& iteration : iterations_) {
    if (stages_[id].start < iteration.start) iteration.stage_uses.try_emplace(id, where);
  }
  if (builder_.in_producer()) stages_[id].reading_stages.insert(stages_.size() - 1);
  return instantiate(stages_[id].results, indices);
}

Ref Machine::instantiate(const Ref& results, const std::vector<Expr>& indices) {
  if (const auto* result = as<Expr>(results)) {
    return make(builder_.read(ir::with_operands(*result, indices), where));
  }
  Members values = std::get<Members>(results->content);
  for (Ref& part : values.list) part = instantiate(part, indices);
  return make(std::move(values));
}

void Machine::invalidate(std::set<std::size_t> stages, const std::string& input) {
  while (!stages.empty()) {
    StageState& stage = stages_[stages.extract(stages.begin()).value()];
    if (!stage.changed_input.empty()) continue;
    stage.changed_input = input.empty() ? "a variable" : input;
    stage.changed_at = where;
    stages.merge(stage.reading_stages);
  }
}

void Machine::check_fresh(std::size_t stage, const ir::Location& use) const {
  const StageState& state = stages_[stage];
  if (state.changed_input.empty()) return;
  throw Problem(
      Problem::Severity::kError, "stale-stage", use,
      fmt::format("the stage '{}' depends on '{}', which changes before its last use", state.name,
                  state.changed_input),
      fmt::format(
          "'{}' changes here; write to something else, or store the stage in an Array first",
          state.changed_input),
      state.changed_at);
}

}  // namespace halogen::frontend
