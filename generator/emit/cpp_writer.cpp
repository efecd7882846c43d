#include "generator/emit/cpp_writer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "generator/analysis/load_masks.hpp"
#include "generator/analysis/subscripts.hpp"
#include "generator/ir/arithmetic.hpp"
#include "generator/ir/build.hpp"
#include "generator/schedule/carries.hpp"
#include "halogen/cuda/tiling.hpp"

namespace halogen {

using ir::Expr;
using ir::Op;
using ir::Type;

namespace {

/// The element without its first subscript. Null unless that is the only one that moves along i.
Expr row_of(Expr element) {
  if (!runs_along_row(element)) return nullptr;
  return ir::load(element->name, element->type,
                  {element->operands.begin() + 1, element->operands.end()});
}

}  // namespace

std::string CppWriter::declaration(const Definition& definition) const {
  return fmt::format("const {} {} = {};",
                     is_vector(definition.value) ? "auto" : info(definition.value->type).cpp,
                     definition.name, definition.text);
}

std::string CppWriter::statement(const ir::Store& store) const {
  if (dialect_ == Dialect::kDevice) {
    const std::string indices = subscripts(store.target);
    const std::string call =
        fmt::format("{}.store({}, {});", store.target->name, write(store.value), indices);
    return store.condition->is_true() ? call
                                      : fmt::format("if ({}) {}", write(store.condition), call);
  }
  const std::string place = access(store.target, "at");
  if (store.condition->is_true()) return fmt::format("{} = {};", place, write(store.value));
  return fmt::format("{}.store_if({}, {});", place, write(store.condition), write(store.value));
}

std::string CppWriter::subscript(Expr operand) const {
  const Subscript parts = analyse_within_nest(operand).value_or(Subscript{{}, operand});
  // The index comes first, because it may be a vector's worth that only ints can be added to.
  Expr text = parts.shift;
  if (parts.axis) {
    const bool plain = dialect_ == Dialect::kDevice &&
                       (!text->is_constant() || std::abs(text->bits) > rt::kFarthestColumn);
    const std::string name = plain ? index(*parts.axis) : Writer::index(*parts.axis);
    text = ir::binary(Op::kAdd, ir::scalar(name, Type::kInt32), text);
  }
  return write(text);
}

std::string CppWriter::subscripts(Expr access) const {
  std::vector<std::string> parts;
  for (const Expr operand : access->operands) parts.push_back(subscript(operand));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string CppWriter::access(Expr element, std::string_view member,
                              std::string_view first_arguments) const {
  const auto row = rows_.empty() ? rows_.end() : rows_.find(row_of(element));
  const bool in_row = row != rows_.end();
  return fmt::format("{}{}{}({}{})", in_row ? row->second : element->name,
                     member.empty() ? "" : ".", member, first_arguments,
                     in_row ? subscript(element->operands[0]) : subscripts(element));
}

std::string CppWriter::declare_row(Expr element, ir::Names& names) {
  const Expr row = row_of(element);
  if (rows_.contains(row)) return {};
  const std::string& name = rows_[row] =
      names.claim(element->name + "_row" + ir::offset_suffix(row->operands));
  return fmt::format("auto {} = {}.row({});", name, element->name, subscripts(row));
}

std::string CppWriter::range(const ir::Bounds& bounds) const {
  const auto write_end = [&](Expr end) {
    return end->type == Type::kInt64 ? fmt::format("rt::saturate({})", write(end)) : write(end);
  };
  return fmt::format("{{{}, {}}}", write_end(bounds.lo), write_end(bounds.hi));
}

std::string CppWriter::constant(Expr value) const {
  if (value->type == Type::kBool) return value->is_true() ? "true" : "false";
  if (is_integer(value->type)) {
    const std::string_view suffix = value->type == Type::kInt64 ? "L" : "";
    // The most negative value has no literal of its own type.
    if (value->bits < 0 && ir::negate(value) == value) {
      return fmt::format("({}{} - 1)", value->bits + 1, suffix);
    }
    return fmt::format("{}{}", value->bits, suffix);
  }
  if (std::isfinite(value->real())) return digits(value);
  return fmt::format("{}{}({})", std::signbit(value->real()) ? "-" : "", info(value->type).cpp,
                     std::isnan(value->real()) ? "NAN" : "HUGE_VAL");
}

std::string CppWriter::load(Expr value) const {
  if (!is_masked_load(value)) return access(value);
  const Expr mask = value->operands.back();
  const Expr element =
      ir::load(value->name, value->type, {value->operands.begin(), value->operands.end() - 1});
  if (dialect_ == Dialect::kDevice)
    return fmt::format("(({}) ? {} : {}())", write(mask), access(element), info(value->type).cpp);
  // The lanes past the end of a row hold no data to decide on.
  const std::string condition =
      is_vector(mask) ? fmt::format("rt::in_row({}, {})", Writer::index(0), write(mask))
                      : write(mask);
  return access(element, "load_if", condition + ", ");
}

std::string CppWriter::arguments(Expr value) const {
  if (is_carried(value)) return write(value->operands) + ", " + carries_.at(value->bits);
  const bool lacks_condition = value->op == Op::kCall &&
                               !ir::find_math_function(value->name)->native &&
                               value->operands[0]->type != Type::kBool;
  return (lacks_condition ? "true, " : "") + write(value->operands);
}

std::string CppWriter::index(int axis) const {
  const std::string name = Writer::index(axis);
  return axis == 0 && dialect_ != Dialect::kScalar ? fmt::format("rt::value_of({})", name) : name;
}

std::optional<std::string> CppWriter::function(Expr value) const {
  const bool pinned = dialect_ == Dialect::kDevice && is_real(value->type);
  switch (value->op) {
    case Op::kCall:
      if (is_carried(value)) return "rt::carried";
      if (pinned && value->name == "sqrt") return "rt::root";
      return (vector_math_ && !ir::find_math_function(value->name)->native ? "rt::fast::"
                                                                           : "rt::") +
             value->name;
    case Op::kConvert:
      if (value->is_invariant() && value->type == Type::kInt64 &&
          value->operands[0]->type == Type::kInt32)
        return "long";
      return fmt::format("rt::convert<{}>", info(value->type).cpp);
    case Op::kSelect: return "rt::select";
    case Op::kMultiplyAdd: return "rt::multiply_add";
    case Op::kWrappingAdd: return "rt::wrapping_add";
    case Op::kWrappingSubtract: return "rt::wrapping_subtract";
    case Op::kWrappingMultiply: return "rt::wrapping_multiply";
    case Op::kAnd:
    case Op::kOr:
      if (!is_vector(value)) break;
      return value->op == Op::kAnd ? "rt::both" : "rt::either";
    case Op::kMultiply:
      if (!pinned) break;
      return "rt::product";
    case Op::kDivide:
    case Op::kRemainder:
      if (pinned) return "rt::ratio";
      if (is_real(value->type) ||
          (value->operands[1]->is_constant() && value->operands[1]->bits > 0))
        break;
      return value->op == Op::kDivide ? "rt::quotient" : "rt::modulo";
    default: break;
  }
  return std::nullopt;
}

}  // namespace halogen
