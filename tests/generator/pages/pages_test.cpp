#include <gmock/gmock.h>

#include "tests/support/data_files.hpp"

namespace halogen::test {
namespace {

using nlohmann::json;

class Pages : public WithDataFiles {
 protected:
  /// What a JavaScript expression gives on the page, in Chromium. The page itself allows no script,
  /// so another one looks at it through a frame.
  json ask(const fs::path& page, const std::string& expression) const {
    write("frame.html",
          "<body><script>function look(frame) { const page = frame.contentDocument;\n"
          "const all = selector => [...page.querySelectorAll(selector)];\n"
          "document.body.textContent = '@@' + encodeURI(JSON.stringify(" +
              expression +
              ")) + '@@'; }</script>\n"
              "<iframe width=1200 onload='look(this)' src='" +
              page.filename().string() + "'></iframe>");
    const std::string dom = succeed(
        run({"chromium", "--headless", "--no-sandbox", "--disable-gpu",
             "--disable-background-networking", "--disable-component-update",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
             "--user-data-dir=" + path("profile").string(), "--dump-dom", path("frame.html")}));
    const std::size_t start = dom.find("@@") + 2;
    std::string text;
    for (std::size_t n = start; n < dom.find("@@", start); n += dom[n] == '%' ? 3 : 1)
      text +=
          dom[n] == '%' ? static_cast<char>(std::stoi(dom.substr(n + 1, 2), nullptr, 16)) : dom[n];
    return json::parse(text);
  }
};

TEST_F(Pages, TheReportDrawsTheErrorsAndKeepsNamesAsText) {
  const auto file = [&](const char* name, const std::string& values) {
    return netcdf(
        name,
        R"(dimensions: z = 2; y = 2; x = 3; variables: double _\<script\>(z, y, x); data: _\<script\> = )" +
            values + ';');
  };
  const std::string output = expect(
      1, "_<script>",
      halogen({"compare",
               file("\"><img src=x>\x1b\xff.nc", "1, 1, 1, 1, 1, 1.5, NaN, 1, 1, 1, 1, 1.001"),
               file("b.nc", "1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1"), "--html", path("page.html"),
               "--junit", path("junit.xml"), "--json", path("report.json")}));
  EXPECT_EQ(output.find('\x1b'), std::string::npos);
  EXPECT_EQ(read_json("report.json")["functions"][0]["outputs"][0]["name"], "_<script>");
  EXPECT_THAT(
      succeed(run({"xmllint", "--xpath", "concat(//testsuite/@failures, //testcase[failure]/@name)",
                   path("junit.xml")})),
      testing::StartsWith("1_<script> against the reference"));

  const json seen = ask(path("page.html"), R"({
    scripts: all('script').length, name: all('td')[0].textContent, bars: all('.histogram rect').length,
    profile: all('.profile polyline')[0].points.length,
    maps: all('img').map(image => {
      const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext('2d');
      canvas.drawImage(image, 0, 0);
      return [...canvas.getImageData(0, 0, 3, 2).data].filter((_, n) => n % 4 == 0);
    })})");
  EXPECT_EQ(seen["scripts"], 0);
  EXPECT_EQ(seen["name"], "_<script>");
  EXPECT_EQ(seen["bars"], 3);
  EXPECT_EQ(seen["profile"], 2);
  // The red of each pixel, with the last row on top.
  EXPECT_EQ(seen["maps"], json({{232, 232, 30, 232, 232, 232}, {232, 232, 200, 0, 232, 232}}));

  expect(2, "is not an HTML file",
         halogen({"compare", path("b.nc"), path("b.nc"), "--html", path("b.nc")}));
}

TEST_F(Pages, TheGraphShowsEachStageWithItsHaloAndGroup) {
  succeed(halogen({"explain", source_path("kernels/fvtp2d.cpp"), "--html", path("page.html"),
                   "--json", path("stages.json")}));
  const json seen = ask(path("page.html"), R"(all('.graph g').map(node => {
    const box = node.querySelector('rect').getBBox();
    const overlaps = other => other.x < box.x + box.width && box.x < other.x + other.width && other.y == box.y;
    const lines = [...node.querySelectorAll('text')];
    return {lines: lines.map(line => line.textContent), edges: node.querySelectorAll('path').length,
            coloured: node.querySelector('rect').style.fill != '',
            fits: lines.every(line => line.getBBox().width < box.width) &&
                  all('.graph rect').filter(rect => overlaps(rect.getBBox())).length == 1};
  }))");
  std::map<std::string, json> nodes;
  for (const json& node : seen) {
    EXPECT_EQ(node["fits"], true) << node;
    nodes[node["lines"][0]] = node;
  }
  const json stages = read_json("stages.json")["functions"][0]["stages"];
  for (const json& stage : stages) {
    const json& node = nodes.at(stage["name"].get<std::string>() + ':' + stage["line"].dump());
    EXPECT_EQ(node["coloured"], stage["fate"] != "inlined") << node;
    EXPECT_GT(node["edges"], 0) << node;
  }
  EXPECT_EQ(nodes.at("q")["lines"][1], "i 3,3; j 3,3");
}

}  // namespace
}  // namespace halogen::test
