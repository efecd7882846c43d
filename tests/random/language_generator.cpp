// Programs that exercise the language and not the stencil: every integer type, conversions,
// aggregates, references, aliases, templates, lambdas and macros. None has undefined behaviour.
#include <fmt/format.h>

#include "tests/random/expression_generator.hpp"
#include "tests/random/program_generator.hpp"

namespace halogen::test {
namespace {

class LanguageGenerator : ExpressionGenerator {
 public:
  explicit LanguageGenerator(std::uint64_t seed) : ExpressionGenerator(seed, false) {}

  std::string make_function(std::uint64_t seed) {
    std::string body = make_declaration();
    for (int count = between(3, 7); count > 0; --count) body += make_statement(2);
    return make_loops_signature(seed, "double", "float") +
           fmt::format(
               " {{\nusing namespace language;\nfor (int i = 0; i < nx; ++i) {{\n"
               "unsigned long digest = 0;\n{}{}count[i] = int(digest ^ digest >> 32);\n}}\n}}\n\n",
               body, make_digest(0));
  }

 private:
  struct Variable {
    std::string name;  ///< Any lvalue.
    std::string type;
  };

  static bool is_real(const std::string& type) { return type == "float" || type == "double"; }

  std::string pick_integer_type() {
    return pick({"bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int",
                 "int", "unsigned", "unsigned", "long", "unsigned long", "unsigned long",
                 "long long", "unsigned long long", "char16_t"});
  }
  std::string pick_type() { return chance(25) ? pick({"float", "double"}) : pick_integer_type(); }
  Variable pick_variable() {
    return variables_[between(0, static_cast<int>(variables_.size()) - 1)];
  }

  /// Another lvalue of the same type, or the same one.
  std::string pick_peer(const Variable& variable) {
    std::vector<std::string> names;
    for (const auto& [name, type] : variables_) {
      if (type == variable.type) names.push_back(name);
    }
    return pick(names);
  }

  std::string read() override {
    return pick({"a[i]", "b[i]", "a[i + 1]", "(mask[i] ? a[i - 1] : scale)", "scale", "0.3f",
                 "(jump[i] > 0 ? b[i + 2] : 1)", "std::cbrt(5.0)"});
  }

  /// Fills each @ with an integer, ` with a real, $ with a condition and # with an integer type.
  std::string fill(const std::string& form, int depth) {
    return substitute(form, {{'@', [&] { return make_integer(depth - 1); }},
                             {'`', [&] { return make_real(depth - 1); }},
                             {'$', [&] { return make_condition(depth - 1); }},
                             {'#', [&] { return pick_integer_type(); }}});
  }

  std::string make_leaf(bool should_be_real) {
    if (!variables_.empty() && chance(60)) {
      const Variable variable = pick_variable();
      if (is_real(variable.type) == should_be_real) return variable.name;
    }
    if (should_be_real) return read();
    return pick({"i", "jump[i]", "jump[i]", "int(a[i] * 1e9)", "long(a[i + 1] * 9e18)", "shift",
                 "mask[i]", "3", "-7", "200u", "'\\x90'", "0xfffffff0u", "0x9E3779B97F4A7C15UL",
                 "-5000000000L", "sizeof(Pair)", "kWide", "nx", "true"});
  }

  std::string make_integer(int depth) {
    if (depth <= 0 || chance(15)) return make_leaf(false);
    return fill(pick({"static_cast<#>(@)",
                      "static_cast<#>(@)",
                      "(#)(@)",
                      "(unsigned(@) + unsigned(@))",
                      "(unsigned(@) - 3u)",
                      "(unsigned(@) * unsigned(@))",
                      "(1UL * @ * @)",
                      "(0UL + @ - @)",
                      "(@ % 100 * short(@))",
                      "(@ ^ @)",
                      "(@ & @)",
                      "(@ | @)",
                      "(~(0 + @))",
                      "(-(0UL + @))",
                      "(-unsigned(@))",
                      "(-short(@))",
                      "(@ >> (@ & 15))",
                      "((0UL + @) >> (@ & 63))",
                      "((0UL + @) << (@ & 63))",
                      "(unsigned(@) << (@ & 31))",
                      "(@ / ((@ & 63) + 1))",
                      "(@ % ((@ & 63) + 1))",
                      "((0UL + @) / (@ | 1UL))",
                      "((0UL + @) % (@ | 1UL))",
                      "($ ? @ : @)",
                      "($)",
                      "std::max<#>(@, @)",
                      "std::min<unsigned long>(@, @)",
                      "std::abs(short(@))",
                      "twice<#>(@)",
                      "SUM_OF_BITS(@, @)",
                      "get_length(@, @, @)",
                      "static_cast<int>(Mode(@))",
                      "static_cast<#>(std::clamp<double>(`, 0, 100))",
                      "(unsigned long)(std::clamp<double>(` * 1e19, 0, 1.8e19))",
                      "shifted<5>(@)",
                      "shifted<5UL>(@)"}),
                depth);
  }

  std::string make_real(int depth) {
    if (depth <= 0 || chance(20)) return make_leaf(true);
    return fill(pick({"double(@)", "float(@)", "(` + @)", "(` * `)", "float(`)", "($ ? ` : @)",
                      "twice<float>(`)", "(` / (1 + std::abs(`)))", "Wind{`, `}.get_sum()",
                      "($ ? ` : `)", "std::fabs(0 + @ * 1.f)"}),
                depth);
  }

  std::string make_condition(int depth) {
    if (depth <= 0) return pick({"flag", "mask[i]", "jump[i] > 0", "i % 3 == 0", "a[i] > 0"});
    return fill(pick({"(@ < @)", "(@ >= @)", "(@ == @)", "(@ != 0)", "(` < `)", "(` > @)",
                      "($ && $)", "($ || $)", "!(@)", "(Mode(@) < Mode::kHigh)"}),
                depth);
  }

  /// A value that a variable of this type can take. Reals stay finite.
  std::string make_value(const std::string& type) {
    return is_real(type) ? fill("std::clamp<double>(`, -1e6, 1e6)", 3)
                         : make_integer(between(1, 3));
  }

  std::string make_declaration() {
    const std::string name = fresh("v");
    const std::string type = pick_type();
    const std::string first = make_value(type);
    const std::string second = make_value(type);
    const auto declare = [&](const std::string& form, const std::vector<std::string>& suffixes) {
      for (const std::string& suffix : suffixes) variables_.push_back({name + suffix, type});
      return fmt::format(fmt::runtime(form), name, type, first, second);
    };
    switch (between(0, 8)) {
      case 0:
        return declare("{1} {0}[3] = {{({1})({2}), ({1})({3})}};\n",
                       {"[0]", "[1]", "[2]", "[i % 3]"});
      case 1:
        return declare("Cell<{1}> {0}({2}, {3});\nauto {0}_copy = {0};\n",
                       {".low", ".high", ".get(flag)", "_copy.low", "_copy.history[1]"});
      case 2:
        return declare("auto [{0}_x, {0}_y] = std::pair<{1}, {1}>({2}, {3});\n", {"_x", "_y"});
      case 3:
        return declare("std::array<{1}, 2> {0}{{({1})({2}), ({1})({3})}};\n", {"[0]", "[mask[i]]"});
      case 4:
        if (!variables_.empty()) {
          const Variable target = pick_variable();
          const std::string text = fmt::format(
              fmt::runtime(pick({"auto& {0} = {1};\n", "auto& {0} = {3} ? {1} : {2};\n",
                                 "auto* {0}_pointer = &{1};\nauto& {0} = *{0}_pointer;\n"})),
              name, target.name, pick_peer(target), make_condition(1));
          variables_.push_back({name, target.type});
          return text;
        }
        [[fallthrough]];
      default: return declare("{1} {0} = {2};\n", {""});
    }
  }

  /// Folds the variables from this one on into the outputs.
  std::string make_digest(std::size_t first) {
    std::string text;
    for (std::size_t n = first; n < variables_.size(); ++n) {
      text +=
          fmt::format(fmt::runtime(is_real(variables_[n].type) ? "p[i] = p[i] / 2 + {};\n"
                                                               : "digest = digest * 31 + {};\n"),
                      variables_[n].name);
    }
    variables_.resize(first);
    return text;
  }

  std::string make_block(int depth) {
    const std::size_t outer_count = variables_.size();
    std::string text = "{\n";
    for (int count = between(1, 2); count > 0; --count) text += make_statement(depth - 1);
    return text + make_digest(outer_count) + "}\n";
  }

  std::string make_update() {
    const Variable target = pick_variable();
    const bool is_wide_signed = target.type == "int" || target.type.starts_with("long");
    std::vector<std::string> forms = {
        "{0} = {2};\n",
        "std::swap({0}, {1});\n",
        "({3} ? {0} : {1}) = {2};\n",
        "{0} = {1} = {2};\n",
        "exchange_if({3}, {0}, {1});\n",
        "std::tie({0}, {1}) = std::make_tuple({1}, {0});\n",
        "[&](auto value) {{ {0} = value; }}({2});\n",
        R"({{ auto keep = [old = {0}](this auto self) {{ return old; }}; {0} = {2}; {1} = keep(); }}
)",
        R"({{ auto next = [last = {0}](auto value) mutable {{ auto old = last; last = value; return old; }};
next({2}); {1} = next(1); }}
)"};
    if (is_real(target.type)) {
      forms.insert(forms.end(), {"{0} += {2};\n", "{0} /= 3;\n", "++{0};\n"});
    } else {
      forms.insert(forms.end(), {"{0} ^= {2};\n", "{0} >>= 1;\n", "{0} += 0UL + {2};\n",
                                 "{0} *= 0UL + {2};\n", "{0} /= 3u;\n"});
      if (!is_wide_signed && target.type != "bool")
        forms.insert(forms.end(), {"{0}++;\n", "digest += --{0};\n", "digest += {0}--;\n"});
    }
    // The order of these arguments is the compiler's, so the function has to be refused.
    if (chance(2)) forms = {"digest += get_length(advance(digest), advance(digest), 1);\n"};
    const std::string peer = pick_peer(target);
    const std::string value = make_value(target.type);
    return fmt::format(fmt::runtime(pick(forms)), target.name, peer, value, make_condition(1));
  }

  std::string make_statement(int depth) {
    if (depth == 0 || chance(60)) return chance(35) ? make_declaration() : make_update();
    std::string text;
    for (const char c :
         pick({"if ($) !", "if ($) !else !", "for (unsigned char m = 0; m < 2; ++m) !",
               "for (int m = 0; m < shift; ++m) {\n!if ($) break;\n}\n",
               "switch (@ & 3) {\ncase 0: !case 1: !break;\ndefault: !}\n",
               "[&] {\nif ($) return;\n!}();\n"}))
      text += c == '!' ? make_block(depth) : fill(std::string(1, c), 2);
    return text;
  }

  std::vector<Variable> variables_;
};

}  // namespace

std::string make_language_prologue() {
  return R"(#include <array>
#include <tuple>
#define SUM_OF_BITS(x, y) (((x) & 15) + ((y) & 15))
namespace language {
enum class Mode : unsigned char { kLow, kHigh = 200 };
enum { kWide = 3000000000u };
struct Pair { char tag; double value; };
template <class T> struct Base { T low; T history[2] = {1, low}; };
template <class T> struct Cell : Base<T> {
  T high;
  Cell(T first, T second) : Base<T>{first}, high(second) {}
  T& get(bool is_high) { return is_high ? high : this->low; }
};
struct Wind {
  double u, v;
  double get_sum() const { return u + v; }
};
template <class T> constexpr T twice(T value) {
  if constexpr (std::is_floating_point_v<T>) return value + value; else return T(2UL * value);
}
template <auto Count> auto shifted(int value) { return (value & 0xffff) - Count; }
template <class... Parts> unsigned long get_length(Parts... parts) { return (0UL + ... + (parts * 3UL ^ sizeof parts)); }
template <class T> void exchange_if(bool condition, T& a, T& b) {
  if (!condition) return;
  const T old = a; a = b; b = old;
}
inline unsigned long advance(unsigned long& state) { return state = state * 5 + 1; }
}
)";
}

std::string random_language(std::uint64_t seed, bool /*libm*/) {
  return LanguageGenerator(seed).make_function(seed);
}

}  // namespace halogen::test
