#include "generator/ir/verify.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "generator/ir/build.hpp"
#include "generator/ir/freshness.hpp"
#include "support/error.hpp"

namespace halogen::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Program& program) : program_(program) {}

  void run() {
    for (const Scalar& scalar : program_.scalars) {
      if (scalar.read_when != nullptr)
        check_invariant(scalar.read_when, Type::kBool, "the condition of a scalar");
      declare(scalar.name, {scalar.type, -1});
    }
    if (!program_.partition.empty()) check_use(scalar(program_.partition, Type::kInt64), -1);
    for (const Field& field : program_.fields) check_field(field);
    for (const Assumption& assumption : program_.assumptions) {
      check_invariant(assumption.condition, Type::kBool, "an assumption");
    }
    for (const Expr condition : program_.expectations)
      check_invariant(condition, Type::kBool, "an expectation");
    for (const Fact& fact : program_.facts) {
      if (fact.value != nullptr) check_invariant(fact.value, fact.value->type, "a fact");
    }
    for (const Stage& stage : program_.stages) {
      try {
        check_stage(stage);
      } catch (const Error& error) {
        throw Error("in '{}': {}", stage.name, error.what());
      }
    }
    if (const auto stale = find_stale_read(program_)) {
      throw Error("'{}' writes '{}', which '{}' reads, before the last use of '{}'",
                  stale->writer->name, stale->field, stale->producer->name, stale->producer->name);
    }
  }

 private:
  struct Declaration {
    Type type;
    int rank;  ///< -1 for a scalar.
    bool operator==(const Declaration&) const = default;
  };

  void declare(const std::string& name, Declaration declaration) {
    if (!declared_.emplace(name, declaration).second) throw Error("'{}' is declared twice", name);
  }

  void check_use(Expr node, int rank) const {
    const auto found = declared_.find(node->name);
    if (found == declared_.end()) throw Error("'{}' is used before its declaration", node->name);
    if (found->second != Declaration{node->type, rank}) {
      throw Error("'{}' is used with the wrong type or number of subscripts", node->name);
    }
  }

  void check_nodes(std::span<const Expr> roots, int rank) const {
    for (const Expr node : post_order(roots)) {
      if (node->op == Op::kScalar) check_use(node, -1);
      if (node->op == Op::kLoad) check_use(node, static_cast<int>(node->operands.size()));
      if (node->op == Op::kIndex && node->bits >= rank) throw Error("an index has no axis");
      if (node->op == Op::kMultiplyAdd && program_.floating_point == FloatingPoint::kExact) {
        throw Error("multiply_add is not exact");
      }
    }
  }

  void check_invariant(Expr value, Type type, std::string_view what) const {
    if (value == nullptr || value->type != type || !value->is_invariant()) {
      throw Error("{} must be an invariant {}", what, info(type).name);
    }
    check_nodes({&value, 1}, 0);
  }

  void check_bounds(const Bounds& bounds) const {
    for (const Expr end : {bounds.lo, bounds.hi}) check_invariant(end, Type::kInt32, "a bound");
  }

  void check_field(const Field& field) {
    declare(field.name, {field.type, static_cast<int>(field.axes.size())});
    if (field.axes.empty() ||
        std::ranges::adjacent_find(field.axes, std::greater_equal()) != field.axes.end()) {
      throw Error("'{}' needs some of the axes i, j and k, in that order", field.name);
    }
    if (!field.alarms.empty() &&
        (field.type != Type::kInt32 || field.role != Field::Role::kParameter || field.placement))
      throw Error("the alarm '{}' must be a plain field of i32", field.name);
    for (const Bounds& bounds : field.bounds) check_bounds(bounds);
    if ((!field.bounds.empty() && field.bounds.size() != field.axes.size()) ||
        (field.placement && field.placement->strides.size() != field.axes.size()))
      throw Error("'{}' needs bounds or strides for all of its axes, or for none", field.name);
  }

  void enter_host_loops(const std::vector<Loop>& loops) {
    for (auto loop = std::ranges::mismatch(loops, open_loops_).in1; loop != loops.end(); ++loop) {
      declare(loop->name, {Type::kInt32, -1});
    }
    open_loops_ = loops;
  }

  void check_stage(const Stage& stage) {
    if (!stage_names_.insert(stage.name).second) throw Error("another stage has this name");
    if (stage.stores.empty()) throw Error("it stores nothing");
    for (const Store& store : stage.stores) {
      if (store.target == nullptr || store.value == nullptr || store.condition == nullptr ||
          store.target->op != Op::kLoad)
        throw Error("a store needs an element, a value and a condition");
    }
    if (stage.is_nest()) enter_host_loops(stage.host_loops);
    check_nodes(stage.roots(), stage.rank());
    std::set<Expr> targets;
    for (const Store& store : stage.stores) {
      const std::string& name = store.target->name;
      if (store.value->type != store.target->type || store.condition->type != Type::kBool) {
        throw Error("the store to '{}' has the wrong type", name);
      }
      if (!targets.insert(store.target).second) throw Error("it stores to '{}' twice", name);
      if (stage.is_nest()) {
        if (program_.field(name) == nullptr) throw Error("'{}' is not a field", name);
        check_nodes({&store.target, 1}, stage.rank());
      } else if (store.target->operands != indices(stage.rank()) || !store.condition->is_true()) {
        throw Error("a producer defines '{}' at its own indices, without a condition", name);
      } else {
        declare(name, {store.value->type, stage.rank()});
      }
    }
    if (stage.is_producer()) return;
    check_invariant(stage.guard, Type::kBool, "a guard");
    for (const auto* loops : {&stage.axes, &stage.host_loops}) {
      for (const Loop& loop : *loops) check_bounds(loop.bounds);
    }
  }

  const Program& program_;
  std::map<std::string, Declaration> declared_;
  std::set<std::string> stage_names_;
  std::vector<Loop> open_loops_;
};

}  // namespace

void verify(const Program& program) { Verifier(program).run(); }

}  // namespace halogen::ir
