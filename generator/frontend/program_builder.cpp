#include "generator/frontend/program_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "generator/analysis/footprints.hpp"
#include "generator/analysis/paths.hpp"
#include "generator/analysis/ranges.hpp"
#include "generator/frontend/fission.hpp"
#include "generator/frontend/reductions.hpp"
#include "generator/frontend/refusal.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/freshness.hpp"
#include "generator/ir/linear.hpp"
#include "generator/ir/text.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;
using ir::identifier;
using ir::Location;
using ir::Op;
using ir::Stage;

constexpr int kDeepestLoop = 12;
constexpr int kMaxSubscriptChoices = 6;  // Each doubles the loads.
constexpr std::size_t kMostStages = 20'000;
constexpr int kWidestOffset = 1 << 28;

Expr replace(Expr root, Expr from, Expr to) {
  return ir::Rewriter([&](Expr node) { return node == from ? to : node; })(root);
}

bool has_scaled_index(Expr value) {
  return std::ranges::any_of(ir::Linear(value).terms, [](const auto& term) {
    return term.first->op == Op::kIndex
               ? std::abs(term.second) > 1
               : is_minimum_or_maximum(term.first) &&
                     std::ranges::any_of(term.first->operands | std::views::drop(1),
                                         has_scaled_index);
  });
}

/// Counts the choices in a subscript such as a clamp or an upwind index. It is past the limit if
/// the subscript is anything but choices among affine values.
int count_choices(Expr subscript, Expr& first) {
  int count = 0;
  for (const auto& [part, factor] : ir::Linear(subscript).terms) {
    if (part->op == Op::kIndex || part->is_invariant()) continue;
    if (part->op != Op::kSelect || count > kMaxSubscriptChoices) return kMaxSubscriptChoices + 1;
    // Halos follow a condition on an index only if that has no factor. A range is exact here.
    if ((part->variation & ir::kMemory) == 0 && is_minimum_or_maximum(part) &&
        std::ranges::any_of(part->operands | std::views::drop(1), has_scaled_index))
      return kMaxSubscriptChoices + 1;
    if (first == nullptr) first = part;
    const int in_first_arm = count_choices(part->operands[1], first);
    if (in_first_arm > kMaxSubscriptChoices) return in_first_arm;
    count += 1 + std::max(in_first_arm, count_choices(part->operands[2], first));
  }
  return count;
}

Expr stamped(Expr load, std::size_t stage) {
  return ir::intern(Op::kLoad, load->type, load->operands, load->name,
                    static_cast<std::int64_t>(stage));
}

}  // namespace

// No stage has the stamp 0.
ProgramBuilder::ProgramBuilder() { add_stage({}); }

std::string ProgramBuilder::spell(Expr element, const Nesting& nesting) const {
  if (tree_.variables.contains(element->name)) return tree_.variables.at(element->name);
  std::vector<ir::Loop> headers;
  for (const int loop : nesting) headers.push_back(tree_.loops[loop].header);
  std::vector<std::string> subscripts;
  for (const Expr operand : element->operands)
    subscripts.push_back(is_affine(operand) ? ir::print(operand, headers) : "...");
  return fmt::format("{}({})", element->name, fmt::join(subscripts, ", "));
}

std::vector<ir::Bounds> ProgramBuilder::ranges() const {
  std::vector<ir::Bounds> bounds;
  for (const int loop : open_) bounds.push_back(tree_.loops[loop].header.bounds);
  // A producer's indices may be anything. These stand in, to ask whether a range is known.
  bounds.resize(ir::kMaxIndices, {ir::integer(0), ir::integer(1)});
  return bounds;
}

std::vector<std::int64_t> ProgramBuilder::steps() const {
  std::vector<std::int64_t> steps;
  for (const int loop : open_) steps.push_back(tree_.loops[loop].step);
  steps.resize(ir::kMaxIndices, 1);
  return steps;
}

void ProgramBuilder::label(Expr value, const std::string& name, const Location& where) {
  ir::Label& label = labels_[value];
  // A load keeps the place of the access, which is what a message about it should show.
  label = {value, name.empty() ? label.name : identifier(name),
           name.empty() || label.where.line == 0 ? where : label.where};
}

void ProgramBuilder::add_local(ir::Field field, Nesting scope) {
  field.role = ir::Field::Role::kLocal;
  tree_.scopes[field.name] = std::move(scope);
  program_.fields.push_back(std::move(field));
}

Expr ProgramBuilder::add_variable(const std::string& name, ir::Type type, Nesting scope) {
  const std::string known = name.empty() ? "value" : name;
  const std::string field = names_.claim(identifier(known) + "_held");
  tree_.variables[field] = known;
  add_local({.name = field, .type = type}, std::move(scope));
  return ir::load(field, type, {});
}

void ProgramBuilder::check_reach(Expr element, const Location& where) const {
  for (const Expr operand : element->operands) {
    if (std::abs(ir::split_offset(operand).offset) <= kWidestOffset && range_of(operand, ranges()))
      continue;
    refuse(where, "subscript",
           fmt::format("the reach of this subscript of '{}' is not known", element->name),
           "clamp it with min and max, or bound the variable with '#pragma halogen assume', or a "
           "table with 'extent'");
  }
}

Expr ProgramBuilder::read(Expr element, const Location& where) {
  Expr choice = nullptr;
  int choices = 0;
  for (const Expr operand : element->operands) choices += count_choices(operand, choice);
  if (choices > 0 && choices <= kMaxSubscriptChoices) {
    // The conditions say where each arm is read, should it have to be saved.
    const auto arm = [&](Expr condition, Expr subscript) {
      path_.push_back(condition);
      const Expr value = read(replace(element, choice, subscript), where);
      path_.pop_back();
      return value;
    };
    const Expr if_true = arm(choice->operands[0], choice->operands[1]);
    return ir::select(choice->operands[0], if_true,
                      arm(ir::logical_not(choice->operands[0]), choice->operands[2]));
  }
  if (program_.field(element->name) != nullptr) check_reach(element, where);
  if (in_producer_ || program_.field(element->name) == nullptr) {
    label(element, {}, where);
    return element;
  }
  if (pending_.alias_of(element) != nullptr) cut();
  for (const std::string& assigned : pending_.fields_before(path_))
    tree_.distinct.emplace(assigned, element->name);
  const Expr load = stamped(element, program_.stages.size());
  label(load, {}, where);
  Expr& when = read_when_.insert({load, ir::boolean(false)}).first->second;
  when = ir::either(when, std::accumulate(path_.begin(), path_.end(), ir::boolean(true), ir::both));
  return pending_.read(element, load, path_);
}

void ProgramBuilder::write(Expr element, Expr value, const Location& where) {
  if (in_producer_) {
    refuse(where, "impure-stage", fmt::format("a stage writes to '{}'", element->name),
           "return the value, and store it in a for_each");
  }
  check_reach(element, where);
  if (pending_.alias_of(element) != nullptr) cut();
  label(element, {}, where);
  pending_.assign(element, value, path_);
  if (!tree_.variables.contains(element->name)) ++write_count_;
}

Reachability ProgramBuilder::get_reachability() const {
  Reachability reach{ir::boolean(true), !in_producer_};
  for (const Expr taken : path_) {
    for (const Expr term : ir::conjuncts(taken)) {
      if (term->is_invariant()) reach.condition = ir::both(reach.condition, term);
      reach.is_certain = reach.is_certain && term->is_invariant();
    }
  }
  for (const int loop : open_) {
    const auto& [lo, hi] = tree_.loops[loop].header.bounds;
    reach.condition = ir::both(reach.condition, ir::less(lo, hi));
  }
  return reach;
}

void ProgramBuilder::assume(Expr condition, const std::string& text) {
  condition = ir::logical_not(ir::both(get_reachability().condition, ir::logical_not(condition)));
  if (!condition->is_true() &&
      !std::ranges::contains(program_.assumptions, condition, &ir::Assumption::condition))
    program_.assumptions.push_back({condition, text});
}

void ProgramBuilder::add_stage(Stage stage) {
  if (program_.stages.size() == kMostStages) {
    refuse(stage.where, "too-large",
           fmt::format("the function has more than {} stages and loops", kMostStages / 2),
           "split it into several functions");
  }
  std::vector<Expr> roots = stage.roots();
  for (const ir::Store& store : stage.stores) roots.push_back(store.target);
  for (const Expr node : ir::post_order(roots)) {
    if (const auto found = labels_.find(node); found != labels_.end())
      stage.labels.push_back(found->second);
  }
  program_.stages.push_back(std::move(stage));
  tree_.nestings.push_back(open_);
}

void ProgramBuilder::cut() {
  Stage stage{.stores = pending_.take()};
  if (depth() > 0) {
    stage.where = tree_.loops[open_.back()].where;
  } else if (!stage.stores.empty()) {
    stage.where = labels_.at(stage.stores[0].target).where;
  }
  add_stage(std::move(stage));
}

void ProgramBuilder::open_loop(ir::Loop loop, std::int64_t step, const Location& where) {
  if (depth() == kDeepestLoop) {
    refuse(where, "too-large", fmt::format("loops are nested more than {} deep", kDeepestLoop),
           "annotate a function that holds only the inner ones");
  }
  cut();
  tree_.loops.push_back({std::move(loop), where, open_, step});
  open_.push_back(static_cast<int>(tree_.loops.size()) - 1);
}

void ProgramBuilder::close_loop() {
  cut();
  open_.pop_back();
}

std::vector<Expr> ProgramBuilder::open_producer(int rank, const Location& where) {
  if (in_producer_) {
    refuse(where, "loop", "a stage is defined inside another", "define it before the other one");
  }
  cut();
  in_producer_ = true;
  std::vector<Expr> indices = ir::indices(depth() + rank);
  indices.erase(indices.begin(), indices.begin() + depth());
  return indices;
}

void ProgramBuilder::close_producer(Stage producer) {
  in_producer_ = false;
  add_stage(std::move(producer));
}

void ProgramBuilder::save_overwritten_values() {
  std::vector<Stage>& stages = program_.stages;
  std::map<std::string, std::set<std::size_t>> writers;
  std::vector<std::size_t> loop_ends(tree_.loops.size());
  for (std::size_t n = 0; n < stages.size(); ++n) {
    for (const ir::Store& store : stages[n].stores) writers[store.target->name].insert(n);
    for (const int loop : tree_.nestings[n]) loop_ends[loop] = n + 1;
  }
  llvm::DenseMap<Expr, Expr> saved;
  // Backwards, because saving a value adds to an earlier stage.
  for (std::size_t user = stages.size(); user-- > 0;) {
    Stage& stage = stages[user];
    const Nesting& nesting = tree_.nestings[user];
    const auto is_overwritten = [&](Expr node) {
      const auto reader = static_cast<std::size_t>(node->bits);
      if (node->op != Op::kLoad || reader == 0 || reader == user) return false;
      const auto later_loop = std::ranges::mismatch(nesting, tree_.nestings[reader]).in1;
      const std::size_t end = stage.is_producer()           ? stages.size()
                              : later_loop != nesting.end() ? loop_ends[*later_loop]
                                                            : user;
      const auto intervenes = [&](const std::set<std::size_t>& positions) {
        const auto writer = positions.lower_bound(reader);
        return writer != positions.end() && *writer < end;
      };
      for (const auto& [field, positions] : writers) {
        if (!tree_.scopes.contains(node->name) && intervenes(positions))
          tree_.distinct.emplace(field, node->name);
      }
      return intervenes(writers[node->name]);
    };
    std::vector<Expr> roots = stage.roots();
    for (const ir::Store& store : stage.stores) roots.push_back(store.target);
    llvm::DenseMap<Expr, Expr> images;
    const auto image = [&](Expr node) {
      if (const Expr known = images.lookup(node)) return known;
      if (node->is_constant()) return node;
      if (!saved.contains(node)) {
        const auto reader = static_cast<std::size_t>(node->bits);
        saved[node] = add_variable(
            tree_.variables.contains(node->name) ? tree_.variables.at(node->name) : node->name,
            node->type, tree_.nestings[reader]);
        stages[reader].stores.push_back({saved[node], node, read_when_.lookup(node)});
      }
      return saved[node];
    };
    for (const Expr node : ir::post_order(roots, is_overwritten)) {
      std::vector<Expr> operands;
      std::ranges::transform(node->operands, std::back_inserter(operands), image);
      images[node] = node->op == Op::kLoad ? ir::load(node->name, node->type, operands)
                                           : ir::with_operands(node, operands);
    }
    for (ir::Store& store : stage.stores)
      store = {image(store.target), image(store.value), image(store.condition)};
    std::erase_if(stage.labels,
                  [&](const ir::Label& label) { return !images.contains(label.value); });
    for (ir::Label& label : stage.labels) label.value = images[label.value];
  }
}

void ProgramBuilder::remove_dead_variables() {
  for (Stage& stage : program_.stages)
    std::erase_if(stage.stores, [](const ir::Store& store) { return store.condition->is_false(); });
  std::set<std::string> roots;
  for (const ir::Field& field : program_.fields) {
    if (!tree_.variables.contains(field.name)) roots.insert(field.name);
  }
  for (const Stage& stage : program_.stages) {
    for (const ir::Store& store : stage.stores) {
      if (stage.is_producer()) roots.insert(store.target->name);
    }
  }
  const std::set<std::string> live = ir::needed_by(program_, roots);
  std::erase_if(program_.fields,
                [&](const ir::Field& field) { return !live.contains(field.name); });
  std::size_t kept = 0;
  for (std::size_t n = 0; n < program_.stages.size(); ++n) {
    std::vector<ir::Store>& stores = program_.stages[n].stores;
    std::erase_if(stores,
                  [&](const ir::Store& store) { return !live.contains(store.target->name); });
    if (stores.empty()) continue;
    std::swap(program_.stages[kept], program_.stages[n]);
    std::swap(tree_.nestings[kept++], tree_.nestings[n]);
  }
  program_.stages.resize(kept);
}

ir::FieldPairs ProgramBuilder::twins(const ir::Program& program) const {
  const std::set<std::string> written = ir::written_fields(program);
  const auto may_have_twin = [&](const ir::Field& field) {
    return !field.placement || !arrays_without_twins_.contains(field.placement->array);
  };
  ir::FieldPairs pairs;
  for (const ir::Field& a : program.fields) {
    if (a.role != ir::Field::Role::kParameter || !written.contains(a.name)) continue;
    for (const ir::Field& b : program.fields) {
      if (b.role == a.role && a.type == b.type && a.axes == b.axes && &a != &b &&
          may_have_twin(a) && may_have_twin(b) && !tree_.distinct.contains({a.name, b.name}) &&
          !tree_.distinct.contains({b.name, a.name}))
        pairs.insert({{a.name, b.name}, {b.name, a.name}});
    }
  }
  return pairs;
}

std::optional<ir::Program> ProgramBuilder::accesses() const {
  if (std::ranges::any_of(program_.stages, &Stage::is_producer)) return std::nullopt;
  return list_accesses();
}

ir::Program ProgramBuilder::list_accesses() const {
  ir::Program flat = program_;
  flat.assumptions.clear();
  std::erase_if(flat.fields,
                [](const ir::Field& field) { return field.role == ir::Field::Role::kLocal; });
  const Expr sink = ir::load(ir::Names(names_).claim("sink"), Type::kBool, {ir::integer(0)});
  for (std::size_t n = 0; n < flat.stages.size(); ++n) {
    Stage& stage = flat.stages[n];
    if (stage.is_producer()) stage = {};
    stage.name = std::to_string(n);
    stage.guard = ir::boolean(true);
    for (const int loop : tree_.nestings[n]) stage.axes.push_back(tree_.loops[loop].header);
    std::erase_if(stage.stores, [&](const ir::Store& store) {
      return flat.field(store.target->name) == nullptr;
    });
    // A value may come from an earlier stage, where its reads are listed.
    for (ir::Store& store : stage.stores) store.value = ir::zero(store.value->type);
  }
  for (const auto& [load, when] : read_when_)
    flat.stages[load->bits].stores.push_back({sink, load, when});
  flat.fields.push_back(
      {.name = sink->name, .type = sink->type, .axes = {0}, .role = ir::Field::Role::kLocal});
  return flat;
}

Footprints ProgramBuilder::mark_masked_fields() {
  const auto is_raw = [](const ir::Field& field) {
    return field.placement && field.role != ir::Field::Role::kLocal;
  };
  if (std::ranges::none_of(program_.fields, is_raw)) return {};
  const ir::Program source = list_accesses();
  const Footprints possible = infer_footprints(source, Evaluation::kAsWritten);
  Footprints certain = infer_footprints(source, Evaluation::kCertain);
  // A stored producer would be computed on a whole box.
  std::set<std::string> lazy_names;
  for (const ir::Field& field : program_.fields) {
    if (is_raw(field)) lazy_names.insert(field.name);
  }
  std::set<std::string> read_by_producers;
  for (const Stage& stage : program_.stages) {
    if (stage.is_nest()) continue;
    for (const Expr load : ir::loads(stage.roots())) {
      if (!lazy_names.contains(load->name)) continue;
      read_by_producers.insert(load->name);
      hints_[stage.name] = Stage::Hint::kLazy;
      for (const ir::Store& store : stage.stores) lazy_names.insert(store.target->name);
    }
  }
  for (ir::Field& field : program_.fields) {
    if (!is_raw(field) || field.name == program_.alarm) continue;
    const Region touched = possible.fields.at(field.name).get_touched();
    const auto holds_all = [&](const SymbolicBox& box) {
      return std::ranges::all_of(touched.boxes(),
                                 [&](const SymbolicBox& part) { return contains_box(box, part); });
    };
    const SolidBoxes& existing = certain.fields.at(field.name).existing;
    // Along one axis, all that lies between two elements exists too.
    const bool is_solid = field.axes.size() == 1 ? existing.contains(touched)
                                                 : std::ranges::any_of(existing.boxes(), holds_all);
    field.needs_masks = read_by_producers.contains(field.name) || !is_solid;
  }
  return certain;
}

ir::Program ProgramBuilder::finish(ir::FloatingPoint mode) {
  program_.floating_point = mode;
  const Footprints certain = mark_masked_fields();
  save_overwritten_values();
  remove_dead_variables();
  split_loops(program_, tree_);
  separate_reductions(program_, tree_, names_, certain);
  remove_dead_variables();
  tree_.spell = [&](Expr element, const Nesting& nesting) { return spell(element, nesting); };
  find_axes(program_, tree_);

  ir::Names nest_names;
  for (const Stage& stage : program_.stages) {
    if (stage.is_producer()) nest_names.reserve(stage.name);
  }
  for (Stage& stage : program_.stages) {
    if (stage.is_nest()) stage.name = stage.stores[0].target->name;
    if (hints_.contains(stage.name)) stage.hint = hints_.at(stage.name);
    if (stage.is_producer()) continue;
    // A temporary's own name is left free for the producer that may replace it.
    const bool is_output = program_.field(stage.name)->role == ir::Field::Role::kParameter;
    stage.name = nest_names.claim(is_output ? stage.name : "fill_" + stage.name);
  }
  if (const auto stale = ir::find_stale_read(program_)) {
    refuse(stale->reader->where, "dependence",
           fmt::format("a value of '{}' is used while or after its input '{}' is written",
                       stale->producer->name, stale->field),
           "store the value in an Array first");
  }
  return std::move(program_);
}

}  // namespace halogen::frontend
