#include "generator/ir/names.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>

#include "generator/ir/build.hpp"

namespace halogen::ir {
namespace {

// Of C++'s own keywords, these are the ones that are names in C.
constexpr std::string_view kReserved[] = {
    "alignas",   "alignof",  "and",    "bitand",    "bitor",    "bool",     "catch",     "class",
    "compl",     "concept",  "delete", "explicit",  "export",   "false",    "friend",    "mutable",
    "namespace", "new",      "not",    "operator",  "or",       "private",  "protected", "public",
    "requires",  "template", "this",   "throw",     "true",     "try",      "typename",  "using",
    "virtual",   "xor",      "Box",    "at",        "by",       "Strides",  "I",         "J",
    "K",         "Layout",   "Range",  "assume",    "blockDim", "blockIdx", "during",    "errno",
    "field",     "gridDim",  "inf",    "let",       "linux",    "local",    "nan",       "nest",
    "scalar",    "scratch",  "stage",  "threadIdx", "unix",     "when",     "warpSize",  "HUGE_VAL",
    "NAN",
};

}  // namespace

bool Names::is_taken(const std::string& name) const {
  if (taken_.contains(name)) return true;
  return outer_ != nullptr ? outer_->is_taken(name) : std::ranges::count(kReserved, name) != 0;
}

std::string Names::claim(const std::string& wanted) {
  std::string name = wanted;
  while (is_taken(name)) name = fmt::format("{}_{}", wanted, ++last_number_[wanted] + 1);
  taken_.insert(name);
  return name;
}

std::string identifier(std::string_view text) {
  std::string name;
  for (const char c : text) {
    if (llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c)) {
      name += c;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_') && !text.ends_with('_')) name.pop_back();
  return name;
}

std::string ascii(std::string_view name) {
  llvm::SmallVector<llvm::UTF16> characters;
  llvm::convertUTF8ToUTF16String(name, characters);
  std::string text;
  for (const llvm::UTF16 c : characters)
    text += c < 128 ? std::string(1, static_cast<char>(c)) : fmt::format("u{:04x}", c);
  return text;
}

Names global_names(const Program& program) {
  Names names;
  for (const Scalar& scalar : program.scalars) names.reserve(scalar.name);
  for (const Field& field : program.fields) names.reserve(field.name);
  for (const Stage& stage : program.stages) {
    for (const Store& store : stage.stores) names.reserve(store.target->name);
    for (const Loop& loop : stage.host_loops) names.reserve(loop.name);
  }
  return names;
}

std::vector<Loop> claim_axes(const Stage& stage, Names& names) {
  std::vector<Loop> axes = stage.axes;
  for (Loop& axis : axes) axis.name = names.claim(axis.name);
  return axes;
}

std::string offset_suffix(std::span<const Expr> subscripts) {
  std::string suffix;
  for (const Expr subscript : subscripts) {
    const auto [base, offset] = split_offset(subscript);
    if (base == nullptr || base->op != Op::kIndex || base->bits >= 3 || offset == 0) continue;
    suffix +=
        fmt::format("_{}{}{}", kAxisNames[base->bits], offset < 0 ? 'm' : 'p', std::abs(offset));
  }
  return suffix;
}

}  // namespace halogen::ir
