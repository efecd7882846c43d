// Random values and statements at a point (i, j, k) of `domain`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace halogen::test {

class ExpressionGenerator {
 public:
  ExpressionGenerator(std::uint64_t seed, bool libm)
      : random_(seed), libm_(libm), real_(chance(30) ? "float" : "double") {}
  virtual ~ExpressionGenerator() = default;

 protected:
  /// An element of some field.
  virtual std::string read() = 0;
  const std::string& real() const { return real_; }

  // Not std::uniform_int_distribution, whose values differ between libraries.
  int between(int lo, int hi) {
    return lo + static_cast<int>(random_() % static_cast<std::uint64_t>(hi - lo + 1));
  }
  bool chance(int percent) { return between(0, 99) < percent; }
  std::string pick(const std::vector<std::string>& options) {
    return options[random_() % options.size()];
  }
  std::string fresh(const std::string& stem) { return stem + std::to_string(++count_); }

  /// Replaces each placeholder in `form` with a new result of its function.
  static std::string substitute(const std::string& form,
                                const std::map<char, std::function<std::string()>>& placeholders) {
    std::string text;
    for (const char c : form)
      text += placeholders.contains(c) ? placeholders.at(c)() : std::string(1, c);
    return text;
  }

  std::string expand(const std::string& form, int depth) {
    return substitute(form, {{'@', [&] { return value(depth - 1); }},
                             {'$', [&] { return condition(depth - 1); }},
                             {'#', [&] { return integer(); }},
                             {'R', [&] { return real_; }}});
  }

  std::string integer() {
    return pick({"i", "j", "k", "shift", "(i - j) / 3", "(i + k) % 4", "(i & 1)",
                 "(j == 0 ? 0 : i / j)", "long{i} * k", "std::abs(i - 5)"});
  }

  std::string condition(int depth) {
    if (depth <= 0 || chance(30)) {
      return pick({"flag", "land(i, j, k)", "i > domain.i.lo", "j == domain.j.hi - 1", "k != 0",
                   "i + 2 <= domain.i.hi", "(i + j) % 2 == 0"});
    }
    return expand(
        pick({"(@ < @)", "(@ >= @)", "(@ > 0)", "(# < #)", "($ && $)", "($ || $)", "!($)"}), depth);
  }

  // The sign of fmin's zero is unspecified, and adding 0 settles it.
  std::string value(int depth) {
    if (depth <= 0)
      return chance(85) ? read()
                        : expand(pick({"scale", "0.1", "0.1f", "3", "R(#)", "(1 / 2)"}), 0);
    if (chance(70))
      return expand(
          pick({"(@ + @)", "(@ - @)", "(@ * R(0.7) + @)", "(@ * @)", "($ ? @ : @)", "(-(@))"}),
          depth);
    if (libm_ && chance(23))
      return expand(pick({"std::sin(@)", "std::exp(-std::abs(@))", "std::tanh(R(0.3) * @)"}),
                    depth);
    return expand(
        pick({"(@ / (std::abs(@) + R(0.5)))", "std::sqrt(std::abs(@))", "std::max<R>(@, @)",
              "(std::fmin(R(@), R(@)) + R(0))", "std::pow(R(@), R(2))", "float(@)", "std::floor(@)",
              "int(std::clamp<R>(4 * @, -9, 9))", "limited(@, @)", "std::copysign(R(@), R(@))"}),
        depth);
  }

  /// Statements that leave a bounded number in `x`.
  std::string computation() {
    std::string text = expand("    R x = @;\n", between(2, 4));
    if (chance(30)) {
      text += expand(pick({"    if ($) x += @; else x = @;\n",
                           "    for (int m = 0; m < 3; ++m) { if ($) continue; x += m * @; }\n",
                           "    for (int m : {1, 2}) { x -= @; if (x > m) break; }\n",
                           "    switch (#) { case 0: x = @; break; case 2: x += 1; "
                           "[[fallthrough]]; default: x *= @; }\n"}),
                     2);
    }
    return text + expand("    x = std::clamp<R>(x, -8, 8);\n", 0);
  }

 private:
  std::mt19937_64 random_;
  bool libm_;
  std::string real_;
  int count_ = 0;
};

}  // namespace halogen::test
