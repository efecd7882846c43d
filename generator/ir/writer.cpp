#include "generator/ir/writer.hpp"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>

#include <algorithm>

#include "generator/ir/build.hpp"

namespace halogen::ir {
namespace {

constexpr int kUnaryPrecedence = 11;
constexpr int kLongestExpression = 24;  // In nodes.

/// Reads better in place than under a name.
bool is_trivial(Expr node) {
  if (node->operands.empty()) return node->op != Op::kLoad;
  return is_integer(node->type) && node->op == Op::kAdd && node->operands[1]->is_constant() &&
         node->operands[0]->operands.empty();
}

std::string invent_name(Expr node) {
  if (node->op == Op::kLoad) {
    const std::string suffix = offset_suffix(node->operands);
    return node->name + (suffix.empty() ? "_here" : suffix);
  }
  return node->type == Type::kBool ? "condition" : "term";
}

/// Parentheses that C++ does not need, but compilers and readers ask for.
bool wants_parentheses(Op outer, Op inner) {
  const bool bitwise = outer == Op::kShiftLeft || outer == Op::kShiftRight ||
                       (outer >= Op::kBitAnd && outer <= Op::kBitOr);
  return (bitwise && inner != outer) || (outer == Op::kOr && inner == Op::kAnd);
}

}  // namespace

std::vector<Writer::Definition> Writer::define(std::span<const Expr> roots,
                                               std::span<const Label> labels, Names& names,
                                               llvm::function_ref<bool(Expr)> needed) {
  const std::vector<Expr> nodes =
      post_order(roots, [&](Expr node) { return names_.contains(node); });
  llvm::DenseMap<Expr, int> uses;
  for (const Expr root : roots) ++uses[root];
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    for (const Expr operand : (*node)->operands) {
      // Subscripts stay whole, so that a reader sees the offsets.
      const bool is_subscript = (*node)->op == Op::kLoad && operand->type != Type::kBool;
      if ((!is_subscript || (operand->variation & kMemory) != 0) && uses.contains(*node))
        ++uses[operand];
    }
  }
  llvm::DenseMap<Expr, std::string> given;
  for (const Label& label : labels) {
    if (!label.name.empty()) given.try_emplace(label.value, label.name);
  }

  std::vector<Definition> definitions;
  llvm::DenseMap<Expr, int> length;
  for (const Expr node : nodes) {
    if (!uses.contains(node)) continue;
    int size = 1;
    if (node->op != Op::kLoad) {
      for (const Expr operand : node->operands) size += std::max(1, length.lookup(operand));
    }
    const bool labelled = given.contains(node);
    // A short constant is clearer than its name, which another use of that number may not share.
    const bool named = is_trivial(node) ? labelled && node->is_constant() && is_real(node->type) &&
                                              constant(node).size() > 8
                                        : labelled || uses.lookup(node) > 1 ||
                                              size > kLongestExpression || (needed && needed(node));
    if (!named) {
      length[node] = size;
      continue;
    }
    definitions.push_back(
        {node, names.claim(labelled ? given.at(node) : invent_name(node)), write(node)});
    names_[node] = definitions.back().name;
  }
  return definitions;
}

std::string Writer::write(std::span<const Expr> values) const {
  std::string text;
  for (const Expr value : values) text += (text.empty() ? "" : ", ") + write(value);
  return text;
}

std::string Writer::digits(Expr value) {
  std::string text = value->type == Type::kFloat
                         ? fmt::format("{}", static_cast<float>(value->real()))
                         : fmt::format("{}", value->real());
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return value->type == Type::kFloat ? text + 'f' : text;
}

std::string Writer::write(Expr value, int context) const {
  if (const auto named = names_.find(value); named != names_.end()) return named->second;
  switch (value->op) {
    case Op::kConstant: return constant(value);
    case Op::kScalar:
    case Op::kCounter: return value->name;
    case Op::kIndex: return index(static_cast<int>(value->bits));
    case Op::kLoad: return load(value);
    default: break;
  }
  if (const auto name = function(value)) return fmt::format("{}({})", *name, arguments(value));
  if (value->op == Op::kNegate || value->op == Op::kNot) {
    return (value->op == Op::kNot ? '!' : '-') + write(value->operands[0], kUnaryPrecedence);
  }
  const std::string text = binary(value);
  return find_binary(value->op)->precedence < context ? '(' + text + ')' : text;
}

std::string Writer::binary(Expr value) const {
  const BinaryOperator& op = *find_binary(value->op);
  const auto operand = [&](Expr side, int context) {
    return write(side, wants_parentheses(op.op, side->op) ? kUnaryPrecedence : context);
  };
  const Expr right = value->operands[1];
  const std::string left = operand(value->operands[0], op.precedence);
  if (op.op == Op::kAdd && is_integer(right->type) && right->is_constant() && right->bits < 0 &&
      negate(right)->bits > 0) {
    return fmt::format("{} - {}", left, constant(negate(right)));
  }
  return fmt::format("{} {} {}", left, op.symbol, operand(right, op.precedence + 1));
}

}  // namespace halogen::ir
