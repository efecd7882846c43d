#include "validate/domain.hpp"

#include <algorithm>
#include <array>
#include <regex>

#include "support/error.hpp"

namespace halogen::validate {
namespace {

constexpr std::array<std::string_view, 3> kPackings = {"", ":dense", ":k-fastest"};
constexpr double kMostPoints = 0x1p33;

}  // namespace

Domain parse_domain(const std::string& text) {
  static const std::regex kForm(
      R"((\d{1,9})(?:x(\d{1,9}))?(?:x(\d{1,9}))?(?::padded|(:dense|:k-fastest))?)");
  std::smatch parts;
  if (!std::regex_match(text, parts, kForm)) {
    throw Error(
        "'{}' is not a domain; write 64x64x64, and optionally :padded, :dense or :k-fastest", text);
  }
  Domain domain;
  double points = 1;
  for (int axis = 0; axis < 3; ++axis) {
    domain.box[axis] = parts[axis + 1].matched ? std::stoi(parts[axis + 1]) : 1;
    points *= domain.box[axis].size();
  }
  if (points > kMostPoints)
    throw Error("the domain {} has more than {:.0f} points", text, kMostPoints);
  domain.packing =
      static_cast<Packing>(std::ranges::find(kPackings, parts[4].str()) - kPackings.begin());
  return domain;
}

std::string to_string(const Domain& domain) {
  return fmt::format("{}x{}x{}{}", domain.box.i.size(), domain.box.j.size(), domain.box.k.size(),
                     kPackings[static_cast<std::size_t>(domain.packing)]);
}

}  // namespace halogen::validate
