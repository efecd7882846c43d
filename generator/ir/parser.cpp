#include <algorithm>
#include <cctype>
#include <charconv>
#include <iomanip>
#include <limits>
#include <map>
#include <sstream>

#include "generator/ir/build.hpp"
#include "generator/ir/text.hpp"
#include "support/error.hpp"

namespace halogen::ir {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {
    if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
    advance();
  }

  /// Empty at the end of the text.
  std::string_view peek() const { return text_.substr(start_, end_ - start_); }

  std::string_view take() {
    const std::string_view token = peek();
    advance();
    return token;
  }

  bool accept(std::string_view token) {
    if (peek() != token) return false;
    advance();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected(fmt::format("'{}'", token));
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    if (peek().empty()) throw Error("expected {}, but the text ends", wanted);
    throw Error("expected {}, but found '{}'", wanted, peek());
  }

  std::string name() {
    if (peek().empty() || !is_word(peek()[0]) || is_digit(peek()[0])) unexpected("a name");
    return std::string(take());
  }

  std::string quoted() {
    std::string text;
    std::istringstream in{std::string(peek())};
    if (!peek().starts_with('"') || !(in >> std::quoted(text))) unexpected("a text in quotes");
    take();
    return text;
  }

  unsigned line() const { return line_; }
  std::size_t column() const { return start_ - line_start_ + 1; }

 private:
  char at(std::size_t position) const { return position < text_.size() ? text_[position] : '\0'; }

  void skip_blanks() {
    for (bool comment = false; start_ < text_.size(); ++start_) {
      comment = comment || text_.substr(start_).starts_with("//");
      if (at(start_) == '\n') {
        comment = false;
        ++line_;
        line_start_ = start_ + 1;
      }
      if (!comment && std::isspace(static_cast<unsigned char>(at(start_))) == 0) break;
    }
  }

  void advance() {
    start_ = end_;
    skip_blanks();
    end_ = start_;
    if (at(start_) == '"') {
      for (++end_; end_ < text_.size() && at(end_) != '"';) end_ += at(end_) == '\\' ? 2 : 1;
      end_ = std::min(end_ + 1, text_.size());
      return;
    }
    const bool number = is_digit(at(start_));
    const auto continues_number = [&] {
      return (at(end_) == '.' && at(end_ + 1) != '.') ||
             ((at(end_) == '+' || at(end_) == '-') && at(end_ - 1) == 'e');
    };
    while (is_word(at(end_)) || (number && continues_number())) ++end_;
    if (end_ > start_ || end_ == text_.size()) return;
    const std::string_view pair = text_.substr(start_, 2);
    end_ += pair == ".." || find_binary(pair) != nullptr ? pair.size() : 1;
  }

  std::string_view text_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t line_start_ = 0;
  unsigned line_ = 1;
};

class Parser {
 public:
  Parser(Lexer& lexer, std::string file) : lexer_(lexer), file_(std::move(file)) {}

  Program program() {
    lexer_.expect("stencil");
    program_.name = lexer_.name();
    if (lexer_.accept("fast")) program_.floating_point = FloatingPoint::kFast;
    lexer_.expect("{");
    while (!lexer_.accept("}")) declaration();
    return std::move(program_);
  }

 private:
  static constexpr int kDeepestNesting = 500;

  void list(std::string_view open, std::string_view close, llvm::function_ref<void()> item) {
    lexer_.expect(open);
    if (lexer_.accept(close)) return;
    do {
      item();
    } while (lexer_.accept(","));
    lexer_.expect(close);
  }

  void declaration() {
    if (lexer_.accept("scalar")) {
      const std::string name = lexer_.name();
      const Type scalar_type = type();
      program_.scalars.push_back({name, scalar_type, lexer_.accept("&")});
      if (lexer_.accept("at")) {
        program_.scalars.back() = {name, scalar_type, true, lexer_.name(), element_number()->bits};
        if (lexer_.accept("when")) program_.scalars.back().read_when = expression();
      }
      values_[name] = scalar(name, scalar_type);
    } else if (lexer_.accept("partition")) {
      program_.partition = lexer_.name();
    } else if (lexer_.accept("field")) {
      field(Field::Role::kParameter);
    } else if (lexer_.accept("scratch")) {
      field(Field::Role::kScratch);
    } else if (lexer_.accept("local")) {
      field(Field::Role::kLocal);
    } else if (lexer_.accept("assume")) {
      const Expr condition = expression();
      program_.assumptions.push_back({condition, print(condition)});
    } else if (lexer_.accept("seen")) {
      fact();
    } else if (lexer_.accept("expect")) {
      program_.expectations.push_back(expression());
    } else if (lexer_.accept("nest")) {
      stage(Stage::Kind::kNest);
    } else if (lexer_.accept("stage")) {
      stage(Stage::Kind::kProducer);
    } else {
      lexer_.unexpected(
          "scalar, partition, field, scratch, local, assume, seen, expect, nest or stage");
    }
  }

  Type type() {
    lexer_.expect(":");
    const auto* found = std::ranges::find(kTypes, lexer_.peek(), &TypeInfo::name);
    if (found == kTypes.end()) lexer_.unexpected("bool, i32, i64, f32 or f64");
    lexer_.take();
    return found->type;
  }

  Bounds bounds() {
    lexer_.expect("in");
    const Expr lo = expression();
    lexer_.expect("..");
    return {lo, expression()};
  }

  Expr element_number() {
    lexer_.expect("[");
    const Expr number = expression();
    lexer_.expect("]");
    return number;
  }

  double plain_number() {
    return lexer_.accept("-") ? -plain_number() : read<double>(lexer_.peek());
  }

  void fact() {
    Fact result;
    if (lexer_.peek() == "(") {
      result.value = operand();
    } else {
      result.property = lexer_.name();
      lexer_.expect("of");
      result.field = lexer_.name();
    }
    lexer_.expect("in");
    result.least = plain_number();
    lexer_.expect("..");
    result.most = plain_number();
    program_.facts.push_back(std::move(result));
  }

  Share share() {
    const auto after = [&](std::string_view token) { return lexer_.expect(token), plain_number(); };
    return {after("at"), after(","), after(",")};
  }

  int axis() {
    const std::size_t number = kAxisNames.find(lexer_.peek());
    if (lexer_.peek().size() != 1 || number == std::string_view::npos)
      lexer_.unexpected("i, j or k");
    lexer_.take();
    return static_cast<int>(number);
  }

  void field(Field::Role role) {
    Field result{.name = lexer_.name(), .type = type(), .role = role};
    list("[", "]", [&] {
      result.axes.push_back(axis());
      if (role == Field::Role::kLocal && lexer_.peek() == "in") result.bounds.push_back(bounds());
    });
    if (lexer_.accept("at")) {
      result.placement = {lexer_.name(), element_number(), {}, {}};
      lexer_.expect("by");
      result.placement->strides = expressions("(", ")");
    }
    result.needs_masks = lexer_.accept("masked");
    if (lexer_.accept("unit")) result.unit_axis = axis();
    while (lexer_.accept("alarm")) result.alarms.push_back(lexer_.quoted());
    field_types_[result.name] = result.type;
    program_.fields.push_back(std::move(result));
  }

  std::vector<Loop> loops(bool bounded) {
    std::vector<Loop> result;
    list("(", ")", [&] {
      const std::string name = lexer_.name();
      if (bounded && lexer_.accept("while")) {
        result.push_back({name, {integer(0), integer(1)}, false, lexer_.name()});
      } else {
        result.push_back({name, bounded ? bounds() : Bounds{}, lexer_.accept("descending")});
      }
    });
    return result;
  }

  void stage(Stage::Kind kind) {
    Stage result{.kind = kind, .where = {file_, lexer_.line()}};
    result.name = lexer_.name();
    result.axes = loops(result.is_nest());
    if (result.is_nest()) {
      if (lexer_.accept("during")) result.host_loops = loops(true);
      result.guard = condition();
    }
    if (lexer_.accept("inline")) {
      result.hint = Stage::Hint::kInline;
    } else if (lexer_.accept("buffer")) {
      result.hint = Stage::Hint::kBuffer;
    } else if (lexer_.accept("lazy")) {
      result.hint = Stage::Hint::kLazy;
    }
    for (int n = 0; n < result.rank(); ++n) locals_[result.axes[n].name] = index(n);
    for (const Loop& loop : result.host_loops) values_[loop.name] = counter(loop.name);
    lexer_.expect("{");
    while (!lexer_.accept("}")) statement(result);
    locals_.clear();
    program_.stages.push_back(std::move(result));
  }

  void statement(Stage& stage) {
    const Location where{file_, lexer_.line()};
    const bool is_let = lexer_.accept("let");
    const std::string name = lexer_.name();
    if (name == "seen" && lexer_.peek() == "(")
      return stage.labels.push_back({.value = operand(), .where = where, .share = share()});
    const std::vector<Expr> subscripts = is_let ? std::vector<Expr>() : expressions("[", "]");
    lexer_.expect("=");
    const Expr value = expression();
    if (is_let) {
      locals_[name] = value;
      stage.labels.push_back({value, name, where});
      return;
    }
    if (stage.is_producer()) field_types_.try_emplace(name, value->type);
    stage.stores.push_back({element(name, subscripts), value, condition()});
  }

  Expr condition() { return lexer_.accept("when") ? expression() : boolean(true); }

  Expr element(const std::string& field, std::vector<Expr> subscripts) const {
    const auto found = field_types_.find(field);
    if (found == field_types_.end()) throw Error("unknown field '{}'", field);
    return load(field, found->second, std::move(subscripts));
  }

  std::vector<Expr> expressions(std::string_view open, std::string_view close) {
    std::vector<Expr> result;
    list(open, close, [&] { result.push_back(expression()); });
    return result;
  }

  Expr expression(int weakest = 0) {
    Expr left = operand();
    for (;;) {
      const BinaryOperator* op = find_binary(lexer_.peek());
      if (op == nullptr || op->precedence < weakest) return left;
      lexer_.take();
      left = binary(op->op, left, expression(op->precedence + 1));
    }
  }

  Expr operand() {
    if (++depth_ > kDeepestNesting) throw Error("nesting is deeper than {}", kDeepestNesting);
    const Expr result = unary();
    --depth_;
    return result;
  }

  Expr unary() {
    if (lexer_.accept("-")) return negate(operand());
    if (lexer_.accept("!")) return logical_not(operand());
    if (lexer_.accept("(")) {
      const Expr inner = expression();
      lexer_.expect(")");
      return inner;
    }
    if (!lexer_.peek().empty() && is_digit(lexer_.peek()[0])) return number();
    if (lexer_.accept("true")) return boolean(true);
    if (lexer_.accept("false")) return boolean(false);
    if (lexer_.accept("inf")) return real(std::numeric_limits<double>::infinity());
    if (lexer_.accept("nan")) return real(std::numeric_limits<double>::quiet_NaN());
    const std::string name = lexer_.name();
    if (lexer_.peek() == "[") return element(name, expressions("[", "]"));
    if (lexer_.peek() == "(") return function(name, expressions("(", ")"));
    for (const auto* scope : {&locals_, &values_}) {
      if (const auto found = scope->find(name); found != scope->end()) return found->second;
    }
    throw Error("unknown name '{}'", name);
  }

  static Expr function(const std::string& name, std::vector<Expr> arguments) {
    const auto* target = std::ranges::find(kTypes, name, &TypeInfo::name);
    if (target != kTypes.end()) {
      if (arguments.size() != 1) throw Error("'{}' takes 1 argument", name);
      return convert(arguments[0], target->type);
    }
    if (name != "select" && name != "multiply_add") return call(name, std::move(arguments));
    if (arguments.size() != 3) throw Error("'{}' takes 3 arguments", name);
    return (name == "select" ? select : multiply_add)(arguments[0], arguments[1], arguments[2]);
  }

  template <class T>
  T read(std::string_view digits) {
    T value{};
    const auto [end, status] = std::from_chars(digits.begin(), digits.end(), value);
    if (status != std::errc() || end != digits.end()) lexer_.unexpected("a number");
    lexer_.take();
    return value;
  }

  Expr number() {
    const std::string_view token = lexer_.peek();
    const std::string_view stem = token.substr(0, token.size() - 1);
    if (token.ends_with('L')) {
      return integer(static_cast<std::int64_t>(read<std::uint64_t>(stem)), Type::kInt64);
    }
    if (token.ends_with('f')) return real(read<float>(stem), Type::kFloat);
    if (token.find_first_of(".e") != std::string_view::npos) return real(read<double>(token));
    return integer(read<std::uint32_t>(token));
  }

  Lexer& lexer_;
  std::string file_;
  Program program_;
  std::map<std::string, Expr> values_;
  std::map<std::string, Expr> locals_;
  std::map<std::string, Type> field_types_;
  int depth_ = 0;
};

}  // namespace

std::vector<Program> parse(std::string_view text, const std::string& file) {
  Lexer lexer(text);
  std::vector<Program> programs;
  try {
    do {
      programs.push_back(Parser(lexer, file).program());
    } while (!lexer.peek().empty());
  } catch (const Error& error) {
    throw Error("{}:{}:{}: {}", file, lexer.line(), lexer.column(), error.what());
  }
  return programs;
}

}  // namespace halogen::ir
