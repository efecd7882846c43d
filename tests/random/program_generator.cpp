#include "tests/random/program_generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "tests/random/expression_generator.hpp"

namespace halogen::test {
namespace {

constexpr int kEverywhere = 1000;

/// Something that can be read at (i, j, k).
struct Source {
  std::string pattern;            ///< With {0}, {1} and {2} for the subscripts.
  int valid_halo;                 ///< How far beyond the domain it has values.
  std::set<std::string> outputs;  ///< Those that it depends on, if it is a stage.
  std::string field;              ///< The output that it is, if any.
};

class Generator : ExpressionGenerator {
 public:
  Generator(std::uint64_t seed, bool libm)
      : ExpressionGenerator(seed, libm), name_(fmt::format("random_{}", seed)) {}

  std::string function() {
    const std::string other = chance(30) ? "float" : real();
    for (const char* input :
         {"a({0}, {1}, {2})", "b({0}, {1}, {2})", "row({1})", "plane({0}, {1})"}) {
      sources_.push_back({input, kEverywhere, {}, ""});
    }
    for (int steps = between(1, 7); steps > 0; --steps) {
      const int kind = between(0, 9);
      if (kind < 6) {
        add_stage();
      } else if (kind < 8) {
        add_array();
      } else {
        add_output(pick({"p", "q"}), false);
      }
    }
    add_output("p", true);
    add_output("q", false);
    return fmt::format(
        "#pragma halogen stencil\nvoid {}(Box domain, Field<{}> p, Field<{}> q, Field<const {}> a, "
        "Field<const {}> b,\n"
        "    Field<const {}, J> row, Field<const int, I, J> plane, Field<const bool> land, {} "
        "scale, int shift, bool flag) {{\n{}}}\n\n",
        name_, real(), other, real(), other, real(), real(), body_);
  }

 private:
  std::string subscript(const std::string& index, int room, int& reach) {
    if (room >= kEverywhere / 2 && chance(4)) {
      reach = kEverywhere / 4;
      return fmt::format(
          fmt::runtime(pick({"domain.{0}.lo", "{0} + shift", "std::max({0} - 1, domain.{0}.lo)",
                             "(flag ? {0} : {0} + 1)"})),
          index);
    }
    const int offset =
        chance(index == "k" ? 20 : 50) ? between(-std::min(room, 2), std::min(room, 2)) : 0;
    reach = std::max(reach, std::abs(offset));
    return offset == 0 ? index : fmt::format("{} + {}", index, offset);
  }

  std::string read() override {
    for (;;) {
      // Recent definitions are favoured, which makes chains.
      const auto count = static_cast<int>(sources_.size());
      const Source& source = sources_[static_cast<std::size_t>(
          between(chance(60) ? std::max(0, count - 3) : 0, count - 1))];
      if (source.valid_halo < needed_halo_ || source.outputs.contains(target_)) continue;
      const int room =
          !target_.empty() && source.field == target_ ? 0 : source.valid_halo - needed_halo_;
      int reach = 0;
      const std::string i = subscript("i", room, reach);
      const std::string j = subscript("j", room, reach);
      const std::string k = subscript("k", room, reach);
      if (source.valid_halo < kEverywhere)
        valid_halo_ = std::min(valid_halo_, source.valid_halo - reach);
      outputs_.insert(source.outputs.begin(), source.outputs.end());
      if (!source.field.empty()) outputs_.insert(source.field);
      return fmt::format(fmt::runtime(source.pattern), i, j, k);
    }
  }

  void start(int needed_halo, const std::string& target) {
    needed_halo_ = needed_halo;
    valid_halo_ = kEverywhere;
    outputs_.clear();
    target_ = target;
  }

  void add_hint(const std::string& name) {
    if (chance(25))
      body_ += fmt::format("#pragma halogen {}({})\n", pick({"buffer", "buffer", "inline"}), name);
  }

  void add_stage() {
    const std::string name = fresh("s");
    start(0, "");
    std::string text = computation();
    std::vector<std::string> patterns = {name + "({0}, {1}, {2})"};
    if (chance(25)) {
      text += expand("    return std::tuple{x, float(std::clamp<R>(@, -8, 8)), bool($)};\n", 2);
      patterns = {"std::get<0>(" + patterns[0] + ")", "std::get<1>(" + patterns[0] + ")",
                  "int(std::get<2>(" + patterns[0] + "))"};
    } else {
      text += expand(chance(20) ? "    if ($) return -x;\n    return x;\n" : "    return x;\n", 2);
    }
    body_ += fmt::format("  auto {} = stage([&](int i, int j, int k) {{\n{}  }});\n", name, text);
    add_hint(name);
    for (const std::string& pattern : patterns)
      sources_.push_back({pattern, valid_halo_, outputs_, ""});
  }

  std::string nest(const std::string& box, const std::string& statements) {
    if (chance(50))
      return fmt::format("  for_each({}, [&](int i, int j, int k) {{\n{}  }});\n", box, statements);
    std::string order = chance(70) ? "kji" : pick({"ijk", "jki"});
    std::string text;
    for (const char axis : order) {
      text += fmt::format(
          fmt::runtime(pick({"  for (int {0} : {1}.{0})\n",
                             "  for (int {0} = {1}.{0}.lo; {0} < {1}.{0}.hi; ++{0})\n",
                             "  for (int {0} = {1}.{0}.hi - 1; {0} >= {1}.{0}.lo; {0}--)\n"})),
          axis, box);
    }
    return text + "  {\n" + statements + "  }\n";
  }

  void add_array() {
    const std::string name = fresh("t");
    const int halo = between(0, 3);
    const std::string box = fmt::format("domain.grow({})", halo);
    body_ += fmt::format("  Array<{}> {}({});\n", real(), name, box);
    add_hint(name);
    start(halo, "");
    body_ += nest(box, computation() + fmt::format("    {}(i, j, k) = x;\n", name));
    if (chance(25)) {
      start(0, "");
      const std::string text = computation();
      body_ += nest("domain", text + expand("    if ($) " + name + "(i, j, k) += x;\n", 2));
    }
    sources_.push_back({name + "({0}, {1}, {2})", halo, {}, ""});
  }

  void add_output(const std::string& name, bool always) {
    const int halo = chance(25) ? 1 : 0;
    start(halo, name);
    std::string text = computation();
    text += expand(always ? "    F = x;\n"
                          : pick({"    F = x;\n", "    F = x;\n", "    F += x;\n",
                                  "    if ($) F = x;\n", "    if ($) F = x; else F = -x;\n"}),
                   2);
    for (std::size_t at = text.find('F'); at != std::string::npos; at = text.find('F'))
      text.replace(at, 1, name + "(i, j, k)");
    const std::string box =
        halo == 0 ? "domain"
                  : pick({"domain.grow(1)", "domain.grow(1, 0, 0)", "domain.grow(0, -1, 1)"});
    if (!always && chance(25))
      body_ += pick(
          {"  if (flag)\n", "  if (shift > 5)\n", "  for (int step = 0; step < shift; ++step)\n"});
    body_ += nest(box, text);
    std::erase_if(sources_, [&](const Source& source) {
      return source.outputs.contains(name) || source.field == name;
    });
    sources_.push_back({name + "({0}, {1}, {2})", kEverywhere, {}, name});
  }

  std::string name_;
  std::string body_;
  std::vector<Source> sources_;
  // About the definition that is being written.
  int needed_halo_ = 0;
  int valid_halo_ = 0;
  std::set<std::string> outputs_;
  std::string target_;
};

}  // namespace

std::string random_prologue() {
  return R"(#include <algorithm>
#include <cmath>
#include <halogen/halogen.hpp>
#include <tuple>
using namespace halogen;

template <class A, class B>
auto limited(A flux, B slope) -> decltype(flux * slope) {
  if (flux * slope > 0) return 0;
  return flux;
}

)";
}

std::string random_stages(std::uint64_t seed, bool libm) {
  return Generator(seed, libm).function();
}

}  // namespace halogen::test
