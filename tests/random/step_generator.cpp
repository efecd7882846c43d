// Random time steps: kernels that call each other's results, with boundary conditions between them.
#include <fmt/format.h>

#include "tests/random/expression_generator.hpp"
#include "tests/random/program_generator.hpp"

namespace halogen::test {
namespace {

class StepGenerator : ExpressionGenerator {
 public:
  explicit StepGenerator(std::uint64_t seed) : ExpressionGenerator(seed, false) {}

  std::string run(const std::string& name) {
    std::string text = fmt::format(
        "#pragma halogen stencil\nSTEP({}) {{\nconst Box box = domain.box();\n"
        "Array<double> t(box.grow(3)), u(box.grow(3));\n"
        "for_each(box.grow(3), [&](int i, int j, int k) {{ t(i, j, k) = u(i, j, k) = in(i, j, k) + "
        "j; }});\n",
        name);
    text += kernels(between(0, 2));
    text += pick({"for (int step = 0; step < steps; ++step)", "if (steps > 1)", "if (steps > 9)"});
    text += " {\n" + kernels(between(2, 3)) + "}\n";
    return text + kernels(between(1, 2)) + "}\n";
  }

 private:
  std::string read() override {
    std::string field = target_;
    while (field == target_) field = pick({"a", "b", "t", "u", "in"});
    const auto offset = [&] { return chance(40) ? 0 : between(-reach_, reach_); };
    const int i = offset();
    const int j = offset();
    return fmt::format("{}(i + {}, j + {}, k + {})", field, i, j, offset());
  }

  std::string mixture(int reach) {
    reach_ = reach;
    std::string text =
        chance(30) ? fmt::format("weight(j + {})", between(-reach, reach)) : "0.01 * (i - 2 * j)";
    for (int n = between(1, 3); n > 0; --n) text += " + 0.3 * " + read();
    return text;
  }

  std::string ends() {
    const auto one = [&] {
      return pick({"mirror()", "mirror().negated()", "mirror().on_points()", "fixed(1.5)",
                   "zero_gradient()", "Boundary()", "periodic().negated()"});
    };
    const std::string low = one();
    return chance(45) ? "periodic()" : "{" + low + ", " + one() + "}";
  }

  std::string boundary(const std::string& field) {
    std::string text = fmt::format("fill_halo<{}>({}, box", between(1, 3), field);
    for (int axis = 0; axis < 3; ++axis) text += ", " + ends();
    return text + ");\n";
  }

  std::string kernel() {
    target_ = pick({"a", "b", "t", "u"});
    const int growth = between(0, 1);
    switch (between(0, 5)) {
      case 0: {
        const std::string name = fresh("s");
        return fmt::format(
            "const auto {0} = stage([&](int i, int j, int k) {{ return {1}; }});\n"
            "for_each(box.grow({2}), [&](int i, int j, int k) {{ {3}(i, j, k) = {0}(i - 1, j, k) - "
            "{0}(i, j + 1, k + 1); }});\n",
            name, mixture(1), growth, target_);
      }
      case 1:
        return fmt::format(
            "for (int j : box.j) for (int i : box.i) for (int k : box.k) {0}(i, j, k) = 0.5 * "
            "{0}(i, j, k - 1) + {1};\n",
            target_, mixture(2));
      case 2:
        return fmt::format(
            "for (int k : box.k) for (int i : box.i) {0}(i, box.j.hi, k) = 2 * {0}(i, box.j.hi - "
            "1, "
            "k) - {0}(i, box.j.hi - 2, k);\n",
            target_);
      default: {
        const std::string assignment = pick({"=", "=", "-="});
        return fmt::format(
            "for_each(box.grow({}), [&](int i, int j, int k) {{ {}(i, j, k) {} {}; }});\n", growth,
            target_, assignment, mixture(3 - growth));
      }
    }
  }

  std::string kernels(int count) {
    std::string text;
    for (int n = 0; n < count; ++n) {
      text += kernel();
      if (chance(60)) text += boundary(target_);
      if (chance(20)) text += boundary(pick({"a", "b", "t", "u"}));
    }
    return text;
  }

  std::string target_;
  int reach_ = 0;
};

}  // namespace

std::string random_step(std::uint64_t seed, const std::string& name) {
  return StepGenerator(seed).run(name);
}

}  // namespace halogen::test
