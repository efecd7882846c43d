#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace halogen {

enum class Type : std::uint8_t { kBool, kInt32, kInt64, kFloat, kDouble };

struct TypeInfo {
  Type type;
  std::string_view name;  ///< In IR text.
  std::string_view cpp;
  int bytes;
};

inline constexpr std::array kTypes = {
    TypeInfo{Type::kBool, "bool", "bool", 1},    TypeInfo{Type::kInt32, "i32", "int", 4},
    TypeInfo{Type::kInt64, "i64", "long", 8},    TypeInfo{Type::kFloat, "f32", "float", 4},
    TypeInfo{Type::kDouble, "f64", "double", 8},
};

constexpr const TypeInfo& info(Type type) { return kTypes[static_cast<std::size_t>(type)]; }
constexpr bool is_real(Type type) { return type == Type::kFloat || type == Type::kDouble; }
constexpr bool is_integer(Type type) { return type == Type::kInt32 || type == Type::kInt64; }

}  // namespace halogen
