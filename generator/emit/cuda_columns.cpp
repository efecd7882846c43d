// The kernel of a group of columns: one thread for each, which runs all of the group's loops.
#include <algorithm>

#include "generator/analysis/dependences.hpp"
#include "generator/analysis/load_masks.hpp"
#include "generator/emit/cuda_kernel.hpp"
#include "generator/emit/stage_code.hpp"
#include "generator/ir/build.hpp"
#include "generator/schedule/sweeps.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

constexpr int kThreads = 64;

class ColumnWriter {
 public:
  ColumnWriter(Entry& entry, const Group& group)
      : entry_(entry), group_(group), rank_(*group.column_rank), names_(&entry.globals()) {
    for (const std::string role : {"Offset", "launch", "thread", "tile"})
      values_[role] = names_.claim(role);
    for (const char axis : ir::kAxisNames) axes_.push_back({names_.claim(std::string(1, axis))});
  }

  CudaKernel write() {
    const std::string& name = group_.members.back().stage->name;
    kernel_ = {.function = entry_.names().claim("compute_" + ir::ascii(name)),
               .tiling = entry_.names().claim(ir::ascii(name) + "_tiling")};
    declare_variables();
    add_column_steps(
        group_, names_, body_,
        {[&](const ir::Loop& loop) { return range_of(loop); },
         [&](const ir::Loop& loop) {
           const Stage& setter = flag_setter(group_, loop);
           return fmt::format("while ({} && {}) {{", is_inside(setter),
                              writer().write(setter.store_to(loop.repeats_while)->target));
         },
         [&](const Member& member) { add_member(member); },
         [&](int sweep) {
           for (const ColumnLocal& local : group_.locals) {
             if (local.window && local.window->sweep == sweep && local.window->depth > 1)
               body_.add("{}.advance();", local.field->name);
           }
         }});
    values_["tiling_values"] = fmt::format(
        "/*march=*/0, rt::Team::kThread, /*threads=*/{}, /*rows=*/1, /*overlap=*/{{}}", kThreads);
    values_["comment"] =
        fmt::format("{}: one thread for {}.", name, rank_ > 0 ? "each column" : "all");
    values_["function"] = kernel_.function;
    values_["tiling"] = kernel_.tiling;
    values_["threads"] = std::to_string(kThreads);
    values_["parameters"] = comma_separated(parameters_);
    values_["preamble"] = preamble_.text();
    values_["step"] = body_.text();
    kernel_.definition = render("cuda_kernel", values_);
    return kernel_;
  }

 private:
  CppWriter writer() const { return CppWriter(Dialect::kDevice, axes_); }

  void declare_variables() {
    for (int axis = 0; axis < rank_; ++axis) {
      preamble_.add("const {} {}{{{}.{}}};", axis == 0 ? "rt::Column" : "int", axes_[axis].name,
                    values_["thread"].string_value(), ir::kAxisNames[axis]);
    }
    std::vector<const Stage*> stages;
    std::set<std::string> written;
    const ir::FieldPairs& twins = entry_.schedule().twins;
    for (const Member& member : group_.members) {
      stages.push_back(member.stage);
      for (const ir::Store& store : member.stage->stores) {
        const std::string& field = *written.insert(store.target->name).first;
        // A load of a twin must stay ahead of these stores.
        for (auto pair = twins.lower_bound({field, ""});
             pair != twins.end() && pair->first == field; ++pair)
          written.insert(pair->second);
      }
      for (const ir::Loop& loop :
           std::span(member.stage->host_loops).subspan(group_.outer_loops.size()))
        own_.insert(loop.name);
    }
    for (const auto& [field, ties, is_one_value, window] : group_.locals) {
      if (is_one_value) preamble_.add("rt::Cell<{}> {};", info(field->type).cpp, field->name);
      if (window)
        preamble_.add("rt::Window<{}, {}> {};", info(field->type).cpp, window->depth, field->name);
      if (is_one_value || window) own_.insert(field->name);
    }
    for (const Expr node : parameters_of(stages)) {
      if (own_.contains(node->name)) continue;
      kernel_.arguments.push_back(node->name);
      parameters_.push_back(kernel_parameter(entry_, node, values_["Offset"].string_value(),
                                             written.contains(node->name), false));
    }
    values_["has_floats"] = has_floats(stages);
  }

  /// The host has worked out each nest's points, and each loop's range.
  std::string pass(const std::string& type, const std::string& argument, const std::string& name) {
    const auto [parameter, is_new] = passed_.try_emplace(argument);
    if (is_new) {
      kernel_.arguments.push_back(argument);
      parameters_.push_back(
          fmt::format("const {} {}", type, parameter->second = names_.claim(name)));
    }
    return parameter->second;
  }

  std::string points_of(const Stage& stage) {
    return pass("Box", entry_.domain_of(stage), "points");
  }
  std::string range_of(const ir::Loop& loop) {
    return pass("Range", "Range" + entry_.range_text(loop.bounds), "levels");
  }

  std::string is_inside(const Stage& stage) {
    const std::string box = points_of(stage);
    std::vector<std::string> position(3);
    for (int axis = 0; axis < 3; ++axis)
      position[axis] = axis < rank_ ? writer().write(ir::index(axis))
                                    : fmt::format("{}.{}.lo", box, ir::kAxisNames[axis]);
    return fmt::format("rt::contains({}, {})", box, comma_separated(position));
  }

  /// Gives each access to a window the age of its level as its only subscript.
  Stage with_ages(const Member& member) const {
    ir::Rewriter rewriter([&](Expr node) {
      const ColumnLocal* local =
          node->op == ir::Op::kLoad ? entry_.column_local(node->name) : nullptr;
      if (local == nullptr || !local->window || node->operands.size() == 1) return node;
      const int offset =
          level_offset(group_, member, node->operands[local->window->subscript]).value_or(0);
      return ir::load(node->name, node->type, {ir::integer(local->window->newest - offset)});
    });
    Stage stage = member.get_body();
    for (ir::Store& store : stage.stores) store.target = rewriter(store.target);
    return ir::rewrite(std::move(stage), rewriter);
  }

  /// What the last step of the stage's loop had in a register, if that is what `load` finds now.
  Expr held_from_last_step(const Stage& stage, const std::vector<Expr>& loads, Expr load) const {
    if (stage.host_loops.size() == group_.outer_loops.size() || stage.rank() > rank_ ||
        own_.contains(load->name) || is_masked_load(load))
      return nullptr;
    const ir::Loop& loop = stage.host_loops.back();
    const Expr next = ir::Rewriter([&](Expr node) {
      return node == ir::counter(loop.name) ? ir::plus(node, loop.descending ? -1 : 1) : node;
    })(load);
    if (next == load || std::ranges::any_of(load->operands, [](Expr s) {
          return (s->variation & ir::kMemory) != 0;
        }))
      return nullptr;
    const int sweep = std::ranges::find(group_.members, stage.name, [](const Member& m) {
                        return m.stage->name;
                      })->sweep;
    Expr value = std::ranges::contains(loads, next) ? next : nullptr;
    for (const Member& other : group_.members) {
      const bool is_self = other.stage->name == stage.name;
      if (!std::ranges::contains(other.stage->host_loops, loop) &&
          (sweep == 0 || other.sweep != sweep))
        continue;
      for (const ir::Store& store : (is_self ? stage : *other.stage).stores) {
        if (store.target->name != load->name || (is_self && !may_coincide(store.target, next)))
          continue;
        if (!is_self || store.target != next || !store.condition->is_true()) return nullptr;
        value = store.value;
      }
    }
    return value;
  }

  void add_member(const Member& member) {
    const Stage stage = with_ages(member);
    body_.add("// {}, from line {} of {}.", stage.name, stage.where.line, quote(stage.where.file));
    body_.add("if ({}) {{", is_inside(stage));
    for (int axis = stage.rank() - 1; axis >= rank_; --axis)
      body_.add("{}", loop_header(axes_[axis],
                                  fmt::format("{}.{}", points_of(stage), ir::kAxisNames[axis])));
    CppWriter code = writer();
    const std::vector<Expr> loads = ir::loads(stage.roots());
    std::vector<std::pair<std::string, Expr>> held;
    for (const Expr load : loads) {
      const Expr value = held_from_last_step(stage, loads, load);
      if (value == nullptr) continue;
      const ir::Loop& loop = stage.host_loops.back();
      const std::string& kept = held.emplace_back(names_.claim(load->name + "_kept"), value).first;
      const std::string name = names_.claim(load->name + "_before");
      preamble_.add("{} {}{{}};", info(load->type).cpp, kept);
      body_.add("const {} {} = {} == {}.{} ? {} : {};", info(load->type).cpp, name, loop.name,
                range_of(loop), loop.descending ? "hi - 1" : "lo", writer().write(load), kept);
      code.bind(load, name);
    }
    for (const auto& definition : code.define(stage.roots(), stage.labels, names_, [&](Expr node) {
           return is_stored_over(stage, node) ||
                  std::ranges::contains(held, node, &decltype(held)::value_type::second);
         })) {
      body_.add("{}", code.declaration(definition));
    }
    for (const ir::Store& store : stage.stores) body_.add("{}", code.statement(store));
    for (const auto& [kept, value] : held) body_.add("{} = {};", kept, code.write(value));
    body_.add("{}", std::string(1 + std::max(0, stage.rank() - rank_), '}'));
  }

  Entry& entry_;
  const Group& group_;
  int rank_;
  ir::Names names_;
  std::vector<ir::Loop> axes_;
  TemplateValues values_;
  CudaKernel kernel_;
  std::set<std::string> own_;  ///< The counters and fields that the kernel declares.
  std::vector<std::string> parameters_;
  std::map<std::string, std::string> passed_;
  Lines preamble_;
  Lines body_;
};

}  // namespace

CudaKernel emit_column_kernel(Entry& entry, const Group& group) {
  return ColumnWriter(entry, group).write();
}

}  // namespace halogen
