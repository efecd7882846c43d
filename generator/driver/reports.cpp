#include "generator/driver/reports.hpp"

#include <set>

#include "generator/driver/json_file.hpp"
#include "generator/pages/report_page.hpp"
#include "generator/pages/stage_graph.hpp"
#include "support/error.hpp"

namespace halogen {

void ReportFiles::check() const {
  std::set<fs::path> taken;
  for (const auto& [path, kind] :
       {std::pair{json, kJsonFile}, {junit, kXmlFile}, {html, kHtmlFile}}) {
    check_report_path(path, kind);
    if (!path.empty() && !taken.insert(fs::weakly_canonical(fs::absolute(path))).second)
      throw Error("'{}' is named for two reports", path.string());
  }
}

void ReportFiles::save(nlohmann::ordered_json report) const {
  if (report.is_null()) return;
  std::vector<OutputFile> files;
  if (!junit.empty()) files.push_back({junit, pages::junit_report(report)});
  if (!html.empty())
    files.push_back(
        {html, (report["format"] == "halogen-explanation" ? pages::stage_graph
                                                          : pages::report_page)(report)});
  if (!json.empty()) files.push_back({json, json_text(pages::without_pictures(std::move(report)))});
  write_files(files);
}

}  // namespace halogen
