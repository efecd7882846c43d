// clang-format searches for the best line breaks, which takes a second for one deeply nested call.
// This is Oppen's greedy algorithm: break after a comma, an operator or a parenthesis if the
// operand that follows does not fit, and align the new line with the innermost open bracket.
#include "generator/emit/line_breaks.hpp"

#include <clang/Basic/LangOptions.h>
#include <clang/Basic/OperatorPrecedence.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

namespace halogen {
namespace {

namespace tok = clang::tok;

struct SourceToken {
  std::string_view whitespace;  ///< Before the token.
  std::string_view text;
  tok::TokenKind kind;
  int depth_change = 0;  ///< Positive for an opening bracket, negative for closing ones.
  /// Of the comma or binary operator that it is. Otherwise zero.
  int precedence = 0;
};

std::vector<SourceToken> tokenize(const std::string& source) {
  clang::LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.LineComment = true;
  language.RawStringLiterals = true;
  const char* end = source.data();
  clang::Lexer lexer({}, language, end, end, end + source.size());
  lexer.SetCommentRetentionState(true);
  std::vector<SourceToken> tokens;
  for (clang::Token token; tokens.empty() || tokens.back().kind != tok::eof;) {
    lexer.LexFromRawLexer(token);
    const char* start = lexer.getBufferLocation() - token.getLength();
    SourceToken next{{end, start}, {start, token.getLength()}, token.getKind()};
    end = lexer.getBufferLocation();
    if (token.is(tok::comma) || (next.whitespace == " " && *end == ' '))
      next.precedence =
          clang::getBinOpPrecedence(token.is(tok::colon) ? tok::comma : next.kind, true, true);
    if (next.precedence == 0) {
      if (token.isOneOf(tok::l_paren, tok::l_brace, tok::l_square, tok::less))
        next.depth_change = 1;
      if (token.isOneOf(tok::r_paren, tok::r_brace, tok::r_square, tok::greater,
                        tok::greatergreater))
        next.depth_change = -static_cast<int>(next.text.size());
    }
    tokens.push_back(next);
  }
  return tokens;
}

/// The width of the operand at the start of `tokens`, up to the first operator that binds no more
/// tightly than `precedence`, or a value above `limit`.
std::size_t measure_operand(std::span<const SourceToken> tokens, int precedence,
                            std::size_t limit) {
  std::size_t width = 0;
  int depth = 0;
  for (const SourceToken& token : tokens) {
    width += (width > 0 ? token.whitespace.size() : 0) + token.text.size();
    depth += token.depth_change;
    if (width > limit ||
        (token.precedence > 0 && (depth < 0 || (depth == 0 && token.precedence <= precedence))))
      break;
  }
  return width;
}

void append_line(std::span<const SourceToken> line, std::size_t limit, std::string& output) {
  constexpr std::size_t kIndentStep = 4;
  output += line[0].whitespace;
  std::size_t column = line[0].whitespace.size() - (line[0].whitespace.rfind('\n') + 1);
  std::size_t line_indent = column;
  // For a new line in each open bracket.
  std::vector<std::size_t> indents = {column + kIndentStep};
  for (std::size_t n = 0; n < line.size(); ++n) {
    const SourceToken& token = line[n];
    output += token.text;
    column += token.text.size();
    if (n + 1 == line.size()) return;
    for (int closed = token.depth_change; closed < 0 && indents.size() > 1; ++closed)
      indents.pop_back();

    const bool is_opening = token.depth_change > 0;
    const std::size_t indent =
        std::min(is_opening ? line_indent + kIndentStep : indents.back(), limit * 2 / 3);
    const bool may_break =
        token.precedence > 0 || (token.kind == tok::l_paren && line[n + 1].kind != tok::r_paren);
    bool should_break = false;
    if (may_break && line[0].kind != tok::hash && indent + kIndentStep < column) {
      const auto fits = [&](std::size_t start, int precedence) {
        return start + measure_operand(line.subspan(n + 1), precedence, limit) <= limit;
      };
      // What fits on no line is broken inside, so it starts a line only if little room is left.
      should_break =
          !fits(column + line[n + 1].whitespace.size(), token.precedence) &&
          (token.kind == tok::comma || column > limit * 2 / 5 ||
           (is_opening ? !fits(column, clang::prec::Comma) : fits(indent, token.precedence)));
    }
    if (should_break) column = line_indent = indent;
    output += should_break ? '\n' + std::string(indent, ' ') : line[n + 1].whitespace;
    if (!should_break) column += line[n + 1].whitespace.size();
    if (is_opening) indents.push_back(column);
  }
}

}  // namespace

std::string break_long_lines(const std::string& source, std::size_t column_limit) {
  const std::vector<SourceToken> tokens = tokenize(source);
  std::string output;
  for (auto first = tokens.begin(); first != tokens.end();) {
    const auto last = std::find_if(first + 1, tokens.end(), [](const SourceToken& token) {
      return token.whitespace.contains('\n');
    });
    append_line({first, last}, column_limit, output);
    first = last;
  }
  return output;
}

}  // namespace halogen
