#include "generator/emit/recording.hpp"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "generator/analysis/paths.hpp"
#include "generator/ir/build.hpp"
#include "support/quote.hpp"

namespace halogen {

using ir::Expr;

void add_recording(Entry& entry) {
  const ir::Program& program = entry.program();
  std::vector<Expr> values;
  for (const ir::Fact& fact : program.facts) {
    if (fact.value != nullptr) values.push_back(fact.value);
  }
  CppWriter writer(Dialect::kScalar);
  Lines call;
  entry.define(writer, values, call);
  std::vector<std::string> names;
  std::vector<std::string> measures;
  std::map<std::string, std::string> properties;
  for (const ir::Fact& fact : program.facts) {
    names.push_back(quote(fact.name));
    if (fact.value != nullptr) {
      measures.push_back(fmt::format("rt::only({})", writer.write(fact.value)));
      continue;
    }
    std::string& own = properties[fact.field];
    if (own.empty())
      call.add("const rt::Properties {}({});",
               own = entry.names().claim(fact.field + "_properties"), entry.use_of(fact.field));
    const auto [property, axis] = llvm::StringRef(fact.property).split('_');
    measures.push_back(fmt::format("{}.{}({})", own, property.str(),
                                   axis.empty() ? "" : std::to_string(ir::kAxisNames.find(axis))));
  }
  call.add("{}::{}().note_call({}, {}, {{{}}});", entry.variable("namespace"),
           entry.variable("tally"), entry.variable("verdict"), entry.variable("uses_name"),
           comma_separated(measures));
  std::vector<std::string> sites;
  std::ranges::transform(entry.sites(), std::back_inserter(sites), quote);
  entry.values()["note_call"] = call.text() + '\n';
  entry.values()["recorder"] =
      render("recorder", {{"tally", entry.variable("tally")},
                          {"file", quote(program.recorded_as->file)},
                          {"function", quote(program.recorded_as->function)},
                          {"values", comma_separated(names)},
                          {"sites", comma_separated(sites)}});
}

std::string add_survey(Entry& entry, const Member& member, StageCode& code,
                       std::span<const std::string> position, Lines& definitions, Lines& per_tile) {
  const ir::Stage& stage = member.get_body();
  const Paths paths(stage);
  std::vector<std::size_t> sites;
  std::vector<Expr> tests;  // For each site, whether it is reached, and then whether it holds.
  for (const ir::Label& label : stage.labels) {
    if (label.site.empty() || !paths.contains(label.value)) continue;
    sites.push_back(std::ranges::lower_bound(entry.sites(), label.site) - entry.sites().begin());
    tests.insert(tests.end(),
                 {all_of(paths.of(label.value)), ir::convert(label.value, Type::kBool)});
  }
  if (sites.empty()) return {};

  TemplateValues values = code.values();
  values["function"] = entry.names().claim("survey_" + stage.name);
  values["sampler"] = entry.names().claim(stage.name + "_sampler");
  values["surveys"] = code.claim("surveys");
  values["tally"] = entry.variable("tally");
  values["sites"] = fmt::format("{}", fmt::join(sites, ", "));
  values["lanes"] =
      member.vectorised ? fmt::format("rt::kLanesOf<{}>", info(member.widest).cpp) : "1";
  CppWriter writer(Dialect::kScalar, code.axes());
  Lines statements;
  for (const auto& definition : writer.define(tests, {}, code.names()))
    statements.add("{}", writer.declaration(definition));
  for (std::size_t n = 0; n < sites.size(); ++n)
    statements.add("{}[{}].note({});", code.variable("surveys"), n,
                   writer.write(std::span(tests).subspan(2 * n, 2)));
  values["statements"] = statements.text();

  // Views go by value, so that the loop's own stay in registers.
  std::vector<std::string> parameters = code.parameters("");
  for (int axis = stage.rank(); axis-- > 1;)
    parameters.insert(parameters.begin(), "int " + code.axes()[axis].name);
  values["parameters"] = fmt::format("{}", fmt::join(parameters, ", [[maybe_unused]] "));
  definitions.add("{}", render("openmp_survey", values));
  // In a shared library, each use of a thread's variable is a call.
  const std::string& sampler = values.at("sampler").string_value();
  per_tile.add("rt::Sampler& {1} = *rt::opaque(&{0}::{1});", entry.variable("namespace"), sampler);
  return fmt::format("if ({}.takes_row()) {}::{}({}, {});\n", sampler, entry.variable("namespace"),
                     values.at("function").string_value(), fmt::join(position, ", "),
                     comma_separated(code.arguments()));
}

}  // namespace halogen
