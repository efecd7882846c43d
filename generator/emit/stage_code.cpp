#include "generator/emit/stage_code.hpp"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>
#include <utility>

#include "generator/analysis/paths.hpp"
#include "generator/analysis/subscripts.hpp"
#include "generator/ir/build.hpp"

namespace halogen {

using ir::Expr;
using ir::Op;

std::vector<Expr> parameters_of(std::span<const ir::Stage* const> stages,
                                std::span<const Expr> others) {
  std::vector<Expr> roots;
  for (const ir::Stage* stage : stages)
    std::ranges::transform(stage->stores, std::back_inserter(roots), &ir::Store::target);
  for (const ir::Stage* stage : stages)
    std::ranges::copy(stage->roots(), std::back_inserter(roots));
  roots.append_range(others);
  std::vector<Expr> nodes = ir::post_order(roots);
  std::ranges::stable_partition(nodes, [](Expr node) { return node->op == Op::kLoad; });
  std::set<std::string> seen;
  std::erase_if(nodes, [&](Expr node) {
    const bool named = node->op == Op::kLoad || node->op == Op::kScalar || node->op == Op::kCounter;
    return !named || !seen.insert(node->name).second;
  });
  return nodes;
}

bool is_stored_over(const ir::Stage& stage, Expr node) {
  return node->op == Op::kLoad && stage.store_to(node->name) != nullptr;
}

std::string loop_header(const ir::Loop& loop, const std::string& range) {
  if (loop.descending)
    return fmt::format("for (int {0} = {1}.hi - 1; {0} >= {1}.lo; --{0}) {{", loop.name, range);
  return fmt::format("for (int {0} = {1}.lo; {0} < {1}.hi; ++{0}) {{", loop.name, range);
}

void add_column_steps(const Group& group, ir::Names& names, Lines& lines,
                      const ColumnSteps& steps) {
  const auto loops_of = [](const Member& member) -> const auto& {
    return member.stage->host_loops;
  };
  const auto add_block = [&](this const auto& self, std::span<const Member> members,
                             std::size_t depth) -> void {
    ir::for_each_block(members, depth, loops_of, steps.add_member,
                       [&](const ir::Loop& loop, std::span<const Member> inside) {
                         lines.add("{}", loop.repeats_while.empty()
                                             ? loop_header(loop, steps.range(loop))
                                             : steps.repeat_header(loop));
                         self(inside, depth + 1);
                         lines.add("}}");
                       });
  };
  const std::size_t depth = group.outer_loops.size();
  for (auto first = group.members.begin(); first != group.members.end();) {
    const int sweep = first->sweep;
    const auto end = std::find_if(first, group.members.end(),
                                  [&](const Member& member) { return member.sweep != sweep; });
    const std::span<const Member> members(std::exchange(first, end), end);
    if (sweep == 0) {
      add_block(members, depth);
      continue;
    }
    std::vector<std::string> ranges;
    for (const Member& member : members) {
      std::string range = steps.range(member.stage->host_loops[depth]);
      if (member.lag != 0) range += fmt::format(".grow({}, {})", -member.lag, member.lag);
      if (!std::ranges::contains(ranges, range)) ranges.push_back(range);
    }
    const std::string level = names.claim("level");
    lines.add("for (const int {} : rt::hull_of_ranges({{{}}})) {{", level, comma_separated(ranges));
    ir::for_each_block(members, depth, loops_of, steps.add_member,
                       [&](const ir::Loop& loop, std::span<const Member> inside) {
                         lines.add(
                             "if (const int {0} = {1}; {2}.contains({0})) {{", loop.name,
                             CppWriter(Dialect::kScalar)
                                 .write(ir::plus(ir::scalar(level, Type::kInt32), -inside[0].lag)),
                             steps.range(loop));
                         add_block(inside, depth + 1);
                         lines.add("}}");
                       });
    steps.end_level(sweep);
    lines.add("}}");
  }
}

const ir::Stage& flag_setter(const Group& group, const ir::Loop& loop) {
  return *std::ranges::find_if(group.members, [&](const Member& member) {
            return member.stage->store_to(loop.repeats_while) != nullptr &&
                   std::ranges::contains(member.stage->host_loops, loop);
          })->stage;
}

std::string repeat_header(Entry& entry, const Group& group, const ir::Loop& loop,
                          const std::string& box) {
  std::vector<ir::Loop> axes;
  for (const char axis : ir::kAxisNames)
    axes.push_back({entry.names().claim(std::string("at_") + axis)});
  return fmt::format(
      "while (rt::any_of({}, [&]([[maybe_unused]] int {}, [[maybe_unused]] int {}, "
      "[[maybe_unused]] int {}) {{ return {}; }})) {{",
      box, axes[0].name, axes[1].name, axes[2].name,
      CppWriter(Dialect::kScalar, axes)
          .write(flag_setter(group, loop).store_to(loop.repeats_while)->target));
}

StageCode::StageCode(Entry& entry, const Group& group, const Member& member, Dialect dialect,
                     llvm::function_ref<std::string(Expr)> result_type)
    : stage_(*member.stage),
      dialect_(dialect),
      names_(&entry.globals()),
      axes_(ir::claim_axes(stage_, names_)) {
  for (int axis = 0; axis < 3; ++axis) {
    const std::string role(1, ir::kAxisNames[axis]);
    values_[role] = axis < stage_.rank() ? axes_[axis].name : names_.claim(role);
  }
  values_["function"] = entry.names().claim("compute_" + stage_.name);
  values_["comment"] = fmt::format("{}, from line {} of {}; {}.", stage_.name, stage_.where.line,
                                   quote(stage_.where.file), describe(member));
  collect_arguments(entry, member, result_type);
  write_body(CppWriter(dialect, axes_,
                       dialect == Dialect::kVector &&
                           entry.program().floating_point == ir::FloatingPoint::kFast),
             group, member, entry.schedule().guarded);
}

const std::string& StageCode::claim(const std::string& role) {
  values_[role] = names_.claim(role);
  return variable(role);
}

void StageCode::collect_arguments(Entry& entry, const Member& member,
                                  llvm::function_ref<std::string(Expr)> result_type) {
  for (const Expr node : parameters_of(std::array{&stage_}, member.prefetched)) {
    arguments_.push_back(node->name);
    if (node->op == Op::kLoad) {
      const ir::Field* field = entry.program().field(node->name);
      types_.push_back(field != nullptr ? entry.view_type(*field) : result_type(node));
      ++view_count_;
    } else {
      types_.emplace_back(info(node->type).cpp);
    }
  }
}

std::vector<std::string> StageCode::parameters(std::string_view passing) const {
  std::vector<std::string> declarations;
  declarations.reserve(arguments_.size());
  for (std::size_t n = 0; n < arguments_.size(); ++n) {
    declarations.push_back(n < view_count_
                               ? fmt::format("const {}{} {}", types_[n], passing, arguments_[n])
                               : types_[n] + ' ' + arguments_[n]);
  }
  return declarations;
}

void StageCode::declare_carries(CppWriter& writer, const Member& member, Lines& outside) {
  std::string captures;
  for (const Expr value : member.carries->values) {
    const auto label = std::ranges::find(stage_.labels, value, &ir::Label::value);
    const bool is_named = label != stage_.labels.end() && !label->name.empty();
    const std::string carry = names_.claim(is_named ? label->name + "_carry" : "carry");
    outside.add("rt::Carry<{}, {}> {}{{}};", info(value->type).cpp, info(member.widest).cpp, carry);
    captures += ", &" + carry;
    CppWriter afresh = writer;
    Lines lines;
    for (const auto& definition : afresh.define({&value, 1}, {}, names_))
      lines.add("{}", afresh.declaration(definition));
    lines.add("return {};", afresh.write(value));
    writer.add_carry(fmt::format("{}, {}, [&]() HALOGEN_ALWAYS_INLINE {{\n{}\n}}", carry,
                                 axes_[0].name, lines.text()));
  }
  values_["captures"] = captures;
}

void StageCode::hide_limits(CppWriter& writer, std::span<const Expr> roots, Lines& outside) {
  llvm::SetVector<Expr> limits;
  for (const Expr node : ir::post_order(roots)) {
    if (!is_minimum_or_maximum(node) || !is_real(node->type) || !node->varies_along(0)) continue;
    for (const Expr arm : node->operands[0]->operands) {
      if (arm->is_constant()) limits.insert(arm);
    }
  }
  for (const Expr limit : limits) {
    const std::string name = names_.claim(limit->bits == 0 ? "zero" : "limit");
    outside.add("const {} {} = rt::opaque({});", info(limit->type).cpp, name, writer.write(limit));
    writer.bind(limit, name);
  }
}

std::vector<std::string> StageCode::add_parts(const CppWriter& writer, const Skips& skips,
                                              std::span<const CppWriter::Definition> definitions,
                                              const llvm::DenseSet<Expr>& exported, Lines& lines) {
  std::vector<std::vector<const CppWriter::Definition*>> parts(skips.parts.size());
  for (const auto& definition : definitions)
    parts[skips.part_of.at(definition.value)].push_back(&definition);
  std::vector<std::string> tests(skips.arms.size());
  const auto test_of = [&](std::size_t arm) {
    if (tests[arm].empty())
      lines.add("const bool {} = rt::any_lane({});", tests[arm] = names_.claim("is_taken"),
                writer.write(skips.arms[arm].test));
    return tests[arm];
  };
  for (std::size_t n = 0; n < parts.size(); ++n) {
    const bool is_in_arm = skips.parts[n] && !parts[n].empty();
    const std::string results = is_in_arm ? names_.claim("arm") : "";
    if (is_in_arm)
      lines.add("const auto {} = rt::only_if({}, [&]() HALOGEN_ALWAYS_INLINE {{", results,
                test_of(*skips.parts[n]));
    std::vector<std::string> names;
    for (const CppWriter::Definition* definition : parts[n]) {
      lines.add("{}", writer.declaration(*definition));
      if (exported.contains(definition->value)) names.push_back(definition->name);
    }
    if (!is_in_arm) continue;
    lines.add("return std::tuple({});\n}});", comma_separated(names));
    for (std::size_t place = 0; place < names.size(); ++place)
      lines.add("const auto {} = std::get<{}>({});", names[place], place, results);
  }
  for (const std::optional<std::size_t> arm : skips.arm_of_store) {
    if (arm) test_of(*arm);
  }
  return tests;
}

void StageCode::write_body(CppWriter writer, const Group& group, const Member& member,
                           const std::set<std::string>& guarded) {
  const ir::Stage& body = member.carries ? member.carries->stage : member.get_body();
  const Skips& skips = member.skips;
  std::vector<Expr> roots = body.roots();
  std::ranges::transform(skips.arms, std::back_inserter(roots), &Skips::Arm::test);
  const auto hoisted = [](Expr node) { return !node->varies_along(0); };
  llvm::DenseSet<Expr> needed;
  // The values that are used outside the part of an arm that computes them.
  llvm::DenseSet<Expr> exported(roots.begin(), roots.end());
  for (const Expr node : ir::post_order(roots)) {
    if (is_stored_over(stage_, node) || is_carried(node)) needed.insert(node);
    for (const Expr operand : node->operands) {
      if (!hoisted(node) && hoisted(operand)) needed.insert(operand);
      if (skips.part_of.lookup(node) != skips.part_of.lookup(operand)) exported.insert(operand);
    }
  }
  if (!skips.arms.empty()) needed.insert(exported.begin(), exported.end());

  Lines outside;
  Lines inside;
  if (dialect_ == Dialect::kVector) {
    const auto declare_row = [&](Expr access) {
      if (const std::string text = writer.declare_row(access, names_); !text.empty())
        outside.add("{}", text);
    };
    for (const Expr access : stage_.accesses()) {
      // A guarded view checks each load.
      if (runs_along_row(access) && !guarded.contains(access->name)) declare_row(access);
    }
    for (const Expr load : member.prefetched) {
      declare_row(load);
      inside.add("{};",
                 writer.access(load, fmt::format("prefetch<{}, {}>", group.near_prefetch_bytes,
                                                 group.prefetch_bytes)));
    }
    for (const Expr load : member.next_levels) {
      if (guarded.contains(load->name) || !runs_along_row(load)) continue;
      declare_row(load);
      inside.add("{};", writer.access(load, "prefetch_level"));
    }
  }
  if (dialect_ == Dialect::kVector) hide_limits(writer, roots, outside);
  if (member.carries) declare_carries(writer, member, outside);
  std::vector<CppWriter::Definition> in_parts;
  for (auto& definition : writer.define(roots, body.labels, names_,
                                        [&](Expr node) { return needed.contains(node); })) {
    if (dialect_ == Dialect::kVector && definition.value->op == Op::kLoad &&
        !hoisted(definition.value))
      definition.text = fmt::format("rt::once({})", definition.text);
    if (hoisted(definition.value) || skips.arms.empty()) {
      (hoisted(definition.value) ? outside : inside).add("{}", writer.declaration(definition));
    } else {
      in_parts.push_back(std::move(definition));
    }
  }
  const std::vector<std::string> tests = add_parts(writer, skips, in_parts, exported, inside);
  for (std::size_t n = 0; n < body.stores.size(); ++n) {
    const bool is_in_arm = !tests.empty() && skips.arm_of_store[n];
    inside.add("{}{}", is_in_arm ? fmt::format("if ({}) ", tests[*skips.arm_of_store[n]]) : "",
               writer.statement(body.stores[n]));
  }
  values_["hoisted"] = outside.text();
  values_["statements"] = inside.text();
}

}  // namespace halogen
