#include "generator/pages/report_page.hpp"

#include <fmt/format.h>

#include "generator/pages/charts.hpp"
#include "validate/report.hpp"

namespace halogen::pages {
namespace {

/// What both forms say of an entry. Mustache looks a missing key up further out, so none is.
Json view_of(const Json& entry, const Json& report) {
  Json view = {
      {"name", entry["name"]},
      {"file", entry["file"]},
      {"conditions", validate::conditions_of(entry, report.value("target", ""))},
      {"passed", entry["passed"]},
      {"error", entry.value("error", Json())},
      {"notes", validate::notes_of(entry)},
      {"has_outputs", !entry["outputs"].empty()},
      {"outputs", Json::array()},
      {"has_cause", entry.contains("cause")},
      {"cause", entry.value("/cause/summary"_json_pointer, Json::array())},
      {"branches",
       entry.contains("branches") ? Json(validate::summarise_branches(entry["branches"])) : Json()},
      {"untaken", Json::array()}};
  for (const Json& branch : entry.value("/branches/untaken"_json_pointer, Json::array()))
    view["untaken"].push_back(validate::describe_branch(branch));
  for (const Json& output : entry["outputs"]) {
    view["outputs"].push_back(
        {{"output", output["name"]},
         {"against", output["against"]},
         {"passed", output["passed"]},
         {"verdict", validate::verdict_of(output)},
         {"cells", validate::row_of(output)},
         {"figures",
          fmt::format("max abs {}, max rel {}, max ULP {}; the limit is {}",
                      output["max_abs_error"].dump(), output["max_rel_error"].dump(),
                      output["max_ulp_error"].dump(), output["tolerance"].get<std::string>())},
         {"charts", nullptr}});
  }
  return view;
}

}  // namespace

std::string report_page(const Json& report) {
  Json page = {{"title", report["format"] == "halogen-comparison" ? "Comparison" : "Validation"},
               {"passed", report["passed"]},
               {"totals", validate::totals_of(report)},
               {"device", report.value("device", Json())},
               {"titles", validate::row_of(nullptr)}};
  const Json& entries = report["functions"];
  for (const Json& entry : entries) page["entries"].push_back(view_of(entry, report));
  // A browser has to be able to open it. What fails comes first.
  constexpr int kMostCharts = 60;
  int drawn = 0;
  for (const bool passed : {false, true}) {
    for (std::size_t number = 0; number < entries.size(); ++number) {
      for (std::size_t n = 0; const Json& output : entries[number]["outputs"]) {
        Json& view = page["entries"][number]["outputs"][n++];
        if (output["passed"] != passed || !output.contains("profile") || ++drawn > kMostCharts)
          continue;
        view["charts"] = {{"maps", error_maps(output)},
                          {"profile", error_profile(output)},
                          {"histogram", ulp_histogram(output)}};
      }
    }
  }
  if (drawn > kMostCharts) page["undrawn"] = drawn - kMostCharts;
  return render_markup("report_page", page);
}

std::string junit_report(const Json& report) {
  Json suites;
  for (const Json& entry : report["functions"]) {
    Json& suite = suites.emplace_back(view_of(entry, report));
    const Json& outputs = entry["outputs"];
    suite["errors"] = entry.contains("error") ? 1 : 0;
    suite["tests"] = outputs.size() + suite["errors"].get<int>();
    suite["failures"] = std::ranges::count_if(
        outputs, [](const Json& output) { return output["passed"] == false; });
  }
  return render_markup("junit", {{"suites", suites}});
}

Json without_pictures(Json report) {
  if (!report.contains("functions")) return report;
  for (Json& entry : report["functions"]) {
    if (!entry.contains("outputs")) continue;
    for (Json& output : entry["outputs"]) output.erase("picture");
  }
  return report;
}

}  // namespace halogen::pages
