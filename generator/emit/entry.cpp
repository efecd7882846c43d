#include "generator/emit/entry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "generator/emit/interface.hpp"
#include "generator/emit/recording.hpp"
#include "generator/emit/stage_code.hpp"
#include "generator/emit/widening.hpp"
#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Field;
using ir::first_axes;

std::string tags(const std::vector<int>& axes) {
  return fmt::format(
      "{}", fmt::join(std::views::transform(axes, [](int axis) { return "IJK"[axis]; }), ", "));
}

}  // namespace

std::string comma_separated(const std::vector<std::string>& items) {
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string hull_of(const std::vector<std::string>& boxes) {
  if (boxes.empty()) return "{}";
  return boxes.size() == 1 ? boxes[0] : fmt::format("rt::hull({{{}}})", comma_separated(boxes));
}

std::string reach_of(const std::string& box, const Reach& reach) {
  std::size_t count = reach.size();
  while (count > 0 && reach[count - 1] == std::pair(0, 0)) --count;
  if (count == 0) return box;
  std::string text = "rt::reach(" + box;
  for (const auto& [lowest, highest] : std::span(reach).first(count)) {
    text += fmt::format(", {{{}, {}}}", lowest, highest);
  }
  return text + ')';
}

Entry::Entry(const Schedule& schedule, std::string view, bool on_device)
    : schedule_(schedule),
      view_(std::move(view)),
      globals_(ir::global_names(program())),
      written_(ir::written_fields(program())) {
  for (const Group& group : schedule.groups) {
    for (const auto& stage : group.own_stages) globals_.reserve(stage->host_loops.back().name);
  }
  // Stages call it, so no name of theirs may hide it.
  if (program().recorded_as) values_["tally"] = globals_.claim("tally");
  values_["name"] = program().name;
  values_["namespace"] = ir::ascii(program().name) + (program().keeps_order    ? "_in_order"
                                                      : program().is_special() ? "_special"
                                                                               : "_stages");
  values_["quoted_name"] = quote(program().name);
  values_["uses_name"] = names_.claim("uses");
  for (const std::string role : {"gate", "verdict", "workspace", "traps", "padding"})
    values_[role] = names_.claim(role);
  values_["memory"] = on_device ? "rt::DeviceMemory<>" : "rt::HostMemory";
  if (is_distributed()) values_["distribution"] = names_.claim("distribution");

  Lines lines;
  declare_parameters(lines, on_device);
  declare_domains(lines);
  if (is_distributed()) declare_footings(lines);
  values_["boxes"] = lines.text();
  declare_uses();
  declare_assumptions(on_device);
  declare_expectations();
  if (!program().recorded_as) return;
  std::set<std::string> sites;
  for (const ir::Stage& stage : program().stages)
    std::ranges::transform(stage.labels, std::inserter(sites, sites.end()), &ir::Label::site);
  sites_.assign(sites.upper_bound(""), sites.end());
  add_recording(*this);
}

/// With a writer of its own, since a reversed schedule repeats the boxes but not the checks.
void Entry::declare_assumptions(bool on_device) {
  Lines lines;
  CppWriter writer = writer_;
  std::string broken;
  std::string closing = "nullptr";
  const auto add_test = [&](const std::string& is_broken, const std::string& text) {
    // clang-format would align a chain of `?:` past the column limit.
    if (!broken.empty()) {
      broken += '(';
      closing += ')';
    }
    broken += fmt::format("{} ? {} : ", is_broken, quote(text));
  };
  if (on_device || program().assumes_default_rounding)
    add_test("std::fegetround() != FE_TONEAREST", "rounding is to nearest");
  if (on_device && program().floating_point == ir::FloatingPoint::kExact) {
    add_test(fmt::format("rt::would_source_flush_subnormals({})", variable("uses_name")),
             "flush-to-zero is off");
  } else if (program().assumes_default_rounding) {
    add_test("rt::flushes_subnormals()", "flush-to-zero is off");
  }
  for (const auto& [original, text] : program().assumptions) {
    const Expr condition = widen_arithmetic(original);
    define(writer, {condition}, lines);
    add_test(fmt::format("!({})", writer.write(condition)), text);
  }
  std::vector<std::string> extents;
  for (const Field& field : program().fields) {
    if (!field.placement || !field.placement->extent || field.role == Field::Role::kLocal) continue;
    extents.push_back(fmt::format("rt::beyond_extent({}, {}, {})", use_of(field.name),
                                  writer.write(field.placement->extent->lo),
                                  writer.write(field.placement->extent->hi)));
  }
  values_["assumed"] = lines.text().empty() ? "" : lines.text() + '\n';
  values_["assumptions"] = (broken.empty() && extents.empty() ? "" : ", " + broken + closing) +
                           (extents.empty() ? "" : ", {" + comma_separated(extents) + '}');
}

void Entry::declare_expectations() {
  if (!program().is_special()) return;
  Lines lines;
  CppWriter writer = writer_;
  Expr expected = ir::boolean(true);
  for (const Expr condition : program().expectations) expected = ir::both(expected, condition);
  define(writer, {expected}, lines);
  if (!expected->is_true())
    lines.add("if ({}) return false;", writer.write(ir::logical_not(expected)));
  if (!schedule_.paddable.empty())
    lines.add("if ({}.is_needed()) return false;", variable("padding"));
  for (const Field& field : program().fields) {
    if (field.unit_axis)
      lines.add("if ({}.layout.strides.{} != 1) return false;", use_of(field.name),
                ir::kAxisNames[*field.unit_axis]);
  }
  values_["expectations"] = lines.text();
}

void Entry::declare_parameters(Lines& lines, bool on_device) {
  std::vector<std::string> declarations;
  for (const EntryParameter& parameter : entry_parameters(program())) {
    std::string name = parameter.input;
    if (parameter.kind != EntryParameter::Kind::kValue) {
      name = names_.claim(name +
                          (parameter.kind == EntryParameter::Kind::kLayout ? "_layout" : "_data"));
      memory_[parameter.input] +=
          (parameter.kind == EntryParameter::Kind::kLayout ? ", *" : "") + name;
    }
    if (parameter.kind == EntryParameter::Kind::kAddress &&
        std::ranges::find(program().scalars, parameter.input, &ir::Scalar::name)->locates.empty()) {
      lines.add("[[maybe_unused]] const auto {} = rt::entry_value({});", parameter.input, name);
    }
    declarations.push_back(parameter.type + ' ' + name);
    parameter_names_.push_back(name);
  }
  values_["parameters"] = comma_separated(declarations);
  values_["arguments_after_one"] =
      (declarations.empty() ? "" : ", ") + comma_separated(parameter_names_);
  if (program().field(program().alarm) != nullptr) {
    values_["alarm"] = memory_[program().alarm] = names_.claim(program().alarm + "_data");
    lines.add("int {}[1] = {{}};", memory_[program().alarm]);
  }
  for (const ir::Scalar& scalar : program().scalars) {
    if (scalar.array.empty()) continue;
    std::string array = memory_.at(scalar.array);
    if (scalar.read_when != nullptr) {
      const Expr is_read = widen_arithmetic(scalar.read_when);
      define(writer_, {is_read}, lines);
      array = fmt::format("{} ? {} : nullptr", writer_.write(is_read), array);
    }
    lines.add("[[maybe_unused]] const auto {} = {}{}, {});", scalar.name,
              on_device ? fmt::format("rt::fetch_entry_value({}, ", quote(program().name))
                        : "rt::entry_value(",
              array, scalar.element);
  }
}

void Entry::define(CppWriter& writer, const std::vector<Expr>& values, Lines& lines) {
  for (const auto& definition : writer.define(values, {}, names_)) {
    lines.add("{}", writer.declaration(definition));
  }
}

void Entry::declare_domains(Lines& lines) {
  std::vector<const ir::Stage*> stages;
  for (const Group& group : schedule_.groups)
    std::ranges::transform(group.members, std::back_inserter(stages), &Member::stage);
  for (const ir::Stage* stage : stages) {
    const ir::Stage& nest = *stage;
    if (nest.is_producer()) continue;
    const SymbolicBox box = box_of(nest);
    if (std::ranges::contains(domains_, box, &Domain::box)) continue;
    // A box is empty by itself if an axis is, so only the other reasons need spelling out.
    ir::Stage outside = nest;
    outside.axes.clear();
    const std::string text =
        box_text({ir::runs(outside), box.bounds}, first_axes(box.bounds.size()), lines);
    domains_.push_back({box, names_.claim("domain")});
    lines.add("const Box {} = {};", domains_.back().name, text);
  }
}

void Entry::declare_footings(Lines& lines) {
  for (const Group& group : schedule_.groups) {
    if (!group.sides.empty()) continue;
    std::vector<std::string> places;
    for (const auto& [axis, position] : group.places)
      places.push_back(axis >= 0             ? fmt::format("{{{}}}", axis)
                       : position != nullptr ? "{rt::kAtPosition, " + text(position) + '}'
                                             : "{rt::kOnEachRank}");
    lines.add("const rt::Footing {}{{{}, {{{}}}}};", footings_[&group] = names_.claim("footing"),
              points_of(group), comma_separated(places));
  }
  lines.add("rt::Distribution<{}> {}({}, {});", variable("memory"), variable("distribution"),
            program().partition, variable("quoted_name"));
}

std::string Entry::reach_text(const Offsets2d& reach) const {
  return fmt::format("{{{}, {}}}, {{{}, {}}}", text(reach[0].lowest), text(reach[0].highest),
                     text(reach[1].lowest), text(reach[1].highest));
}

const std::string& Entry::domain_of(const ir::Stage& nest) const {
  return std::ranges::find(domains_, box_of(nest), &Domain::box)->name;
}

std::string Entry::range_text(const ir::Bounds& bounds) const {
  return writer_.range({widen_arithmetic(bounds.lo), widen_arithmetic(bounds.hi)});
}

std::string Entry::box_text(SymbolicBox box, const std::vector<int>& axes, Lines& lines) {
  std::vector<Expr> values = {box.when = widen_arithmetic(box.when)};
  for (auto& [lo, hi] : box.bounds)
    values.insert(values.end(), {lo = widen_arithmetic(lo), hi = widen_arithmetic(hi)});
  define(writer_, values, lines);
  std::vector<std::string> ranges(3, "{0, 1}");
  for (std::size_t n = 0; n < axes.size(); ++n) ranges[axes[n]] = writer_.range(box.bounds[n]);
  const std::string text = fmt::format("Box{{{}}}", comma_separated(ranges));
  return box.when->is_true() ? text
                             : fmt::format("rt::box_if({}, {})", writer_.write(box.when), text);
}

std::string Entry::region_text(const Region& region, const std::vector<int>& axes, Lines& lines) {
  std::vector<std::string> parts;
  for (const SymbolicBox& box : region.boxes()) {
    Reach reach{};
    const auto surrounds = [&](const Domain& domain) {
      if (domain.box.when != box.when || axes.back() >= std::ssize(domain.box.bounds)) return false;
      for (std::size_t n = 0; n < axes.size(); ++n) {
        const std::optional<Halo> halo = halo_around(domain.box.bounds[axes[n]], box.bounds[n]);
        if (!halo) return false;
        reach[axes[n]] = {-halo->below, halo->above};
      }
      return true;
    };
    const auto domain = std::ranges::find_if(domains_, surrounds);
    parts.push_back(domain != domains_.end() ? reach_of(domain->name, reach)
                                             : box_text(box, axes, lines));
  }
  return hull_of(parts);
}

std::string Entry::raw_use(const Field& field, const std::string& boxes, Lines& lines) {
  const ir::Placement& place = *field.placement;
  std::vector<Expr> strides = place.strides;
  strides.resize(3, ir::zero(Type::kInt64));
  define(writer_, strides, lines);
  const Expr offset = widen_arithmetic(place.offset);
  define(writer_, {offset}, lines);
  return fmt::format("rt::raw<{}>({}, {}, {}, {{{}}}, {})", tags(field.axes), quote(place.array),
                     memory_.at(place.array), writer_.write(offset), writer_.write(strides), boxes);
}

std::string Entry::points_of(const Group& group) const {
  std::vector<std::string> domains;
  for (const Member& member : group.members) {
    if (member.stage->is_producer()) continue;
    std::string part = domain_of(*member.stage);
    if (group.column_rank) part = fmt::format("rt::first_axes({}, {})", part, *group.column_rank);
    if (!std::ranges::contains(domains, part)) domains.push_back(part);
  }
  return hull_of(domains);
}

const ColumnLocal* Entry::column_local(const std::string& field) const {
  for (const Group& group : schedule_.groups) {
    if (const ColumnLocal* local = group.local(field)) return local;
  }
  return nullptr;
}

std::string Entry::wrap_use(const Field& field, const std::string& use, Lines& lines) {
  const auto certain = schedule_.certain_footprints.fields.find(field.name);
  if (schedule_.paddable.contains(field.name)) {
    return fmt::format("{}.clip<{}>({}, {})", variable("padding"), tags(field.axes), use,
                       region_text(certain->second.get_touched(), field.axes, lines));
  }
  if (!field.needs_masks || certain == schedule_.certain_footprints.fields.end()) return use;
  std::vector<std::string> boxes;
  for (const SymbolicBox& box : certain->second.existing.boxes())
    boxes.push_back(box_text(box, field.axes, lines));
  return fmt::format("rt::masked({}, {{{}}})", use, comma_separated(boxes));
}

std::string Entry::finish_padding() const {
  if (schedule_.paddable.empty()) return {};
  std::vector<std::string> outputs;
  for (const Field& field : program().fields) {
    if (field.role == Field::Role::kParameter && is_real(field.type) && !field.needs_masks &&
        written_.contains(field.name))
      outputs.push_back('&' + use_of(field.name));
  }
  return fmt::format("{}.finish({}, {{{}}});", values_.at("padding").string_value(),
                     values_.at("gate").string_value(), comma_separated(outputs));
}

void Entry::declare_uses() {
  Lines lines;
  std::vector<std::string> paddable;
  if (!schedule_.paddable.empty()) {
    lines.add(
        "rt::Padding {}({}::copy_box{});", variable("padding"), variable("memory"),
        is_distributed() ? ", /*is_allowed=*/!" + variable("distribution") + ".is_split()" : "");
  }
  std::vector<std::string> addresses;
  std::vector<std::string> alarms;
  const auto own = [&](const std::string& input, const std::string& value) {
    const auto cut = schedule_.cuts.find(input);
    return cut == schedule_.cuts.end()
               ? value
               : fmt::format("{}.own({}, {{{}}}, {})", variable("distribution"), value,
                             fmt::join(cut->second.along, ", "), reach_text(cut->second.reach));
  };
  const auto declare = [&](const std::string& input, std::string value) {
    const std::string& name = uses_[input] = names_.claim(input + "_use");
    const Field* field = program().field(input);
    const bool is_alarm = field != nullptr && !field->alarms.empty();
    const bool is_paddable = schedule_.paddable.contains(input);
    if (field != nullptr) value = wrap_use(*field, value, lines);
    if (is_paddable) paddable.push_back('&' + name);
    if (is_alarm) {
      std::string axes;
      for (const int axis : field->axes) axes += ir::kAxisNames[axis];
      lines.add("rt::Alarm {}({}, {}, {{{}}});",
                alarms.emplace_back(names_.claim(input + "_marks")), own(input, value), quote(axes),
                fmt::join(std::views::transform(field->alarms, quote), ", "));
    }
    lines.add("{}rt::Use {} = {};", is_paddable ? "" : "const ", name,
              is_alarm ? alarms.back() + ".use()" : own(input, value));
    addresses.push_back('&' + name);
  };
  for (const Field& field : program().fields) {
    const Footprint& footprint = schedule_.footprints.fields.at(field.name);
    const std::string read = region_text(footprint.read, field.axes, lines);
    const std::string written = region_text(footprint.written, field.axes, lines);
    if (field.placement && field.role != Field::Role::kLocal) {
      declare(field.name, raw_use(field, read + ", " + written, lines));
    } else if (field.role == Field::Role::kLocal || !field.alarms.empty()) {
      const std::string bounds =
          field.bounds.empty() ? "rt::kUnbounded"
                               : box_text({ir::boolean(true), field.bounds}, field.axes, lines);
      declare(field.name, fmt::format("rt::local<{}, {}>({}, {}, {}, {})", info(field.type).cpp,
                                      tags(field.axes), quote(field.name), bounds, read, written));
    } else {
      declare(field.name, fmt::format("rt::use{}({}, {}, {}, {})",
                                      field.axes.size() == 3 ? "" : '<' + tags(field.axes) + '>',
                                      quote(field.name), memory_.at(field.name), read, written));
    }
  }
  for (const ir::Scalar& scalar : program().scalars) {
    if (!scalar.array.empty())
      declare(scalar.name,
              fmt::format("rt::entry_use({}, {}, {}{})", quote(scalar.array),
                          memory_.at(scalar.array), scalar.element,
                          scalar.read_when != nullptr
                              ? ", " + writer_.write(widen_arithmetic(scalar.read_when))
                              : ""));
    if (!memory_.contains(scalar.name)) continue;
    declare(scalar.name,
            fmt::format("rt::use({}, {})", quote(scalar.name), memory_.at(scalar.name)));
  }
  std::string twins;
  for (const auto& [a, b] : schedule_.twins) {
    const Field* first = program().field(a);
    const Field* second = program().field(b);
    if (first != nullptr && second != nullptr && first < second)
      twins +=
          fmt::format(" {}={}", first - program().fields.data(), second - program().fields.data());
  }
  values_["twins"] = fmt::format(", /*twins=*/\"{} \"", twins);
  if (!alarms.empty()) values_["alarms"] = fmt::format("&{}", fmt::join(alarms, ", &"));
  if (!paddable.empty()) values_["paddable"] = comma_separated(paddable);
  values_["uses"] = lines.text();
  values_["use_list"] = comma_separated(addresses);
}

std::string Entry::view_type(const Field& field) const {
  if (const ColumnLocal* local = view_ == "View" ? column_local(field.name) : nullptr) {
    if (local->window)
      return fmt::format("rt::Levels<{}, {}, {}>", info(field.type).cpp, local->window->depth,
                         local->window->subscript);
    if (local->is_one_value && local->ties.empty())
      return fmt::format("rt::Variable<{}>", info(field.type).cpp);
  }
  return fmt::format(
      "rt::{}<{}{}, {}>", schedule_.guarded.contains(field.name) ? "GuardedView" : view_,
      written_.contains(field.name) ? "" : "const ", info(field.type).cpp, tags(field.axes));
}

std::string Entry::view_type(Expr result) const {
  return fmt::format("rt::{}<{}, {}>", view_, info(result->type).cpp, axis_tags(result));
}

std::string Entry::axis_tags(Expr load) const {
  const Field* field = program().field(load->name);
  return tags(field != nullptr ? field->axes : first_axes(load->operands.size()));
}

std::map<const ir::Stage*, std::string> Entry::declare_boxes(
    const Group& group, Lines& lines, llvm::function_ref<std::string(const ir::Stage&)> nest_box) {
  std::map<const ir::Stage*, std::string> boxes;
  for (const Member& member : std::views::reverse(group.members)) {
    std::vector<std::string> parts;
    if (member.stage->is_nest()) parts.push_back(nest_box(*member.stage));
    for (const Reader& reader : member.readers)
      parts.push_back(reach_of(boxes.at(reader.stage), reader.reach));
    const std::string& name = boxes[member.stage] = names_.claim(member.stage->name + "_box");
    lines.add("{}Box {} = {};", member.storage == Storage::kRegisters ? "[[maybe_unused]] " : "",
              name, hull_of(parts));
  }
  return boxes;
}

void Entry::add_groups(Lines& lines, llvm::function_ref<void(const Group&)> add_group,
                       llvm::function_ref<void(const TimeLoop&)> add_time_loop) {
  const auto add_block = [&](this const auto& self, std::span<const Group> groups,
                             std::size_t depth) -> void {
    ir::for_each_block(
        groups, depth, [](const Group& group) -> const auto& { return group.outer_loops; },
        add_group,
        [&](const ir::Loop& loop, std::span<const Group> inside) {
          const auto tiled =
              std::ranges::find(schedule_.time_loops, inside.data() - schedule_.groups.data(),
                                &TimeLoop::first_group);
          if (tiled != schedule_.time_loops.end() && inside[0].outer_loops.size() == depth + 1)
            return add_time_loop(*tiled);
          const std::string range = names_.claim(loop.name + "_range");
          lines.add("const Range {}{};", range, range_text(loop.bounds));
          lines.add("{}", loop_header(loop, range));
          self(inside, depth + 1);
          lines.add("}}");
        });
  };
  add_block(schedule_.groups, 0);
}

}  // namespace halogen
