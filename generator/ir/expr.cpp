#include "generator/ir/expr.hpp"

#include <llvm/ADT/Hashing.h>

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace halogen::ir {
namespace {

constexpr BinaryOperator kBinaryOperators[] = {
    {Op::kMultiply, "*", 10},
    {Op::kDivide, "/", 10},
    {Op::kRemainder, "%", 10},
    {Op::kAdd, "+", 9},
    {Op::kSubtract, "-", 9},
    {Op::kShiftLeft, "<<", 8},
    {Op::kShiftRight, ">>", 8},
    {Op::kLess, "<", 7},
    {Op::kLessEqual, "<=", 7},
    {Op::kGreater, ">", 7},
    {Op::kGreaterEqual, ">=", 7},
    {Op::kEqual, "==", 6},
    {Op::kNotEqual, "!=", 6},
    {Op::kBitAnd, "&", 5},
    {Op::kBitXor, "^", 4},
    {Op::kBitOr, "|", 3},
    {Op::kAnd, "&&", 2},
    {Op::kOr, "||", 1},
    {Op::kWrappingAdd, "+%", 9},
    {Op::kWrappingSubtract, "-%", 9},
    {Op::kWrappingMultiply, "*%", 10},
};

struct Hash {
  std::size_t operator()(const Node& node) const {
    return llvm::hash_combine(node.op, node.type, node.name, node.bits,
                              llvm::hash_combine_range(node.operands.begin(), node.operands.end()));
  }
};

struct Equal {
  bool operator()(const Node& a, const Node& b) const {
    return a.op == b.op && a.type == b.type && a.bits == b.bits && a.operands == b.operands &&
           a.name == b.name;
  }
};

template <class Key>
const BinaryOperator* find_by(Key BinaryOperator::* member, Key key) {
  const auto* found = std::ranges::find(kBinaryOperators, key, member);
  return found == std::end(kBinaryOperators) ? nullptr : found;
}

}  // namespace

const BinaryOperator* find_binary(Op op) { return find_by(&BinaryOperator::op, op); }
const BinaryOperator* find_binary(std::string_view symbol) {
  return find_by(&BinaryOperator::symbol, symbol);
}

double Node::real() const { return std::bit_cast<double>(bits); }

Expr intern(Op op, Type type, std::vector<Expr> operands, std::string name, std::int64_t bits) {
  static auto& pool = *new std::unordered_set<Node, Hash, Equal>;
  Node node{op, type, std::move(name), bits, std::move(operands)};
  if (op == Op::kIndex) node.variation = 1U << bits;
  if (op == Op::kCounter) node.variation = kCounters;
  if (op == Op::kLoad) node.variation = kMemory;
  for (const Expr operand : node.operands) node.variation |= operand->variation;
  return &*pool.insert(std::move(node)).first;
}

}  // namespace halogen::ir
