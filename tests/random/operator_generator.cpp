// Random expressions of operators, assigned to fields that they may read, and reduced.
#include <fmt/format.h>

#include "tests/random/expression_generator.hpp"
#include "tests/random/program_generator.hpp"

namespace halogen::test {
namespace {

class OperatorGenerator : ExpressionGenerator {
 public:
  explicit OperatorGenerator(std::uint64_t seed) : ExpressionGenerator(seed, false) {}

  std::string run(std::uint64_t seed) {
    std::string text = fmt::format(
        "#pragma halogen stencil\nvoid operators_{}(Box box, Field<double> a, Field<{}> b, "
        "Field<const double> p, Field<const int> n, Field<const float, J> row, double& total, "
        "int margin, bool flag) {{\nconst Array<double> t(box);\nassign(t, p);\n",
        seed, real());
    for (int count = between(2, 3); count > 0; --count) text += statement();
    return text + "assign(slice(a, box), a + t);\nassign(slice(b, box), b - a);\n}\n";
  }

 private:
  std::string read() override { return pick({"a", "b", "p", "(0.25 * n)", "(p * row)"}); }

  /// It has values around the box too. Each @ is an operand, and each A an axis.
  std::string stencil(int depth) {
    if (depth == 0) return read();
    const std::string form =
        pick({"(@ + @)", "(@ * @)", "(2 - @)", "abs(@)", "shift<A>(@, -2)", "cast<float>(@)",
              "forward_difference<A>(@)", "backward_average<A>(@)", "centred_difference<A>(@)",
              "upwind<A, 3>(@, p)", "laplacian<A>(@, Spacing{2.0, 3.0})",
              "divergence(components(@, @), Spacing{0.5})"});
    std::string text;
    for (const char letter : form) {
      text += letter == '@'   ? stencil(between(0, depth - 1))
              : letter == 'A' ? pick({"I", "J", "K"})
                              : std::string(1, letter);
    }
    return text;
  }

  std::string within_box() {
    std::string values = stencil(3);
    if (chance(40)) values += " + t";
    if (chance(60)) return values;
    const std::string name = pick({"cumulative_sum", "sum", "max"});
    return fmt::format("p - {}<{}>(slice({}, box))", name, pick({"I", "J", "K"}), values);
  }

  std::string statement() {
    const std::string guard = chance(20) ? "if (flag) " : "";
    const std::string values = within_box();
    if (chance(20))
      return fmt::format("{}total += {}(slice({}, box));\n", guard, pick({"sum", "norm_max"}),
                         values);
    const std::string target = pick({"a", "b", "t", "t"});
    return fmt::format("{}assign(slice({}, {}), {});\n", guard, target,
                       pick({"box", "box", "box.grow(-margin, 0, 0)"}), values);
  }
};

}  // namespace

std::string random_operators(std::uint64_t seed, bool /*libm*/) {
  return "#include <halogen/operators.hpp>\n" + OperatorGenerator(seed).run(seed);
}

}  // namespace halogen::test
