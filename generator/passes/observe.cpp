#include "generator/passes/observe.hpp"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <regex>

#include "generator/analysis/paths.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/text.hpp"
#include "generator/passes/remove_dead.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Op;
using ir::Stage;

std::vector<ir::Bounds> bounds_in(const ir::Program& program) {
  std::vector<ir::Bounds> all;
  for (const Stage& stage : program.stages) {
    if (stage.is_producer()) continue;
    for (const auto* loops : {&stage.axes, &stage.host_loops})
      std::ranges::transform(*loops, std::back_inserter(all), &ir::Loop::bounds);
  }
  return all;
}

/// The conditions of its selects and stores.
std::vector<Expr> conditions_of(const Stage& stage) {
  std::vector<Expr> conditions;
  for (const Expr node : ir::post_order(stage.roots())) {
    if (node->op == Op::kSelect && !is_minimum_or_maximum(node))
      conditions.push_back(node->operands[0]);
  }
  std::ranges::transform(stage.stores, std::back_inserter(conditions), &ir::Store::condition);
  return conditions;
}

/// Those that logic joins into these conditions.
std::vector<Expr> terms_of(std::vector<Expr> conditions) {
  std::vector<Expr> terms;
  llvm::DenseSet<Expr> seen;
  for (std::ranges::reverse(conditions); !conditions.empty();) {
    const Expr next = conditions.back();
    conditions.pop_back();
    if (!seen.insert(next).second || next->is_constant()) continue;
    if (next->op == Op::kAnd || next->op == Op::kOr || next->op == Op::kNot) {
      conditions.insert(conditions.end(), next->operands.rbegin(), next->operands.rend());
    } else {
      terms.push_back(next);
    }
  }
  return terms;
}

class Marker {
 public:
  explicit Marker(const ir::Program& program) : program_(remove_dead(program)) {}

  ir::Program run() {
    llvm::SetVector<Expr> values;
    for (const ir::Scalar& scalar : program_.scalars) {
      if (scalar.name != program_.partition && scalar.locates.empty())
        values.insert(ir::scalar(scalar.name, scalar.type));
    }
    for (const Expr flag : flags_of(program_)) values.insert(flag);
    for (const ir::Bounds& bounds : bounds_in(program_)) values.insert(bounds.length());
    for (const Expr value : values) {
      if (!value->is_constant()) program_.facts.push_back({.name = name_of(value), .value = value});
    }
    for (const ir::Field& field : program_.fields) mark_field(field);
    for (Stage& stage : program_.stages) mark_stage(stage);
    return std::move(program_);
  }

 private:
  /// The number in a name such as k_2 changes when a loop is added elsewhere.
  Expr without_number(Expr node) const {
    static const std::regex kNumber("_[0-9]+$");
    const ir::Field* field = node->op == Op::kLoad ? program_.field(node->name) : nullptr;
    const bool is_numbered =
        node->op == Op::kCounter || (field != nullptr && field->role == ir::Field::Role::kLocal);
    return is_numbered ? ir::intern(node->op, node->type, node->operands,
                                    std::regex_replace(node->name, kNumber, ""))
                       : node;
  }

  std::string name_of(Expr original) {
    const Expr value = plain_(original);
    for (const Expr node :
         ir::post_order({&value, 1}, [&](Expr n) { return hashes_.contains(n); })) {
      std::string text = fmt::format("{} {} {} {}", static_cast<int>(node->op),
                                     info(node->type).name, node->name, node->bits);
      for (const Expr operand : node->operands) text += fmt::format(" {}", hashes_.at(operand));
      hashes_[node] = llvm::xxh3_64bits(text);
    }
    const std::string text = ir::abridge(value);
    return text.find("...") == std::string::npos
               ? text
               : fmt::format("{} #{:08x}", text, hashes_.at(value) >> 32);
  }

  void mark_field(const ir::Field& field) {
    if (field.role == ir::Field::Role::kLocal || field.name == program_.alarm) return;
    const auto add = [&](const std::string& property) {
      program_.facts.push_back(
          {.name = property + " of " + field.name, .field = field.name, .property = property});
    };
    for (const char* property : {"size_", "stride_"}) {
      for (const int axis : field.axes) add(std::string(property) + ir::kAxisNames[axis]);
    }
    add("alignment");
  }

  /// And not a variable.
  bool is_array(const std::string& name) const {
    const ir::Field* field = program_.field(name);
    return field != nullptr && name != program_.alarm &&
           (field->role != ir::Field::Role::kLocal || !field->bounds.empty() || field->placement);
  }

  void mark_stage(Stage& stage) {
    const auto add = [&](Expr value, std::string site) {
      stage.labels.push_back({value, "", stage.location_of(value), std::move(site)});
    };
    for (const Expr term : terms_of(conditions_of(stage))) {
      if ((term->variation & ir::kMemory) == 0) continue;
      // The same test may see other data in another stage.
      const std::string name = "branch " + name_of(term);
      const int count = ++repeats_[name];
      add(term, count == 1 ? name : fmt::format("{} ({})", name, count));
    }
    std::set<std::string> read;
    for (const Expr load : ir::loads(stage.roots())) {
      if (is_array(load->name) && read.insert(load->name).second) add(load, "read " + load->name);
    }
    for (const auto& [target, value, condition] : stage.stores) {
      if (stage.is_producer() || is_array(target->name))
        add(value, (stage.is_nest() ? "written " : "stage ") + target->name);
    }
  }

  ir::Program program_;
  ir::Rewriter plain_{[this](Expr node) { return without_number(node); }};
  llvm::DenseMap<Expr, std::uint64_t> hashes_;
  std::map<std::string, int> repeats_;
};

}  // namespace

std::vector<Expr> flags_of(const ir::Program& program) {
  std::vector<Expr> ends;
  for (const auto& [lo, hi] : bounds_in(program)) ends.insert(ends.end(), {lo, hi});
  const std::vector<Expr> in_bounds = ir::post_order(ends);
  const llvm::DenseSet<Expr> sizes(in_bounds.begin(), in_bounds.end());
  const auto is_size = [&](Expr node) {
    return node->op == Op::kScalar && is_integer(node->type) && sizes.contains(node);
  };
  std::vector<Expr> conditions;
  for (const Stage& stage : program.stages) {
    llvm::append_range(conditions, conditions_of(stage));
    if (stage.is_nest()) conditions.push_back(stage.guard);
  }
  std::vector<Expr> flags = terms_of(std::move(conditions));
  std::erase_if(flags, [&](Expr term) {
    return !term->is_invariant() || std::ranges::any_of(ir::post_order({&term, 1}), is_size);
  });
  return flags;
}

ir::Program mark_observations(const ir::Program& program) { return Marker(program).run(); }

std::vector<std::string> fill_observations(ir::Program& program, const rt::Observations& seen) {
  std::set<std::string> stale;
  for (const auto& entry : seen.values) stale.insert(entry.first);
  for (const auto& entry : seen.counts) stale.insert(entry.first);
  std::erase_if(program.facts,
                [&](const ir::Fact& fact) { return !seen.values.contains(fact.name); });
  for (ir::Fact& fact : program.facts) {
    stale.erase(fact.name);
    fact.least = seen.values.at(fact.name).least;
    fact.most = seen.values.at(fact.name).most;
  }
  for (Stage& stage : program.stages) {
    for (ir::Label& label : stage.labels) {
      stale.erase(label.site);
      const auto found = seen.counts.find(label.site);
      if (label.site.empty() || found == seen.counts.end() || found->second[rt::kVectors] == 0)
        continue;
      const auto ratio = [&](rt::Count part, rt::Count whole) {
        return static_cast<double>(found->second[part]) / static_cast<double>(found->second[whole]);
      };
      label.share = {ratio(rt::kHold, rt::kPoints), ratio(rt::kSomeHold, rt::kVectors),
                     ratio(rt::kSomeFail, rt::kVectors)};
    }
  }
  return {stale.begin(), stale.end()};
}

}  // namespace halogen
