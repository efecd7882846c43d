#include "generator/emit/interface.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace halogen {

using Kind = EntryParameter::Kind;

std::string EntryParameter::argument(const std::string& expression) const {
  switch (kind) {
    case Kind::kValue: return expression;
    case Kind::kAddress: return '&' + expression;
    case Kind::kPointer: return expression;
    case Kind::kData: return expression + ".data()";
    default: return '&' + expression + ".layout()";
  }
}

std::vector<EntryParameter> entry_parameters(const ir::Program& program) {
  const std::set<std::string> written = ir::written_fields(program);
  std::set<ir::Type> written_types;
  std::vector<EntryParameter> parameters;
  std::set<std::string> written_arrays;
  for (const ir::Field& field : program.fields) {
    if (field.placement && written.contains(field.name))
      written_arrays.insert(field.placement->array);
  }
  const auto add_array = [&](const std::string& name, ir::Type type) {
    if (std::ranges::contains(parameters, name, &EntryParameter::input)) return;
    parameters.push_back(
        {Kind::kPointer,
         fmt::format("{}{}*", written_arrays.contains(name) ? "" : "const ", info(type).cpp),
         name});
  };
  for (const ir::Field& field : program.fields) {
    if (field.role == ir::Field::Role::kLocal || field.name == program.alarm ||
        !field.alarms.empty())
      continue;
    const bool is_output = written.contains(field.name);
    if (is_output) written_types.insert(field.type);
    if (field.placement) {
      add_array(field.placement->array, field.type);
      continue;
    }
    parameters.push_back({Kind::kData,
                          fmt::format("{}{}*", is_output ? "" : "const ", info(field.type).cpp),
                          field.name});
    parameters.push_back({Kind::kLayout, "const halogen::Layout*", field.name});
  }
  for (const ir::Scalar& scalar : program.scalars) {
    if (!scalar.array.empty()) {
      add_array(scalar.array, scalar.type);
      continue;
    }
    const std::string type(info(scalar.type).cpp);
    // C++ lets a store change only objects of its own type, and chars, which a bool locates.
    const bool is_char = !scalar.locates.empty() && scalar.type == Type::kBool;
    if (scalar.by_address && (is_char || written_types.contains(scalar.type))) {
      parameters.push_back({Kind::kAddress, "const " + type + '*', scalar.name});
    } else if (scalar.locates.empty()) {
      parameters.push_back({Kind::kValue, type, scalar.name});
    }
  }
  return parameters;
}

}  // namespace halogen
