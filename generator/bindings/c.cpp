#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "generator/bindings/bindings.hpp"
#include "generator/emit/entry.hpp"

namespace halogen::bindings {
namespace {

using enum Port::Kind;

/// A field or a raw array brings a second parameter. `name_of` gets a port's number and a suffix.
std::string declaration(const Bound& function, const auto& name_of) {
  const Signature& signature = *function.signature;
  std::vector<std::string> parameters;
  for (int n = 0; const Port& port : signature.ports) {
    const std::string type = port.kind == kBox     ? "halogen_box"
                             : port.kind == kRange ? "halogen_range"
                             : port.kind == kValue ? std::string(info(port.type).cpp)
                                                   : element_of(port) + '*';
    parameters.push_back(type + ' ' + name_of(n, ""));
    if (port.kind == kField) parameters.push_back("const halogen_layout* " + name_of(n, "_layout"));
    if (port.kind == kPointer)
      parameters.push_back("const halogen_extent* " + name_of(n, "_extent"));
    ++n;
  }
  if (signature.result)
    parameters.push_back(fmt::format("{}* {}", info(*signature.result).cpp, name_of(-1, "")));
  return fmt::format("const char* {}({})", function.symbol(),
                     parameters.empty() ? "void" : comma_separated(parameters));
}

/// The user's macros and names are in force, so all names are ours.
std::string argument(int number, const char* suffix = "") {
  return number < 0 ? "halogen_result" : fmt::format("halogen_{}{}", number, suffix);
}

std::string value_of(const Port& port, int number, const std::string& target) {
  const auto box = [](const std::string& from) {
    return fmt::format("{{{{{0}.i.lo, {0}.i.hi}}, {{{0}.j.lo, {0}.j.hi}}, {{{0}.k.lo, {0}.k.hi}}}}",
                       from);
  };
  const std::string given = argument(number);
  switch (port.kind) {
    case kBox: return box(given);
    case kRange: return fmt::format("{{{0}.lo, {0}.hi}}", given);
    case kField:
      return fmt::format(
          "{{{0}, {1}, {{{0}_layout->strides[0], {0}_layout->strides[1], "
          "{0}_layout->strides[2]}}}}",
          given, box(given + "_layout->box"));
    default: return fmt::format("(__typeof__({})){}", target, given);
  }
}

TemplateValues definition(const Bound& function, bool in_c) {
  const Signature& signature = *function.signature;
  Lines setup;
  std::vector<std::string> arguments;
  for (const auto& [type, by_address, is_moved] : signature.parameters) {
    const std::string name = fmt::format("halogen_parameter_{}", arguments.size());
    setup.add("__attribute__((unused)) __typeof__({}) {}{};", type, name, in_c ? " = {0}" : "{}");
    arguments.push_back(by_address ? '&' + name
                        : is_moved ? fmt::format("static_cast<decltype({0})&&>({0})", name)
                                   : name);
  }
  std::vector<std::string> arrays;
  for (int n = 0; const Port& port : signature.ports) {
    const std::string target = fmt::format("halogen_parameter_{}{}", port.parameter, port.member);
    if (port.kind == kPointer)
      arrays.push_back(fmt::format("{{{}, {}}}", argument(n), argument(n, "_extent")));
    if (port.kind == kReference) {
      arguments[port.parameter] = '*' + argument(n);
    } else {
      setup.add("{} = {};", target, value_of(port, n, target));
    }
    ++n;
  }
  const std::string count = std::to_string(arrays.size());
  arrays.emplace_back(in_c ? "{0, 0}" : "{}");
  return {{"declaration", declaration(function, argument)},
          {"is_shared", signature.is_in_header},
          {"setup", setup.text()},
          {"arrays", comma_separated(arrays)},
          {"count", count},
          {"call", fmt::format("{}{}({})",
                               signature.result ? fmt::format("*halogen_result = ({})",
                                                              info(*signature.result).cpp)
                                                : "",
                               signature.callee, comma_separated(arguments))}};
}

}  // namespace

int Bound::domain() const {
  const auto box = std::ranges::find(signature->ports, kBox, &Port::kind);
  return box != signature->ports.end() ? static_cast<int>(box - signature->ports.begin()) : -1;
}

std::string ascii_name(const std::string& text) {
  constexpr std::size_t kLongest = 50;  // Fortran allows 63, and suffixes need some.
  const std::string name = ir::ascii(ir::identifier(text));
  return (name.empty() || !llvm::isAlpha(name[0]) ? 'x' + name : name).substr(0, kLongest);
}

std::string element_of(const Port& port) {
  return fmt::format("{}{}", port.is_writable ? "" : "const ", info(port.type).cpp);
}

std::string axes_of(const Port& port) {
  std::string letters;
  for (const int axis : port.axes) letters += ir::kAxisNames[axis];
  return letters;
}

std::vector<Bound> bind(std::span<const Signature> signatures) {
  // The runtime has these behind "halogen_".
  std::set<std::string> taken = {"box",   "range", "layout", "extent", "dense", "call",
                                 "place", "run",   "result", "state",  "arrays"};
  std::vector<Bound> functions;
  for (const Signature& signature : signatures) {
    if (signature.obstacle.empty())
      functions.push_back({&signature, claim_in_any_case(ascii_name(signature.name), taken)});
  }
  return functions;
}

std::string claim_in_any_case(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (int number = 2; !taken.insert(llvm::StringRef(name).lower()).second; ++number)
    name = fmt::format("{}_{}", wanted, number);
  return name;
}

std::string c_header(std::span<const Bound> functions) {
  TemplateData list(TemplateData::type::list);
  for (const Bound& function : functions) {
    ir::Names names;
    names.reserve("restrict");
    const auto name_of = [&](int number, const char* suffix) {
      return names.claim(number < 0 ? "result"
                                    : ascii_name(function.signature->ports[number].name) + suffix);
    };
    list.push_back(TemplateValues{{"name", quote(function.signature->name)},
                                  {"declaration", declaration(function, name_of)}});
  }
  return format_source(render("binding_header", {{"functions", list}}) + '\n');
}

std::string c_definitions(std::span<const Bound> functions, bool in_c) {
  TemplateData list(TemplateData::type::list);
  for (const Bound& function : functions) list.push_back(definition(function, in_c));
  return format_source(render("binding_definitions", {{"functions", list}, {"in_c", in_c}}) + '\n');
}

}  // namespace halogen::bindings
