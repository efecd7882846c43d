#include "generator/pages/stage_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace halogen::pages {
namespace {

constexpr double kLineHeight = 15;
constexpr double kCharacterWidth = 7.3;
constexpr double kLayerPitch = 104;
constexpr double kGap = 16;

struct Node {
  std::string kind;
  std::vector<std::string> lines;
  std::string tip;
  Json group;
  std::set<std::size_t> sources;  ///< All are earlier nodes.
  int layer = 0;
  double x = 0;  ///< Of the middle.

  double width() const {
    return 14 + kCharacterWidth *
                    static_cast<double>(std::ranges::max(lines, {}, &std::string::size).size());
  }
  double height() const { return 10 + kLineHeight * static_cast<double>(lines.size()); }
  double top() const { return kGap + layer * kLayerPitch; }
};

std::string shortened(const std::string& text) {
  constexpr std::size_t kLongest = 26;
  if (text.size() <= kLongest) return text;
  std::size_t end = kLongest - 3;
  while ((text[end] & 0xC0) == 0x80) --end;  // Inside a character.
  return text.substr(0, end) + "...";
}

std::string halo_text(const Json& halo) {
  std::vector<std::string> parts;
  for (const auto& [axis, reach] : halo.items()) {
    if (reach.is_string()) {
      parts.push_back(fmt::format("{} {}", axis, reach.get<std::string>()));
    } else if (reach[0] != 0 || reach[1] != 0) {
      parts.push_back(fmt::format("{} {},{}", axis, reach[0].dump(), reach[1].dump()));
    }
  }
  return parts.empty() ? "no halo" : fmt::format("{}", fmt::join(parts, "; "));
}

Node node_with(std::string kind, std::vector<std::string> lines, const std::string& more = "",
               Json group = nullptr) {
  std::string tip =
      fmt::format("{}{}{}", fmt::join(lines, "; "), more.empty() ? "" : ", because ", more);
  std::ranges::transform(lines, lines.begin(), shortened);
  return {std::move(kind), std::move(lines), std::move(tip), std::move(group)};
}

std::vector<Node> nodes_of(const Json& function) {
  std::map<std::string, const Json*> fields;
  for (const Json& field : function["fields"]) fields[field["name"]] = &field;
  std::vector<Node> nodes;
  std::map<std::string, std::size_t> latest;
  std::map<std::string, std::set<std::size_t>> writers;
  for (const Json& stage : function["stages"]) {
    Node node =
        node_with(stage["fate"] == "inlined" || stage["fate"] == "removed" ? "inlined" : "stage",
                  {fmt::format("{}:{}", stage["name"].get<std::string>(), stage["line"].dump()),
                   halo_text(stage["halo"]), stage["fate"]},
                  stage["reason"], stage["group"]);
    for (const Json& name : stage["reads"]) {
      if (fields.contains(name) && latest.try_emplace(name, nodes.size()).second)
        nodes.push_back(node_with("field", {name, halo_text((*fields[name])["halo"])}));
      if (latest.contains(name)) node.sources.insert(latest[name]);
    }
    for (const Json& name : stage["results"]) writers[name].insert(latest[name] = nodes.size());
    nodes.push_back(std::move(node));
  }
  for (const Json& field : function["fields"]) {
    if (!field["role"].get<std::string>().ends_with("output")) continue;
    nodes.push_back(node_with("field", {field["name"], "output"}));
    nodes.back().sources = writers[field["name"]];
  }
  return nodes;
}

/// Each node stands below its sources, and near the middle of its neighbours.
void lay_out(std::vector<Node>& nodes) {
  std::vector<std::vector<const Node*>> neighbours(nodes.size());
  for (Node& node : nodes) {
    for (const std::size_t source : node.sources) {
      node.layer = std::max(node.layer, nodes[source].layer + 1);
      neighbours[source].push_back(&node);
      neighbours[&node - nodes.data()].push_back(&nodes[source]);
    }
  }
  std::map<int, std::vector<Node*>> layers;
  for (Node& node : nodes) {
    const std::vector<const Node*>& readers = neighbours[&node - nodes.data()];
    if (node.sources.empty() && !readers.empty())
      node.layer = std::ranges::min(readers, {}, &Node::layer)->layer - 1;
    layers[node.layer].push_back(&node);
  }
  constexpr int kRounds = 12;
  for (int round = 0; round < kRounds; ++round) {
    for (auto& [layer, row] : layers) {
      double wanted = 0;
      for (Node* node : row) {
        double sum = node->x;
        for (const Node* other : neighbours[node - nodes.data()]) sum += other->x;
        wanted += node->x = sum / static_cast<double>(neighbours[node - nodes.data()].size() + 1);
      }
      std::ranges::stable_sort(row, {}, &Node::x);
      double right = -HUGE_VAL;
      for (Node* node : row) {
        wanted -= node->x = std::max(node->x, right + node->width() / 2);
        right = node->x + node->width() / 2 + kGap;
      }
      for (Node* node : row) node->x += wanted / static_cast<double>(row.size());
    }
  }
  double left = HUGE_VAL;
  for (const Node& node : nodes) left = std::min(left, node.x - node.width() / 2);
  for (Node& node : nodes) node.x += kGap - left;
}

/// Successive groups lie far apart on the colour wheel.
int hue_of(int group) { return (75 + 137 * group) % 360; }

Json make_graph_view(const Json& function) {
  std::vector<Node> nodes = nodes_of(function);
  lay_out(nodes);
  Json view = {{"name", function["name"]},
               {"fp", function["fp"]},
               {"nodes", Json::array()},
               {"groups", Json::array()},
               {"stages", Json::array()}};
  double width = 0;
  double height = 0;
  // Last first, so that edges pass behind the nodes above their ends.
  std::vector<const Node*> order;
  for (const Node& node : nodes) order.push_back(&node);
  std::ranges::stable_sort(order, std::greater(), &Node::layer);
  for (const Node* node : order) {
    Json& shape = view["nodes"].emplace_back(
        Json{{"kind", node->kind},
             {"tip", node->tip},
             {"hue", node->group.is_null() ? Json() : Json(hue_of(node->group))},
             {"x", node->x},
             {"left", node->x - node->width() / 2},
             {"top", node->top()},
             {"width", node->width()},
             {"height", node->height()},
             {"edges", Json::array()}});
    for (double y = node->top() + 1; const std::string& line : node->lines)
      shape["lines"].push_back({{"y", y += kLineHeight}, {"text", line}});
    for (const std::size_t number : node->sources) {
      const Node& source = nodes[number];
      const double start = source.top() + source.height();
      const double end_x =
          node->x + std::clamp((source.x - node->x) / 8, -node->width() / 3, node->width() / 3);
      shape["edges"].push_back(
          fmt::format("M{0:.0f},{1:.0f} C{0:.0f},{2:.0f} {3:.0f},{2:.0f} {3:.0f},{4:.0f}", source.x,
                      start, (start + node->top()) / 2, end_x, node->top()));
    }
    width = std::max(width, node->x + node->width() / 2 + kGap);
    height = std::max(height, node->top() + node->height() + kGap);
  }
  view.update({{"width", width}, {"height", height}});
  for (int number = 1; number <= std::ssize(function["groups"]); ++number)
    view["groups"].push_back({{"number", number}, {"hue", hue_of(number)}});
  for (Json stage : function["stages"]) {
    stage["halo"] = halo_text(stage["halo"]);
    view["stages"].push_back(std::move(stage));
  }
  return view;
}

}  // namespace

std::string stage_graph(const Json& explanation) {
  Json page = {{"target", explanation["target"]}, {"not_lifted", explanation["not_lifted"]}};
  for (const Json& function : explanation["functions"])
    page["functions"].push_back(make_graph_view(function));
  return render_markup("stage_graph", page);
}

}  // namespace halogen::pages
