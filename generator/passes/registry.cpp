#include "generator/passes/registry.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <ranges>

#include "generator/ir/problem.hpp"
#include "support/error.hpp"
#include "support/table.hpp"

namespace halogen {
namespace {

/// Counting each round of a `repeat`, since phases of phases multiply.
constexpr long kMostSteps = 1000;
constexpr int kMostRounds = 100;
constexpr int kDeepestNesting = 50;
constexpr std::string_view kKeywords[] = {"repeat", "without", "with", "before", "after", "for"};

bool is_word(char c) { return llvm::isAlnum(c) || c == '_' || c == '-' || !llvm::isASCII(c); }

bool is_name(std::string_view word) {
  return !word.empty() && !llvm::isDigit(word[0]) && word[0] != '-' &&
         std::ranges::all_of(word, is_word) && !std::ranges::contains(kKeywords, word);
}

/// The name that is most like `wrong`, or else `otherwise`.
std::string suggest(llvm::StringRef wrong, const auto& names, std::string otherwise) {
  unsigned least = std::max<unsigned>(2, wrong.size() / 3) + 1;
  for (const llvm::StringRef name : names) {
    const unsigned distance = name.starts_with(wrong) ? 2 : name.edit_distance_insensitive(wrong);
    if (distance >= least) continue;
    least = distance;
    otherwise = fmt::format("did you mean '{}'?", name.str());
  }
  return otherwise;
}

long count_steps(const Pipeline& pipeline) {
  long count = 0;
  for (const Pipeline& step : pipeline.steps) count += count_steps(step);
  return 1 + pipeline.rounds * count;
}

}  // namespace

class Registry::Parser {
 public:
  Parser(Registry& registry, std::string_view text) : registry_(registry), text_(text) { take(); }

  std::optional<Pipeline> run() {
    Pipeline all = steps("");
    if (all.steps.empty() && defines_) return std::nullopt;
    return all;
  }

 private:
  struct Token {
    std::string text;  ///< Empty at the end.
    std::size_t offset = 0;
  };

  Token take() {
    const std::size_t start = std::min(
        text_.find_first_not_of(" \t\r\n", next_.offset + next_.text.size()), text_.size());
    const std::string_view rest = text_.substr(start);
    const std::size_t length = std::ranges::find_if_not(rest, is_word) - rest.begin();
    return std::exchange(next_,
                         {std::string(rest.substr(0, std::max<std::size_t>(length, 1))), start});
  }

  bool accept(std::string_view text) { return next_.text == text && (take(), true); }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    throw TextError(next_.offset,
                    fmt::format("expected {}, but {}", wanted,
                                next_.text.empty() ? "the pipeline ends"
                                                   : fmt::format("found '{}'", next_.text)),
                    "a pipeline reads like: default without contract, repeat 2 {fuse-nests(stores "
                    "= 8), inline}");
  }

  Token name(std::string_view what = "the name of a pass or phase") {
    if (!is_name(next_.text)) unexpected(what);
    return take();
  }

  int number(const std::string& what, int least, int most) {
    const Token token = take();
    int value = 0;
    if (llvm::StringRef(token.text).getAsInteger(10, value) || value < least || value > most)
      throw TextError(token.offset, fmt::format("{} cannot be '{}'", what, token.text),
                      fmt::format("give a whole number from {} to {}", least, most));
    return value;
  }

  void check_size(long count) const {
    if (count <= kMostSteps && depth_ <= kDeepestNesting) return;
    throw TextError(next_.offset,
                    fmt::format("this pipeline has more than {} steps, or nests more than {} deep",
                                kMostSteps, kDeepestNesting),
                    "each round of a repeat counts");
  }

  bool is_definition() {
    const Token first = take();
    return std::exchange(next_, first).text == "=";
  }

  Pipeline steps(std::string_view end) {
    Pipeline list;
    while (!accept(end)) {
      if (is_definition()) {
        define();
      } else {
        list.steps.push_back(step());
        check_size(count_steps(list));
      }
      if (!accept(",") && next_.text != end) unexpected(end.empty() ? "','" : "',' or '}'");
    }
    return list;
  }

  void define() {
    const auto [word, offset] = name("a name for the phase");
    take();
    Pipeline phase = step();
    if (!phase.name.empty() || phase.rounds > 1) phase = {.steps = {phase}};
    phase.name = word;
    if (!registry_.steps_.emplace(word, std::move(phase)).second)
      throw TextError(offset, fmt::format("there is a pass or phase '{}' already", word),
                      "choose another name");
    defines_ = true;
  }

  Pipeline step() {
    Pipeline result = unit();
    while (next_.text == "without" || next_.text == "with") {
      // It is no longer the phase of that name.
      if (result.pass) result = {.steps = {result}};
      result.name.clear();
      if (take().text == "without") {
        result.drop(part_of(result));
      } else {
        insert(result, unit());
      }
    }
    return result;
  }

  void insert(Pipeline& whole, const Pipeline& added) {
    const std::string place = next_.text;
    if (!accept("before") && !accept("after") && !accept("for"))
      unexpected("'before', 'after' or 'for'");
    whole.replace(part_of(whole), [&](const Pipeline& old) -> std::vector<Pipeline> {
      if (place == "for") return {added};
      return place == "before" ? std::vector{added, old} : std::vector{old, added};
    });
    check_size(count_steps(whole));
  }

  std::string part_of(const Pipeline& whole) {
    const auto [word, offset] = name();
    const std::set<std::string> parts = whole.names();
    if (parts.contains(word)) return word;
    const bool is_required = word == kFirstPhase || word == kLastPhase ||
                             registry_.find(kFirstPhase).names().contains(word);
    throw TextError(offset, fmt::format("'{}' is no part of this pipeline", word),
                    is_required
                        ? "it always runs, before or after any pipeline"
                        : suggest(word, parts, fmt::format("it has {}", fmt::join(parts, ", "))));
  }

  Pipeline unit() {
    ++depth_;
    check_size(0);
    Pipeline result;
    if (accept("{")) {
      result = steps("}");
    } else if (accept("repeat")) {
      result.rounds = number("the bound of a repeat", 1, kMostRounds);
      result.steps.push_back(unit());
      check_size(count_steps(result));
    } else {
      const auto [word, offset] = name();
      result = registry_.find(word, offset);
      if (accept("(")) settings(result);
    }
    --depth_;
    return result;
  }

  void settings(Pipeline& step) {
    const auto options = step.pass ? step.pass->options : std::vector<Pass::Option>();
    while (!accept(")")) {
      const auto [word, offset] = name("the name of an option");
      const auto option = std::ranges::find(options, word, &Pass::Option::name);
      const auto names = std::views::keys(step.settings);
      if (option == options.end())
        throw TextError(
            offset, fmt::format("'{}' has no option '{}'", step.name, word),
            suggest(word, names,
                    options.empty() ? "it has none"
                                    : fmt::format("it has {}", fmt::join(names, ", "))));
      if (!accept("=")) unexpected("'='");
      step.settings[word] = number('\'' + word + '\'', option->least, option->most);
      if (!accept(",") && next_.text != ")") unexpected("',' or ')'");
    }
  }

  Registry& registry_;
  std::string_view text_;
  Token next_;
  int depth_ = 0;
  bool defines_ = false;
};

void Registry::add(Pass pass) {
  Pipeline step{.name = pass.name};
  for (const Pass::Option& option : pass.options) step.settings[option.name] = option.usual;
  if (!is_name(pass.name) || !std::ranges::all_of(std::views::keys(step.settings), is_name))
    throw Error("'{}' and its options need names of letters, digits and hyphens", pass.name);
  if (steps_.contains(pass.name)) throw Error("there is a pass or phase '{}' already", pass.name);
  step.pass = std::make_shared<const Pass>(std::move(pass));
  steps_[step.name] = step;
}

std::optional<Pipeline> Registry::read(std::string_view text) {
  // The names in a text that runs are its own.
  Registry extended = *this;
  std::optional<Pipeline> pipeline = Parser(extended, text).run();
  if (!pipeline) *this = std::move(extended);
  return pipeline;
}

Pipeline Registry::parse(std::string_view text) const {
  if (std::optional<Pipeline> pipeline = Registry(*this).read(text)) return *pipeline;
  throw TextError(text.size(), "this names a phase, but does not run it", "add its name as a step");
}

const Pipeline& Registry::find(const std::string& name, std::size_t offset) const {
  if (const auto found = steps_.find(name); found != steps_.end()) return found->second;
  throw TextError(offset, fmt::format("unknown pass '{}'", name),
                  suggest(name, std::views::keys(steps_),
                          "`halogen --list-passes` shows them, and --load-plugin adds more"));
}

std::string Registry::list() const {
  std::vector<Row> passes;
  std::vector<Row> phases;
  for (const auto& [name, step] : steps_) {
    if (!step.pass) {
      phases.push_back({name, "= {" + step.text() + '}'});
      continue;
    }
    std::vector<std::string> options;
    for (const Pass::Option& option : step.pass->options)
      options.push_back(fmt::format("{} = {}", option.name, option.usual));
    passes.push_back(
        {options.empty() ? name : fmt::format("{}({})", name, fmt::join(options, ", ")),
         step.pass->job});
  }
  return fmt::format("Passes:\n{}\nPhases:\n{}\nEvery pipeline runs between {} and {}.\n",
                     format_table(passes), format_table(phases), kFirstPhase, kLastPhase);
}

}  // namespace halogen
