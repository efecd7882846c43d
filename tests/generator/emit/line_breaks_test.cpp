#include "generator/emit/line_breaks.hpp"

#include <gtest/gtest.h>

namespace halogen {
namespace {

TEST(LineBreaks, KeepsLinesThatFit) {
  const std::string source = "int f(int a, int b) {\n  return a + b;\n}\n";
  EXPECT_EQ(break_long_lines(source, 30), source);
}

TEST(LineBreaks, BreaksAfterTheLoosestOperatorAndAlignsWithTheBracket) {
  EXPECT_EQ(break_long_lines("  x = f(first * second + third * fourth, last);\n", 36),
            "  x = f(first * second +\n        third * fourth, last);\n");
}

TEST(LineBreaks, IndentsArgumentsThatStartFarToTheRight) {
  EXPECT_EQ(break_long_lines("result = long_function<T, U>(first, second);\n", 36),
            "result = long_function<T, U>(\n    first, second);\n");
}

TEST(LineBreaks, KeepsLiteralsCommentsAndDirectives) {
  for (const char* source : {"\"one, two + three, four + five, six + seven\"\n",
                             "R\"x(one, \"\ntwo + three, four + five, six + seven)x\"\n",
                             "// one, two + three, four + five, six + seven\n",
                             "#define SUM one, two + three, four + five, six + seven\n"})
    EXPECT_EQ(break_long_lines(source, 30), source);
}

}  // namespace
}  // namespace halogen
