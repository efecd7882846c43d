#include "validate/exchange.hpp"

#include <unistd.h>

#include <fstream>

#include "support/error.hpp"

namespace halogen::validate {

namespace fs = std::filesystem;

void write_whole(const fs::path& path, std::string_view bytes) {
  const fs::path draft = fmt::format("{}.{}.tmp", path.string(), getpid());
  std::ofstream file(draft, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) {
    fs::remove(draft);
    throw Error("cannot write '{}'", path.string());
  }
  fs::rename(draft, path);
}

void write_message(const fs::path& path, const nlohmann::json& message) {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  write_whole(path, bytes);
}

nlohmann::json read_message(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  nlohmann::json message =
      nlohmann::json::from_cbor(file, /*strict=*/true, /*allow_exceptions=*/false);
  return message.is_discarded() ? nullptr : std::move(message);
}

}  // namespace halogen::validate
