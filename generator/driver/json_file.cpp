#include "generator/driver/json_file.hpp"

#include "support/error.hpp"

namespace halogen {

using Json = nlohmann::ordered_json;

Json read_json(const fs::path& file, const JsonFormat& format) {
  Json document;
  try {
    document = Json::parse(read_file(file));
  } catch (const Json::exception& error) {
    throw Error("'{}' is not JSON: {}", file.string(), error.what());
  }
  if (!document.is_object() || document["format"] != format.name ||
      !document["version"].is_number_integer())
    throw Error("'{}' is not {}", file.string(), format.description);
  if (document["version"] < 1 || document["version"] > format.version)
    throw Error("'{}' has version {}, and this release reads versions up to {}", file.string(),
                document["version"].dump(), format.version);
  return document;
}

std::string json_text(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace halogen
