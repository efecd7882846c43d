#include "generator/passes/unroll_loops.hpp"

#include <algorithm>
#include <ranges>

#include "generator/analysis/dependences.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/names.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

/// Of all copies together. Larger bodies gain little, and take long to compile.
constexpr std::size_t kMostOperations = 2000;

/// Whether the copies of these nests could all become one.
bool can_unroll(const ir::Program& program, std::span<const Stage> body, std::size_t steps) {
  const Stage& first = body[0];
  std::vector<Stage> flat;
  std::size_t operations = 0;
  for (const Stage& nest : body) {
    if (nest.is_producer() || nest.host_loops != first.host_loops ||
        !std::ranges::equal(nest.axes, first.axes, {}, &ir::Loop::bounds, &ir::Loop::bounds) ||
        std::ranges::any_of(ir::loads(nest.roots()),
                            [&](Expr load) { return program.field(load->name) == nullptr; }))
      return false;
    operations += ir::post_order(nest.roots()).size();
    flat.push_back(ir::with_loops_as_axes(nest, nest.host_loops.size() - 1));
  }
  return first.rank() > 0 && operations * steps <= kMostOperations &&
         std::ranges::none_of(ir::first_axes(first.axes.size()),
                              [&](int axis) { return carried_dependence(flat, axis).has_value(); });
}

class Unroller {
 public:
  Unroller(const ir::Program& program, int most_steps)
      : program_(program), result_(program), most_steps_(most_steps) {
    result_.stages.clear();
    for (const Stage& stage : program.stages) names_.reserve(stage.name);
  }

  ir::Program run() {
    for (auto next = program_.stages.begin(); next != program_.stages.end();) {
      const std::span<const Stage> body = body_from(next);
      const int steps = body.empty() ? 0 : steps_of(next->host_loops.back());
      if (steps > 0 && can_unroll(program_, body, steps)) {
        unroll(body, steps);
        next += std::ssize(body);
      } else {
        result_.stages.push_back(*next++);
      }
    }
    return std::move(result_);
  }

 private:
  /// All that stands in its innermost loop, if it is the first of that.
  std::span<const Stage> body_from(std::vector<Stage>::const_iterator nest) const {
    if (nest->host_loops.empty()) return {};
    const auto is_inside = [&](const Stage& other) {
      return std::ranges::contains(other.host_loops, nest->host_loops.back());
    };
    if (std::ranges::find_if(program_.stages, is_inside) != nest) return {};
    return {nest, std::ranges::find_if(std::views::reverse(program_.stages), is_inside).base()};
  }

  /// Zero unless they are few, and always the same.
  int steps_of(const ir::Loop& loop) const {
    const ir::Fact* fact = program_.fact(loop.bounds.length());
    return fact != nullptr && fact->least == fact->most && fact->least >= 1 &&
                   fact->most <= most_steps_
               ? static_cast<int>(fact->most)
               : 0;
  }

  void unroll(std::span<const Stage> body, int steps) {
    const ir::Loop& loop = body[0].host_loops.back();
    const Expr holds = ir::binary(ir::Op::kEqual, loop.bounds.length(), ir::integer(steps));
    if (!std::ranges::contains(result_.expectations, holds)) result_.expectations.push_back(holds);
    for (int step = 0; step < steps; ++step) {
      const Expr value = ir::plus(loop.bounds.lo, loop.descending ? steps - 1 - step : step);
      ir::Rewriter at_step(
          [&](Expr node) { return node == ir::counter(loop.name) ? value : node; });
      for (const Stage& nest : body) {
        Stage& copy = result_.stages.emplace_back(ir::rewrite(nest, at_step));
        for (std::size_t n = 0; n < copy.stores.size(); ++n)
          copy.stores[n].target = at_step(nest.stores[n].target);
        copy.name = names_.claim(nest.name);
        copy.host_loops.pop_back();
      }
    }
    const int depth = static_cast<int>(body[0].host_loops.size()) - 1;
    for (ir::Field& field : result_.fields) {
      if (std::ranges::any_of(
              body, [&](const Stage& nest) { return nest.store_to(field.name) != nullptr; }))
        field.depth = std::min(field.depth, depth);
    }
  }

  const ir::Program& program_;
  ir::Program result_;
  ir::Names names_;
  int most_steps_;
};

}  // namespace

ir::Program unroll_loops(const ir::Program& program, int most_steps) {
  return program.facts.empty() ? program : Unroller(program, most_steps).run();
}

}  // namespace halogen
