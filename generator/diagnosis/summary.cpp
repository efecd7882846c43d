#include "generator/diagnosis/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace halogen::diagnosis {
namespace {

using Json = nlohmann::ordered_json;
using Lines = std::vector<std::string>;

std::string text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string assignments(const Json& values) {
  Lines parts;
  for (const auto& [name, value] : values.items()) parts.push_back(name + " = " + text(value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string place(const Json& node) { return text(node["file"]) + ':' + text(node["line"]); }

std::string format_index(const Json& node) {
  return node["index"].empty() ? "" : ", at " + assignments(node["index"]);
}

/// What does not behave as the lifted source does.
std::string other_side(const Json& cause, const Json& entry) {
  if (cause.value("departs", "") == "generated") return "the generated code";
  const bool is_source = std::ranges::any_of(entry["outputs"], [](const Json& output) {
    return output["against"] == "source" && output["passed"] == false;
  });
  return is_source ? "the compiled source" : "the reference";
}

std::string verdict(const Json& cause, const std::string& other) {
  if (cause["kind"] == "fault") return "A real fault: rounding cannot explain the difference.";
  if (cause["kind"] == "fma")
    return fmt::format(
        "FMA: {} fuses multiplications and additions, which explains each point examined to the "
        "bit.",
        other);
  if (cause["kind"] == "rounding")
    return "Rounding: another order of operations, or another library, explains each point "
           "examined.";
  return cause.contains("search_complete")
             ? "Unknown: each point depends on too much to follow."
             : "Unknown: no value that the source computes is among those that fail.";
}

void add_store(const char* title, const Json& store, const std::string& other, Lines& lines) {
  lines.push_back(
      fmt::format("{}: {}, {}{}", title, text(store["stage"]), place(store), format_index(store)));
  lines.push_back(fmt::format("  in `{}`", text(store["expression"])));
  lines.push_back(fmt::format("  {} is {} as written, and {} in {}", text(store["result"]),
                              text(store["value"]), text(store["other_value"]), other));
  if (!store["inputs"].empty()) lines.push_back("  inputs: " + assignments(store["inputs"]));
}

void add_passes(const Json& cause, Lines& lines) {
  if (!cause.value("recurs", true))
    lines.emplace_back(
        "It does not recur in a fresh build. Generate the kernel again, and compile it with "
        "`halogen flags`.");
  if (cause.contains("vanishes_without")) {
    const Lines passes = cause["vanishes_without"];
    lines.push_back(passes.empty()
                        ? "It stays without any of the passes."
                        : fmt::format("It vanishes without the pass{} '{}'.",
                                      passes.size() > 1 ? "es" : "", fmt::join(passes, "', '")));
  } else if (cause.contains("first_changed_by")) {
    lines.push_back(fmt::format("The pass '{}' is the first to change the value.",
                                text(cause["first_changed_by"])));
  }
}

}  // namespace

Lines summarise(const Json& cause, const Json& entry) {
  const std::string other = other_side(cause, entry);
  Lines lines = {verdict(cause, other)};
  if (const Json store = cause.value("first_difference", Json()); !store.is_null())
    add_store("First stage that differs", store, other, lines);
  for (std::string start = "The values in " + other + " are";
       const Json& slip : cause.value("slips", Json::array())) {
    lines.push_back(fmt::format("{} as if `{}` at {} {}", std::exchange(start, "  or"),
                                text(slip["expression"]), place(slip), text(slip["change"])));
  }
  if (const Json store = cause.value("last_store", Json()); !store.is_null()) {
    lines.emplace_back(cause["search_complete"] == true
                           ? "No single change to one expression explains it."
                           : "The search for the expression reached its limit.");
    add_store("Last store to the point", store, other, lines);
    constexpr std::size_t kMostShown = 12;
    Lines suspects;
    for (const Json& stage : cause.value("suspects", Json::array()))
      suspects.push_back(fmt::format("{} ({})", text(stage["stage"]), place(stage)));
    lines.push_back(
        suspects.size() > kMostShown
            ? fmt::format("It depends on {} stages, which --json lists.", suspects.size())
            : fmt::format("Stages to look at: {}", fmt::join(suspects, ", ")));
  }
  for (const auto& [key, title] : {std::pair{"flipped_branch", "A flipped branch makes it large"},
                                   {"cancellation", "Cancellation makes it large"}}) {
    if (!cause.contains(key)) continue;
    const Json& node = cause[key];
    lines.push_back(
        fmt::format("{}: {}, {}{}", title, text(node["stage"]), place(node), format_index(node)));
    lines.push_back(fmt::format("  `{}` has the operands {}", text(node["expression"]),
                                fmt::join(node["operands"].get<Lines>(), " and ")));
  }
  add_passes(cause, lines);
  return lines;
}

}  // namespace halogen::diagnosis
