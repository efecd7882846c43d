#include "generator/ir/program.hpp"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "generator/ir/build.hpp"

namespace halogen::ir {

namespace {

bool is_from_memory(Expr value) { return (value->variation & kMemory) != 0; }

}  // namespace

Expr Bounds::length() const { return binary(Op::kSubtract, hi, lo); }

std::vector<Expr> Stage::roots() const {
  std::vector<Expr> result;
  for (const Store& store : stores) {
    if (!store.condition->is_true()) result.push_back(store.condition);
    result.push_back(store.value);
    std::ranges::copy_if(store.target->operands, std::back_inserter(result), is_from_memory);
  }
  return result;
}

std::vector<Expr> Stage::accesses() const {
  std::vector<Expr> result = loads(roots());
  for (const Store& store : stores) result.push_back(store.target);
  return result;
}

const Store* Stage::store_to(const std::string& field) const {
  const auto found =
      std::ranges::find_if(stores, [&](const Store& store) { return store.target->name == field; });
  return found == stores.end() ? nullptr : &*found;
}

const Location& Stage::location_of(Expr node) const {
  const auto found = std::ranges::find(labels, node, &Label::value);
  return found == labels.end() ? where : found->where;
}

const Field* Program::field(const std::string& field_name) const {
  const auto found = std::ranges::find(fields, field_name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

bool Program::is_special() const {
  return !expectations.empty() ||
         std::ranges::any_of(fields, [](const Field& own) { return own.unit_axis.has_value(); });
}

const Fact* Program::fact(Expr value) const {
  const auto found = std::ranges::find(facts, value, &Fact::value);
  return found == facts.end() || recorded_as ? nullptr : &*found;
}

const Fact* Program::fact(const std::string& field_name, const std::string& property) const {
  const auto found = std::ranges::find_if(
      facts, [&](const Fact& own) { return own.field == field_name && own.property == property; });
  return found == facts.end() || recorded_as ? nullptr : &*found;
}

std::vector<int> first_axes(std::size_t rank) {
  std::vector<int> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Stage rewrite(Stage stage, Rewriter& rewriter) {
  for (Store& store : stage.stores) {
    store.condition = rewriter(store.condition);
    store.value = rewriter(store.value);
    std::vector<Expr> subscripts = store.target->operands;
    for (Expr& subscript : subscripts)
      subscript = is_from_memory(subscript) ? rewriter(subscript) : subscript;
    store.target = with_operands(store.target, std::move(subscripts));
  }
  for (Label& label : stage.labels) {
    if (const Expr image = rewriter.image_of(label.value)) label.value = image;
  }
  return stage;
}

void prune_labels(Stage& stage) {
  const std::vector<Expr> nodes = post_order(stage.roots());
  llvm::DenseSet<Expr> present(nodes.begin(), nodes.end());
  for (const Store& store : stage.stores) present.insert(store.target);
  std::ranges::stable_partition(stage.labels,
                                [](const Label& label) { return !label.name.empty(); });
  std::set<std::pair<Expr, std::string>> seen;
  std::erase_if(stage.labels, [&](const Label& label) {
    return !present.contains(label.value) || !seen.emplace(label.value, label.site).second;
  });
}

std::set<std::string> written_fields(const Program& program) {
  std::set<std::string> fields;
  for (const Stage& stage : program.stages) {
    for (const Store& store : stage.stores) {
      if (stage.is_nest()) fields.insert(store.target->name);
    }
  }
  return fields;
}

std::set<std::string> needed_by(const Program& program, const std::set<std::string>& names) {
  std::map<std::string, std::vector<Expr>> stored;
  for (const Stage& stage : program.stages) {
    for (const Store& store : stage.stores) {
      std::vector<Expr>& inputs = stored[store.target->name];
      inputs.insert(inputs.end(), {store.condition, store.value, store.target});
    }
  }
  std::set<std::string> needed;
  llvm::DenseSet<Expr> seen;
  for (std::vector<std::string> pending(names.begin(), names.end()); !pending.empty();) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (!needed.insert(name).second) continue;
    for (const Expr node :
         post_order(stored[name], [&](Expr known) { return seen.contains(known); })) {
      seen.insert(node);
      if (node->op == Op::kLoad) pending.push_back(node->name);
    }
  }
  return needed;
}

Stage with_loops_as_axes(Stage nest, std::size_t depth) {
  if (nest.host_loops.size() <= depth) return nest;
  std::map<std::string, Expr> indices;
  for (; nest.host_loops.size() > depth; nest.host_loops.pop_back()) {
    indices[nest.host_loops.back().name] = index(nest.rank());
    nest.axes.push_back(nest.host_loops.back());
  }
  Rewriter rewriter([&](Expr node) {
    return node->op == Op::kCounter && indices.contains(node->name) ? indices.at(node->name) : node;
  });
  for (Store& store : nest.stores) store.target = rewriter(store.target);
  return rewrite(std::move(nest), rewriter);
}

bool is_sequential(const Stage& stage) {
  return std::ranges::any_of(stage.host_loops,
                             [](const Loop& loop) { return !loop.repeats_while.empty(); }) ||
         (!stage.host_loops.empty() && std::ranges::any_of(stage.accesses(), [](Expr access) {
           return (access->variation & kCounters) != 0;
         }));
}

Expr runs(const Stage& nest) {
  Expr condition = nest.guard;
  for (const auto* loops : {&nest.host_loops, &nest.axes}) {
    for (const Loop& loop : *loops)
      condition = both(condition, less(loop.bounds.lo, loop.bounds.hi));
  }
  return condition;
}

}  // namespace halogen::ir
