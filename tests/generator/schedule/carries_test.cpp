#include "generator/schedule/carries.hpp"

#include "tests/support/ir.hpp"

namespace halogen::test {
namespace {

ir::Stage parse_store(const std::string& value) { return parse(make_store_nest(value)).stages[0]; }
ir::Expr value_of(const std::string& text) { return parse_store(text).stores[0].value; }

TEST(Carries, AValueAtTheIndexBeforeComesFromTheVectorBefore) {
  const Carries carries = find_carries(parse_store("b[i + 1] / c[i + 1] - b[i] / c[i]")).value();
  EXPECT_THAT(carries.values, testing::ElementsAre(value_of("b[i] / c[i]")));
  const ir::Expr call = carries.stage.stores[0].value->operands[1];
  EXPECT_TRUE(is_carried(call));
  EXPECT_THAT(call->operands, testing::ElementsAre(value_of("b[i + 1] / c[i + 1]")));
}

TEST(Carries, FormAChain) {
  EXPECT_THAT(
      find_carries(parse_store("sqrt(b[i - 1]) + sqrt(b[i]) * sqrt(b[i + 1])")).value().values,
      testing::ElementsAre(value_of("sqrt(b[i])"), value_of("sqrt(b[i - 1])")));
}

TEST(Carries, NotWhatIsCheapOrFurtherAwayOrDifferent) {
  for (const char* value : {"b[i + 1] - b[i]", "x * b[i + 1] / (x * b[i])",
                            "sqrt(b[i + 2]) - sqrt(b[i])", "b[i + 1] / c[i] - b[i] / c[i]"})
    EXPECT_FALSE(find_carries(parse_store(value))) << value;
}

}  // namespace
}  // namespace halogen::test
