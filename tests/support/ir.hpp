// Matchers for programs that are written as IR text.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <llvm/Support/xxhash.h>

#include <climits>
#include <ostream>
#include <string>

#include "generator/ir/build.hpp"
#include "generator/ir/evaluator.hpp"
#include "generator/ir/text.hpp"
#include "generator/ir/verify.hpp"

namespace halogen::ir {

inline void PrintTo(const Program& program, std::ostream* out) { *out << '\n' << print(program); }

}  // namespace halogen::ir

namespace halogen::test {

inline std::string make_store_nest(const std::string& value) {
  return "nest r(i in 0 .. n) { a[i] = " + value + " }";
}

constexpr const char* kCube = "(i in 0 .. n, j in 0 .. n, k in 0 .. n)";

inline ir::Program parse_whole(const std::string& text) {
  ir::Program program = ir::parse(text).at(0);
  ir::verify(program);
  return program;
}

/// A program with these stages, the scalars n, x and flag, the fields a to e along i, and the
/// fields u to w along i, j and k.
inline ir::Program parse(const std::string& stages, const std::string& mode = "") {
  std::string text = "stencil test " + mode + " { scalar n: i32 scalar x: f64 scalar flag: bool\n";
  for (const char name : std::string("abcde")) text += std::string("field ") + name + ": f64[i]\n";
  for (const char name : std::string("uvw"))
    text += std::string("field ") + name + ": f64[i, j, k]\n";
  return parse_whole(text + stages + "}");
}

/// The stages, without names for values, so that only their structure counts.
inline std::string stages_of(ir::Program program) {
  program.scalars.clear();
  program.fields.clear();
  program.name.clear();
  for (ir::Stage& stage : program.stages) stage.labels.clear();
  return ir::print(program);
}

MATCHER_P(HasStages, text, std::string("has the stages\n") + text) {
  ir::verify(arg);
  return stages_of(arg) ==
         stages_of(parse(text, arg.floating_point == ir::FloatingPoint::kFast ? "fast" : ""));
}

/// What a run stores in each parameter field, as constants.
using Memory = std::map<std::string, std::map<ir::Point, ir::Expr>>;

/// Each element, and each scalar that is not in `scalars`, starts with a value of its own.
inline Memory interpret(const ir::Program& program,
                        const std::map<std::string, ir::Expr>& scalars) {
  const auto arbitrary = [](const std::string& name, const ir::Point& point, Type type) {
    const std::uint64_t hash =
        llvm::xxh3_64bits(fmt::format("{}[{}]", name, fmt::join(point, ",")));
    return ir::number_of(
        type == Type::kBool
            ? ir::boolean(hash % 2 == 0)
            : ir::convert(ir::real(static_cast<double>(hash % 1'000'003) / 77'777 - 6), type));
  };
  long unlimited = LONG_MAX;
  ir::Evaluator evaluator(program,
                          {[&](ir::Expr node) {
                             return scalars.contains(node->name)
                                        ? ir::number_of(scalars.at(node->name))
                                        : arbitrary(node->name, {}, node->type);
                           },
                           [&](const ir::Field& field, const ir::Point& point) {
                             return arbitrary(field.name, point, field.type);
                           }},
                          unlimited);
  Memory memory;
  for (const ir::Field& field : program.fields) {
    if (field.role != ir::Field::Role::kParameter) continue;
    evaluator.for_each_target(field.name, [&](const ir::Point& point) {
      if (const auto value = evaluator.result(field.name, point))
        memory[field.name][point] = ir::constant(*value);
      return true;
    });
  }
  return memory;
}

MATCHER_P(ComputesSameBitsAs, original, "") {
  bool stored = false;
  for (const int n : {0, 1, 5}) {
    for (const bool flag : {false, true}) {
      const std::map<std::string, ir::Expr> scalars = {{"n", ir::integer(n)},
                                                       {"flag", ir::boolean(flag)}};
      const Memory expected = interpret(original, scalars);
      if (interpret(arg, scalars) != expected) return false;
      stored = stored || !expected.empty();
    }
  }
  return stored;
}

using PassFunction = ir::Program (*)(const ir::Program&);

inline void expect_rewrite(PassFunction pass, const std::string& before, const std::string& after) {
  const ir::Program original = parse(before);
  const ir::Program result = pass(original);
  EXPECT_THAT(result, HasStages(after));
  EXPECT_THAT(result, ComputesSameBitsAs(original));
}

inline void expect_unchanged(PassFunction pass, const std::string& stages) {
  expect_rewrite(pass, stages, stages);
}

}  // namespace halogen::test
