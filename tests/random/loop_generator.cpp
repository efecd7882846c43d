// Programs as models have them: raw pointers, updates in place, sweeps, regions and reductions.
#include <fmt/format.h>

#include <algorithm>

#include "tests/random/expression_generator.hpp"
#include "tests/random/program_generator.hpp"

namespace halogen::test {
namespace {

class LoopGenerator : ExpressionGenerator {
 public:
  using ExpressionGenerator::ExpressionGenerator;

  std::string function(std::uint64_t seed, bool steps_in_time) {
    const std::string other = chance(30) ? "float" : real();
    std::string body;
    for (int steps = between(1, 3); steps > 0; --steps)
      body += steps_in_time ? time_loop() : step();
    // So that every run has something to compare, and `p` may be `a`.
    target_ = "p";
    body += loops("kji") + expand(pick({"p[at(i, j, k)] = a[at(i, j, k)] + R(0.1) * (@);\n",
                                        "p[at(i, j, k)] += @;\n"}),
                                  1);
    return make_loops_signature(seed, real(), other) +
           fmt::format(
               " {{\n"
               "#pragma halogen scratch(work, line)\n"
               "const Box domain{{nx, ny, nz}};\nconst int row = nx + 12;\nconst long level = row "
               "* (ny + "
               "12);\n"
               "const auto at = [=](int i, int j, int k) {{ return i + j * row + k * level; }};\n"
               "const auto land = [&](int i, int j, int k) {{ return mask[at(i, j, k)]; }};\n{} "
               "kept = "
               "scale;\n{}}}\n\n",
               real(), body);
  }

 private:
  std::string offset(const std::string& index, int percent) {
    const int distance = chance(percent) ? between(-2, 2) : 0;
    return distance == 0 ? index : fmt::format("{} + {}", index, distance);
  }

  std::string read() override {
    if (chance(6)) {
      return pick({"a[at(i, j, std::clamp(k + jump[at(i, j, 0)], 0, nz - 1))]",
                   "b[at(land(i, j, k) ? i - 1 : i + 1, j, k)]", "a[at(nx - 1 - i, j, k)]",
                   "(k < nz - 1 ? q[at(i, j, k + 1)] : 0)", "a[at((i + 1) % nx, j, k)]", "kept",
                   "b[at(i, j + shift, 0)]"});
    }
    if (has_work_ && chance(40))
      return fmt::format("work[at({}, {}, {})]", pick({"i", "i - 1", "i + 1"}),
                         pick({"j", "j - 1", "j + 1"}), "k");
    const std::string name = pick({"a", "a", "b", "b", "p", "q", "w", target_});
    // Most nests should keep some parallel axis.
    const int percent = name == target_ ? 6 : 30;
    const std::string i = offset("i", percent);
    const std::string j = offset("j", percent);
    return fmt::format("{}[at({}, {}, {})]", name, i, j, offset("k", percent));
  }

  std::string loop(char axis, bool plain) {
    return fmt::format(
        fmt::runtime(plain || chance(70)
                         ? pick({"for (int {0} = 0; {0} < {1}; ++{0})\n",
                                 "for (int {0} = 0; {0} <= {1} - 1; {0}++)\n",
                                 "for (int {0} = {1} - 1; {0} >= 0; --{0})\n"})
                         : pick({"for (int {0} = 1; {0} < {1} - 1; ++{0})\n",
                                 "for (int {0} = shift; {0} < {1}; ++{0})\n",
                                 "for (int {0} = 0; {0} < {1}; {0} += 2)\n",
                                 "for (int {0} = 0; {0} < std::min({1}, 2); ++{0})\n",
                                 "if (const int {0} = {1} - 1; {0} >= 0)\n"})),
        axis, axis == 'i' ? "nx" : (axis == 'j' ? "ny" : "nz"));
  }

  std::string loops(const std::string& axes, bool plain = true) {
    std::string text;
    for (const char axis : axes) text += loop(axis, plain);
    return text;
  }

  std::string order() { return chance(60) ? "kji" : pick({"jik", "jki", "ijk", "kij"}); }

  /// Computes `x`, and stores it.
  std::string update() {
    target_ = pick({"p", "q", "w"});
    std::string text = "{\n" + computation();
    if (chance(10)) text += expand("for (int m = 0; m < 9 && x > R(0.3); ++m) x *= R(0.6);\n", 0);
    if (chance(5)) text += expand("while (std::abs(x) > 1) x /= 2;\n", 0);
    const std::string element =
        fmt::format("{}[at({}, j, {})]", target_, offset("i", 5), offset("k", 5));
    text += expand(pick({"{0} = x;\n", "{0} = x;\n", "{0} = ({0} + x) / 2;\n", "if ($) {0} = x;\n",
                         "{0} = x; count[at(i, j, k)] += x > 0;\n"}),
                   2);
    for (std::size_t at = text.find("{0}"); at != std::string::npos; at = text.find("{0}"))
      text.replace(at, 3, element);
    return text + "}\n";
  }

  std::string nest(const std::string& axes) {
    std::string text = loops(axes, false) + "{\n";
    for (int updates = chance(70) ? 1 : 2; updates > 0; --updates) text += update();
    return text + "}\n";
  }

  std::string sweep() {
    const std::string axes = chance(50) ? "jik" : order();
    target_ = "q";
    std::string text =
        loops(axes.substr(0, 2), false) + expand("{\nR carried = scale;\nR column[128];\n", 0);
    text += loop(axes[2], true) + "{\n" + computation();
    text += expand(pick({"carried = carried / 2 + x;\n", "if (x > carried) carried = x;\n"}), 0);
    const char along = axes[2];
    const bool stops = chance(25);
    text += stops ? "q[at(i, j, k)] = carried;\nif (carried > 2) break;\n}\n"
                  : fmt::format(
                        "column[{0}] = carried;\n}}\n{1}q[at(i, j, k)] = column[{0}] - carried;\n",
                        along, loop(along, false));
    return text + fmt::format("const int {} = -1;\nw[at(i, j, k)] = carried;\n}}\n", along);
  }

  /// One scratch column serves all, and sometimes passes values on.
  std::string solve() {
    target_ = "q";
    const bool starts_filled = chance(40);
    std::string text =
        starts_filled ? "{\nfor (int k = -2; k < nz + 2; ++k) line[k] = 1;\n" : "{\n";
    text += loops("ji") + "{\n";
    if (!starts_filled || chance(50)) text += "line[-1] = a[at(i, j, 0)];\n";
    text += "for (int k = 0; k < nz; ++k) {\n" + computation();
    text += starts_filled
                ? expand(pick({"if ($) line[k] = x;\n}\n", "line[k] = line[k + 1] / 2 + x;\n}\n",
                               "line[k] = line[k - 2] / 2 + x;\n}\n",
                               "line[k] = line[k - 1] / 2 + x;\n}\n"}),
                         1)
                : "line[k] = line[k - 1] / 2 + x;\n}\n";
    return text + loop('k', false) +
           pick({"q[at(i, j, k)] = line[k];\n}\n}\n",
                 "w[at(i, j, k)] = line[k - 1] - line[k];\n}\n}\n"});
  }

  std::string reduction() {
    std::string text = expand("{\nR sum = scale;\nR least = 5;\nint positive = 0;\n", 0);
    text += loops(order(), false) + "{\n";
    target_ = "w";
    text += computation();
    text += expand(pick({"sum += x;\n", "if ($) sum -= x;\n", "total[1] += x;\n",
                         "w[at(i, j, k)] = x;\nsum += x * x;\n"}),
                   2);
    text += pick({"", "if (x < least) least = x;\n", "least = least < x ? least : x;\n",
                  "least = std::fmin(least, x + 9);\n", "positive += x > 0;\n",
                  "if (x > 1) positive = 1;\n"});
    return text +
           expand("}\ntotal[0] = sum + least + positive;\nkept = std::clamp<R>(sum, -2, 2);\n}\n",
                  0);
  }

  std::string scratch(const std::string& levels) {
    has_work_ = false;
    target_ = "a";
    const std::string fill = levels +
                             "for (int j = -1; j <= ny; ++j)\nfor (int i = -1; i <= nx; ++i)\n" +
                             expand(
                                 "work[at(i, j, k)] = std::clamp<R>(a[at(i + 1, j, k)] - p[at(i, "
                                 "j, k)] * b[at(i, j - 1, k)], -8, 8);\n",
                                 0);
    has_work_ = true;
    std::string text = fill + nest(levels.empty() ? "ji" : order());
    has_work_ = false;
    // One plane may serve every level.
    for (std::size_t at = text.find("work["); levels.empty() && at != std::string::npos;
         at = text.find("work[", at + 1))
      text[text.find(")]", at) - 1] = '0';
    return text;
  }

  /// Fills the ghost cells at both ends of an axis, from the near or the far side.
  std::string boundary(const std::string& field) {
    const int axis = between(0, 2);
    const std::string size = std::string("n") + "xyz"[axis];
    const auto element = [&](const std::string& position) {
      std::vector<std::string> subscripts = {"i", "j", "k"};
      subscripts[axis] = position;
      return fmt::format("{}[at({})]", field, fmt::join(subscripts, ", "));
    };
    const bool periodic = chance(50);
    return fmt::format("{}{{\n{} = {};\n{} = {};\n}}\n",
                       loops(std::string("kji").erase(2 - axis, 1)), element("-1"),
                       element(periodic ? size + " - 1" : "0"), element(size),
                       element(periodic ? "0" : size + " - 1"));
  }

  std::string time_loop() {
    const auto smooth = [&](const std::string& to, const std::string& from) {
      std::string text =
          (chance(60) ? boundary(from) : "") + loops("kji") + to + "[at(i, j, k)] = (step";
      for (int terms = 0; terms < 3; ++terms) {
        const std::string i = offset("i", 50);
        const std::string j = offset("j", 50);
        text += fmt::format(" + {}[at({}, {}, {})]", from, i, j, offset("k", 50));
      }
      return text + ") / 3;\n";
    };
    std::string text = pick({"for (int step = 0; step < 5 + shift; ++step) {\n",
                             "for (int step = 6; step > 0; --step) {\n"});
    text += smooth("q", "p");
    if (chance(25)) text += chance(50) ? nest("kji") : sweep();
    return text + (chance(50) ? "std::swap(p, q);\n" : smooth("p", "q")) + "}\n";
  }

  std::string step() {
    switch (between(0, 12)) {
      case 8: return solve();
      case 0: return sweep();
      case 1: return reduction();
      case 2: return scratch(loop('k', true));
      case 3: {
        const std::string levels = loop('k', false);
        return levels + "{\n" + scratch("") + "}\n";
      }
      case 4: {
        std::string text = loop(order()[0] == 'k' ? 'k' : 'j', false);
        const std::string inner = text.contains("nz") ? "ji" : "ki";
        text += "{\n" + nest(inner);
        return text + nest(inner) + "}\n";
      }
      case 5:
        return pick(
            {loops("kj") +
                 "{ p[at(-1, j, k)] = p[at(nx - 1, j, k)]; p[at(nx, j, k)] = p[at(0, j, k)]; }\n",
             loops("ki") + "for (int m = 1; m <= 2; ++m) q[at(i, -m, k)] = -q[at(i, m - 1, k)];\n",
             "w[at(-1, -1, 0)] = (w[at(0, -1, 0)] + w[at(-1, 0, 0)]) / 2;\n",
             loops("kj") +
                 "for (int i = 0; i < std::min(j, nx); ++i) q[at(i, j, k)] = a[at(i, j, k)];\n"});
      case 6: {
        const std::string body = nest(order());
        return "for (int step = 0; step <= shift; ++step) {\n" + body +
               pick({"std::swap(p, q);\n}\n", "}\n"});
      }
      case 7: return pick({"if (flag) {\n", "if (!flag) {\n"}) + "{\n" + nest("kji") + "}\n}\n";
      default: return nest(order());
    }
  }

  std::string target_;
  bool has_work_ = false;
};

}  // namespace

std::string make_loops_signature(std::uint64_t seed, const std::string& real,
                                 const std::string& other) {
  return fmt::format(
      "#pragma halogen stencil\nvoid loops_{0}({1}* p, {1}* q, {2}* w, const {1}* a, const {2}* b, "
      "{1}* work, {1}* line, const int* jump, const bool* mask, int* count, {1}* total,\n"
      "    int nx, int ny, int nz, {1} scale, int shift, bool flag)",
      seed, real, other);
}

std::string random_loops(std::uint64_t seed, bool libm) {
  return LoopGenerator(seed, libm).function(seed, /*steps_in_time=*/false);
}

std::string random_time_loops(std::uint64_t seed, bool libm) {
  return LoopGenerator(seed, libm).function(seed, /*steps_in_time=*/true);
}

}  // namespace halogen::test
