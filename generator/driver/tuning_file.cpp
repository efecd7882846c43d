#include "generator/driver/tuning_file.hpp"

#include <algorithm>
#include <ranges>

#include "generator/driver/json_file.hpp"
#include "support/error.hpp"

namespace halogen {
namespace {

using Json = nlohmann::ordered_json;

constexpr JsonFormat kTuningFormat{"halogen-tuning", 1, "a tuning file"};

auto members_of(const Json& object, const std::string& what) {
  if (!object.is_object()) throw Error("{} must be an object", what);
  return object.items();
}

Choices read_choices(const Json& object, const std::string& function) {
  Choices choices;
  for (const auto& [name, value] : members_of(object, '\'' + function + '\'')) {
    if (name == "inline") {
      for (const auto& [stage, inlined] : members_of(value, "'inline'")) {
        if (!inlined.is_boolean()) throw Error("'inline' of '{}' must be true or false", stage);
        choices.inlined[stage] = inlined;
      }
      continue;
    }
    const Setting* setting = std::ranges::find(kSettings, name, &Setting::name);
    if (setting == std::end(kSettings))
      throw Error("'{}' has the unknown choice '{}'; the choices are inline, {}", function, name,
                  fmt::join(std::views::transform(kSettings, &Setting::name), ", "));
    if (!value.is_number_integer() || value < setting->least || value > setting->most)
      throw Error("'{}' of '{}' must be a whole number from {} to {}", name, function,
                  setting->least, setting->most);
    choices.*setting->value = value.get<int>();
  }
  return choices;
}

}  // namespace

Tuning read_tuning(const fs::path& file) {
  const Json document = read_json(file, kTuningFormat);
  const Json targets = document.value("targets", Json());
  Tuning tuning;
  try {
    for (const auto& [target, functions] : members_of(targets, "'targets'")) {
      if (target != "openmp" && target != "cuda")
        throw Error("'{}' is no target; they are openmp and cuda", target);
      for (const auto& [function, choices] : members_of(functions, '\'' + target + '\''))
        tuning[target][function] = read_choices(choices, function);
    }
  } catch (const Error& error) {
    throw Error("{}: {}", file.string(), error.what());
  }
  return tuning;
}

Json to_json(const Choices& choices) {
  Json object = Json::object();
  if (!choices.inlined.empty()) object["inline"] = choices.inlined;
  for (const Setting& setting : kSettings) {
    if (choices.*setting.value) object[std::string(setting.name)] = *(choices.*setting.value);
  }
  return object;
}

std::string format_tuning(const Tuning& tuning) {
  Json document = {{"format", kTuningFormat.name},
                   {"version", kTuningFormat.version},
                   {"targets", Json::object()}};
  for (const auto& [target, functions] : tuning) {
    for (const auto& [function, choices] : functions)
      document["targets"][target][function] = to_json(choices);
  }
  return json_text(document);
}

}  // namespace halogen
