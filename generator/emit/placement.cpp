#include "generator/emit/placement.hpp"

#include <algorithm>

namespace halogen {

const std::string& Placement::located(const std::string& field) const {
  const auto found = located_.find(field);
  return found != located_.end() ? found->second : entry_.use_of(field);
}

void Placement::place_locals(
    Lines& lines, llvm::function_ref<bool(const ir::Field&)> is_wanted,
    llvm::function_ref<std::string(const std::string& use, Type type)> place,
    llvm::function_ref<std::string(const ir::Field&)> name) {
  for (Buffer fields : entry_.schedule().buffers) {
    std::erase_if(fields, [&](const ir::Field* field) { return !is_wanted(*field); });
    std::vector<std::string> uses;
    for (const ir::Field* field : fields) uses.push_back('&' + entry_.use_of(field->name));
    const std::string buffer = fields.size() > 1 ? entry_.names().claim("buffer") : "";
    if (!buffer.empty())
      lines.add("const rt::Use {} = {};", buffer,
                place("rt::shared_by({" + comma_separated(uses) + "})", fields[0]->type));
    for (const ir::Field* field : fields) {
      const std::string& use = entry_.use_of(field->name);
      lines.add("const rt::Use {} = {};", located_[field->name] = name(*field),
                buffer.empty() ? place(use, field->type)
                               : fmt::format("rt::stored_in({}, {})", buffer, use));
    }
  }
}

void Placement::place_locals(Lines& lines, llvm::function_ref<bool(const ir::Field&)> is_wanted,
                             const std::string& workspace) {
  place_locals(
      lines, is_wanted,
      [&](const std::string& use, Type type) {
        return fmt::format("{}.place<{}>({})", workspace, info(type).cpp, use);
      },
      [&](const ir::Field& field) { return entry_.names().claim(field.name + "_placed"); });
}

std::string Placement::copy_sides(const Group& group, const std::string& points) const {
  std::string sides;
  for (const Side& side : group.sides) {
    std::vector<int> across = side.field->axes;
    across.erase(across.begin() + static_cast<std::ptrdiff_t>(side.subscript));
    across.resize(2, -1);
    const auto track = [&](const Side::Track& own) {
      return own.origin != nullptr ? fmt::format("{{{}, {}}}", entry_.text(own.origin), own.step)
                                   : "{}";
    };
    const std::string_view type = info(side.field->type).cpp;
    sides += fmt::format(
        "{{&{}, {}, {{{}}}, {}, {}, {}, {}, {}}},\n", located(side.field->name),
        entry_.domain_of(*side.nest), fmt::join(across, ", "), side.field->axes[side.subscript],
        side.count, track(side.to), track(side.from),
        side.value != nullptr ? fmt::format("rt::set_to<{}>({})", type, entry_.text(side.value))
        : side.negates        ? fmt::format("rt::negated<{}>()", type)
                              : "{}");
  }
  return fmt::format("// The boundary on line {}.\n{}({}, {{\n{}}});",
                     group.sides[0].nest->where.line,
                     entry_.is_distributed() ? entry_.variable("distribution") + ".copy"
                                             : "rt::copy_sides<" + entry_.variable("memory") + '>',
                     points, sides);
}

std::string Placement::run(const Group& group, const std::string& points,
                           llvm::function_ref<std::string(const std::string&)> code) const {
  if (!group.sides.empty()) return copy_sides(group, points);
  if (!entry_.is_distributed()) return code(points);
  std::vector<std::string> needs;
  for (const Need& need : group.needs)
    needs.push_back(fmt::format("{{&{}, &{}, {}}}", located(need.field),
                                entry_.footing_of(entry_.schedule().groups[need.group]),
                                entry_.reach_text(need.reach)));
  std::vector<std::string> written;
  for (const std::string& field : group.written()) {
    if (group.local(field) == nullptr) written.push_back('&' + located(field));
  }
  const std::string own = entry_.names().claim("own");
  return fmt::format("{}.run({}, {{{}}}, {{{}}}, [&](const Box& {}) {{\n{}\n}});",
                     entry_.variable("distribution"), entry_.footing_of(group),
                     comma_separated(needs), comma_separated(written), own,
                     code(points == entry_.points_of(group)
                              ? own
                              : fmt::format("rt::intersection({}, {})", points, own)));
}

std::string Placement::finish() const {
  return entry_.is_distributed() ? entry_.variable("distribution") + ".finish();" : "";
}

}  // namespace halogen
