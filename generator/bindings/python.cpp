#include <algorithm>

#include "generator/bindings/bindings.hpp"
#include "generator/emit/entry.hpp"
#include "support/error.hpp"

namespace halogen::bindings {
namespace {

using enum Port::Kind;

std::string python_name(const std::string& text, std::set<std::string>& taken) {
  static const std::set<std::string> kKeywords = {
      "False", "None",   "True",   "and",   "as",   "assert", "async",
      "await", "class",  "def",    "del",   "elif", "except", "finally",
      "from",  "global", "import", "in",    "is",   "lambda", "nonlocal",
      "not",   "or",     "pass",   "raise", "try",  "with",   "yield"};
  std::string name = ir::identifier(text);
  while (kKeywords.contains(name) || !taken.insert(name).second) name += '_';
  return name;
}

std::string describe(const Port& port) {
  std::string type =
      port.type == Type::kBool
          ? "bool"
          : fmt::format("{}{}", is_real(port.type) ? "float" : "int", 8 * info(port.type).bytes);
  const char* use = port.is_writable ? ", writable" : "";
  switch (port.kind) {
    case kBox: return "a count, range or (lo, hi) for each of i, j and k";
    case kRange: return "a count, range or (lo, hi)";
    case kField:
      return fmt::format("array of {} [{}]{}", type, fmt::join(axes_of(port), ", "), use);
    case kPointer: return fmt::format("contiguous array of {}{}", type, use);
    case kReference: return fmt::format("array of one {}{}", type, use);
    default: return type;
  }
}

TemplateValues function_of(const Bound& function, const std::string& name) {
  const Signature& signature = *function.signature;
  std::set<std::string> taken = {"lower"};
  std::vector<std::string> names;
  std::vector<std::string> arguments;
  std::string help;
  Lines values;
  Lines arrays;
  for (int n = 0; const Port& port : signature.ports) {
    help +=
        fmt::format("{}: {}\n", names.emplace_back(python_name(port.name, taken)), describe(port));
    const bool is_array = port.kind == kField || port.kind == kPointer || port.kind == kReference;
    arguments.push_back(fmt::format("a{}{}", n, is_array ? ".data" : ""));
    if (port.kind == kField) {
      arrays.add("const py::FieldArgument<{0}> a{1}(all, {1}, kTakesDevice, \"{2}\", {3});",
                 element_of(port), n, axes_of(port),
                 function.domain() < 0 ? "nullptr" : fmt::format("&a{}", function.domain()));
      arguments.push_back(fmt::format("&a{}.layout", n));
    } else if (is_array) {
      arrays.add("const py::RawArgument<{0}> a{1}(all, {1}, kTakesDevice, {2});", element_of(port),
                 n, port.kind == kReference);
      if (port.kind == kPointer) arguments.push_back(fmt::format("&a{}.extent", n));
    } else {
      values.add("const auto a{0} = all.{1}({0});", n,
                 port.kind == kBox     ? "box"
                 : port.kind == kRange ? "range"
                                       : fmt::format("number<{}>", info(port.type).cpp));
    }
    ++n;
  }
  std::string result = "Py_NewRef(Py_None)";
  if (signature.result) {
    values.add("{} result{{}};", info(*signature.result).cpp);
    arguments.emplace_back("&result");
    result = is_real(*signature.result)        ? "PyFloat_FromDouble(result)"
             : signature.result == Type::kBool ? "PyBool_FromLong(result)"
                                               : "PyLong_FromLong(result)";
  }
  arguments.insert(arguments.begin(), function.symbol());
  help = fmt::format(
      "{}({}{}*, lower=None)\n--\n\n{}lower: the first (i, j, k) of arrays with a halo, or a dict "
      "with that for each",
      name, comma_separated(names), names.empty() ? "" : ", ", help);
  names.emplace_back("lower");
  std::ranges::transform(names, names.begin(), [](const std::string& text) { return quote(text); });
  return {{"id", function.name},
          {"name", quote(name)},
          {"names", comma_separated(names)},
          {"values", values.text()},
          {"arrays", arrays.text()},
          {"arguments", comma_separated(arguments)},
          {"result", result},
          {"help", quote(help)}};
}

}  // namespace

std::string python_module(std::span<const Bound> functions, const std::string& stem,
                          bool takes_device) {
  TemplateData list(TemplateData::type::list);
  std::set<std::string> taken;
  for (const Bound& function : functions)
    list.push_back(function_of(function, python_name(function.signature->name, taken)));
  if (stem.find_first_of("\"\n") != std::string::npos)
    throw Error("an #include cannot name the header of '{}': it has a quote or a line break", stem);
  return format_source(
      render("binding_python", {{"functions", list},
                                {"stem", stem},
                                {"module", ascii_name(stem)},
                                {"takes_device", takes_device ? "true" : "false"}}) +
      '\n');
}

}  // namespace halogen::bindings
