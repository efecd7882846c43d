#include "generator/driver/explain_profile.hpp"

#include "generator/ir/text.hpp"
#include "support/table.hpp"

namespace halogen {
namespace {

using Json = nlohmann::ordered_json;

std::string percent(const Json& share) { return fmt::format("{:.1f}%", 100 * share.get<double>()); }

Json explain_special(const Version& special) {
  Json result = {{"expects", Json::array()}, {"skips", explain_skips(special.schedule)}};
  for (const ir::Expr condition : special.program->expectations)
    result["expects"].push_back(ir::abridge(condition));
  std::map<char, Row> contiguous;
  for (const ir::Field& field : special.program->fields) {
    if (field.unit_axis) contiguous[ir::kAxisNames[*field.unit_axis]].push_back(field.name);
  }
  for (const auto& [axis, fields] : contiguous)
    result["expects"].push_back(
        fmt::format("a stride of 1 along {} in {}", axis, fmt::join(fields, ", ")));
  return result;
}

}  // namespace

Json explain_skips(const Schedule& schedule) {
  Json skips = Json::array();
  for (const Group& group : schedule.groups) {
    for (const Member& member : group.members) {
      for (const auto& [test, cost, share] : member.skips.arms)
        skips.push_back({{"stage", member.stage->name},
                         {"unless", ir::abridge(test)},
                         {"cost", cost},
                         {"taken", share ? Json(*share) : Json()}});
    }
  }
  return skips;
}

std::string format_skips(const Json& skips, std::string_view indent) {
  std::string text;
  for (const Json& skip : skips)
    text += fmt::format(
        "{}{} skips work that costs {:g}, unless {}{}\n", indent, skip["stage"].get<std::string>(),
        skip["cost"].get<double>(), skip["unless"].get<std::string>(),
        skip["taken"].is_null() ? "" : ", as in " + percent(skip["taken"]) + " of vectors");
  return text;
}

Json explain_profile(const LoweredFunction& function) {
  if (!function.profiled) return nullptr;
  const auto& [seen, program, stale] = *function.profiled;
  Json result = {{"calls", seen.calls},
                 {"aliased_calls", seen.aliased_calls},
                 {"aliases", Json::array()},
                 {"values", Json::object()},
                 {"shares", Json::object()},
                 {"stale", stale},
                 {"special", function.special ? explain_special(*function.special) : Json()}};
  for (const auto& [a, b] : seen.aliases) result["aliases"].push_back(Json::array({a, b}));
  for (const ir::Fact& fact : program.facts) result["values"][fact.name] = {fact.least, fact.most};
  for (const ir::Stage& stage : program.stages) {
    for (const ir::Label& label : stage.labels) {
      if (label.share && !result["shares"].contains(label.site))
        result["shares"][label.site] = {{"line", label.where.line},
                                        {"points", label.share->points},
                                        {"vectors", label.share->some_hold}};
    }
  }
  return result;
}

std::string format_profile(const Json& profile) {
  if (profile.is_null()) return {};
  std::vector<Row> values = {{"on entry", "least", "most"}};
  for (const auto& [name, range] : profile["values"].items())
    values.push_back({name, fmt::format("{}", range[0].get<double>()),
                      fmt::format("{}", range[1].get<double>())});
  std::vector<Row> shares = {{"taken, or not zero", "line", "points", "vectors"}};
  for (const auto& [name, share] : profile["shares"].items())
    shares.push_back(
        {name, share["line"].dump(), percent(share["points"]), percent(share["vectors"])});
  std::string text =
      fmt::format("  the profile has {} calls, {} of them with aliases\n\n{}\n",
                  profile["calls"].dump(), profile["aliased_calls"].dump(), format_table(values));
  if (shares.size() > 1) text += format_table(shares) + '\n';
  for (const Json& pair : profile["aliases"])
    text +=
        fmt::format("  have shared memory: {} and {}\n", printable(pair[0]), printable(pair[1]));
  for (const Json& name : profile["stale"])
    text += fmt::format("  stale, and ignored: {}\n", printable(name));
  const Json& special = profile["special"];
  if (special.is_null()) return text + "  one kernel takes all calls\n\n";
  text += "  a special kernel is tried first\n";
  for (const Json& condition : special["expects"])
    text += fmt::format("    it expects {}\n", condition.get<std::string>());
  return text + format_skips(special["skips"], "    ") + '\n';
}

}  // namespace halogen
