#include "generator/emit/text.hpp"

#include <clang/Format/Format.h>
#include <fmt/format.h>

#include <map>

#include "generator/emit/line_breaks.hpp"

namespace halogen {

const std::string& template_text(const std::string& name) {
  static const std::map<std::string, std::string> kTemplates = {
#include "embedded_templates.inc"
  };
  return kTemplates.at(name);
}

std::string render(const std::string& name, const TemplateValues& values) {
  kainjow::mustache::mustache skeleton(template_text(name));
  skeleton.set_custom_escape([](const std::string& value) { return value; });
  std::string text = skeleton.render(values);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::string format_source(const std::string& source) {
  using clang::format::FormatStyle;
  FormatStyle style = clang::format::getGoogleStyle(FormatStyle::LK_Cpp);
  style.ColumnLimit = 0;
  style.DerivePointerAlignment = false;
  style.AllowShortIfStatementsOnASingleLine = FormatStyle::SIS_Never;
  style.AllowShortLoopsOnASingleLine = false;
  style.AllowShortLambdasOnASingleLine = FormatStyle::SLS_None;
  style.LambdaBodyIndentation = FormatStyle::LBI_OuterScope;
  style.KeepEmptyLines.AtStartOfBlock = false;
  const clang::tooling::Range whole(0, static_cast<unsigned>(source.size()));
  return break_long_lines(llvm::cantFail(clang::tooling::applyAllReplacements(
                              source, clang::format::reformat(style, source, whole))),
                          100);
}

}  // namespace halogen
