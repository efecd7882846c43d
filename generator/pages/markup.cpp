#include "generator/pages/markup.hpp"

#include <llvm/Support/JSON.h>

#include <regex>

#include "generator/emit/text.hpp"
#include "support/table.hpp"

namespace halogen::pages {
namespace {

/// XML has no way to write a control character, bytes that are not UTF-8, or U+FFFE and U+FFFF.
std::string legal(const std::string& text) {
  const std::string unicode =
      printable(llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text));
  static const std::regex kNoCharacter("\xEF\xBF[\xBE\xBF]");
  return unicode.find('\xEF') == std::string::npos
             ? unicode
             : std::regex_replace(unicode, kNoCharacter, "\uFFFD");
}

TemplateData data_of(const Json& value) {
  if (value.is_string()) return legal(value);
  if (value.is_number()) return fmt::format("{:.10g}", value.get<double>());
  if (!value.is_structured()) return value == true;
  TemplateData data(value.is_array() ? TemplateData::type::list : TemplateData::type::object);
  for (const auto& [key, part] : value.items())
    value.is_array() ? data.push_back(data_of(part)) : data.set(key, data_of(part));
  return data;
}

}  // namespace

std::string render_markup(const std::string& name, const Json& values) {
  TemplateData data = data_of(values);
  data.set("style", kainjow::mustache::partial([] { return template_text("style"); }));
  return kainjow::mustache::mustache(template_text(name)).render(data);
}

}  // namespace halogen::pages
