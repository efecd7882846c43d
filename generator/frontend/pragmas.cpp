#include "generator/frontend/pragmas.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/ScopeInfo.h>
#include <clang/Sema/Sema.h>

#include <algorithm>

#include "generator/ir/problem.hpp"

namespace halogen::frontend {
namespace {

using clang::Token;
using Kind = Pragma::Kind;
namespace tok = clang::tok;

struct Spelling {
  std::string_view name;
  Kind kind;
  bool takes_expressions;
};

constexpr Spelling kSpellings[] = {
    {"stencil", Kind::kStencil, false}, {"scratch", Kind::kScratch, true},
    {"extent", Kind::kExtent, true},    {"assume", Kind::kAssume, true},
    {"buffer", Kind::kBuffer, true},    {"inline", Kind::kInline, true},
    {"fp", Kind::kFp, false},           {"pipeline", Kind::kPipeline, false},
};

/// Turns each `a[first:length]` into `a, first, length`. Returns whether all had that form.
bool open_sections(std::vector<Token>& tokens) {
  std::vector<std::size_t> brackets;
  int sections = 0;
  int arguments = 1;
  int depth = 0;
  for (std::size_t n = 0; n < tokens.size(); ++n) {
    if (tokens[n].isOneOf(tok::l_paren, tok::r_paren)) depth += tokens[n].is(tok::l_paren) ? 1 : -1;
    if (depth > 0) continue;
    if (tokens[n].is(tok::comma)) ++arguments;
    if (tokens[n].is(tok::l_square)) brackets.push_back(n);
    if (tokens[n].is(tok::colon) && brackets.size() == 1) {
      tokens[n].setKind(tok::comma);
      tokens[brackets[0]].setKind(tok::comma);
    }
    if (tokens[n].isNot(tok::r_square) || brackets.empty()) continue;
    if (tokens[brackets.back()].is(tok::comma)) {
      tokens.erase(tokens.begin() + static_cast<std::ptrdiff_t>(n--));
      ++sections;
    }
    brackets.pop_back();
  }
  return sections == arguments;
}

class Handler : public clang::PragmaHandler {
 public:
  Handler(clang::CompilerInstance& compiler, const ParseOptions& options,
          std::vector<Pragma>& pragmas, Unit& unit)
      : PragmaHandler("halogen"),
        compiler_(compiler),
        options_(options),
        pragmas_(pragmas),
        unit_(unit) {
    compiler.getPreprocessor().setTokenWatcher(
        [this](const Token& token) { follows_brace_ = token.is(tok::r_brace); });
  }

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    Token& first) override {
    std::vector<Token> tokens(1);
    preprocessor.LexUnexpandedToken(tokens[0]);
    while (tokens.back().isNot(tok::eod)) preprocessor.Lex(tokens.emplace_back());
    const clang::SourceManager& sources = compiler_.getSourceManager();
    SourceFile* file = source_file_at(sources, introducer.Loc, unit_);
    if (introducer.Kind == clang::PIK_HashPragma && file != nullptr) {
      file->pragmas.push_back({sources.getFileOffset(introducer.Loc),
                               sources.getFileOffset(tokens.back().getLocation())});
    }
    tokens.pop_back();
    if (const std::string problem = read(tokens); !problem.empty())
      show(clang::DiagnosticsEngine::Error, tokens.empty() ? first : tokens[0],
           problem + " [pragma]");
  }

 private:
  void show(clang::DiagnosticsEngine::Level level, const Token& place, const std::string& text) {
    clang::DiagnosticsEngine& engine = compiler_.getDiagnostics();
    engine.Report(place.getLocation(), engine.getCustomDiagID(level, "%0")) << text;
  }

  /// The parser is one token ahead, so it has yet to leave the function that a brace has just
  /// ended.
  bool is_in_function() const {
    const clang::Sema& sema = compiler_.getSema();
    return sema.getCurFunctionDecl(/*AllowLambda=*/true) != nullptr &&
           !(follows_brace_ && sema.getCurFunction() != nullptr &&
             sema.getCurFunction()->CompoundScopes.size() == 1);
  }

  /// Whether it is one for a function to run. `places` has each token by its offset in the text.
  bool read_pipeline(const std::string& text, const std::map<std::size_t, Token>& places) {
    try {
      return options_.read_pipeline(text);
    } catch (const TextError& error) {
      const Token& place = std::prev(places.upper_bound(error.offset))->second;
      show(clang::DiagnosticsEngine::Error, place, error.what() + std::string(" [pragma]"));
      show(clang::DiagnosticsEngine::Note, place, error.way_out);
      return false;
    }
  }

  /// Returns what is wrong, if anything.
  std::string read(const std::vector<Token>& tokens) {
    const clang::Preprocessor& preprocessor = compiler_.getPreprocessor();
    const std::string name = tokens.empty() ? "" : preprocessor.getSpelling(tokens[0]);
    const auto* spelling = std::ranges::find(kSpellings, name, &Spelling::name);
    if (spelling == std::end(kSpellings)) {
      return "unknown pragma '" + name +
             "'; expected stencil, scratch, extent, assume, buffer, inline, fp or pipeline";
    }
    Pragma pragma{spelling->kind, tokens[0].getLocation(), "", tokens.back().getLocation()};
    if (pragma.kind == Kind::kStencil) {
      if (tokens.size() > 1)
        return "'stencil' takes no arguments; other pragmas go inside the function";
      pragmas_.push_back(pragma);
      return "";
    }
    if (tokens.size() < 3 || tokens[1].isNot(tok::l_paren) || tokens.back().isNot(tok::r_paren)) {
      return "'" + name + "' takes its arguments in parentheses";
    }
    std::map<std::size_t, Token> places;
    const std::span<const Token> arguments(tokens.begin() + 2, tokens.end() - 1);
    for (const Token& token : arguments) {
      if (token.hasLeadingSpace() && !pragma.text.empty()) pragma.text += ' ';
      places[pragma.text.size()] = token;
      pragma.text += preprocessor.getSpelling(token);
    }
    places[pragma.text.size()] = tokens.back();
    if (pragma.kind == Kind::kPipeline && !read_pipeline(pragma.text, places)) return "";
    if (!is_in_function()) {
      return "'" + name + "' belongs inside the body of a function" +
             (pragma.kind == Kind::kPipeline ? ", unless it has the form name = {steps}" : "");
    }
    if (pragma.kind == Kind::kFp && pragma.text != "exact" && pragma.text != "fast") {
      return "'fp' takes 'exact' or 'fast'";
    }
    if (spelling->takes_expressions && arguments.empty()) return "'" + name + "' needs an argument";
    std::vector<Token> expressions(
        arguments.begin(), spelling->takes_expressions ? arguments.end() : arguments.begin());
    if (pragma.kind == Kind::kExtent && !open_sections(expressions))
      return "'extent' takes arrays as a[first:length]";
    inject(pragma.location, expressions);
    pragmas_.push_back(pragma);
    return "";
  }

  void inject(clang::SourceLocation location, std::span<const Token> arguments) {
    clang::Preprocessor& preprocessor = compiler_.getPreprocessor();
    std::vector<Token> tokens;
    const auto add = [&](std::initializer_list<tok::TokenKind> kinds) {
      for (const tok::TokenKind kind : kinds) {
        Token& token = tokens.emplace_back();
        token.startToken();
        token.setKind(kind);
        token.setLocation(location);
        if (const char* keyword = tok::getKeywordSpelling(kind)) {
          token.setIdentifierInfo(preprocessor.getIdentifierInfo(keyword));
        }
      }
    };
    add({tok::l_paren, tok::kw_void, tok::r_paren, tok::l_paren, tok::numeric_constant});
    tokens.back().setLiteralData("0");
    tokens.back().setLength(1);
    if (!arguments.empty()) add({tok::plus, tok::kw_sizeof, tok::l_paren});
    int depth = 0;
    for (const Token& token : arguments) {
      if (token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace)) ++depth;
      if (token.isOneOf(tok::r_paren, tok::r_square, tok::r_brace)) --depth;
      if (depth == 0 && token.is(tok::comma)) {
        add({tok::r_paren, tok::plus, tok::kw_sizeof, tok::l_paren});
      } else {
        tokens.push_back(token);
      }
    }
    if (!arguments.empty()) add({tok::r_paren});
    add({tok::r_paren, tok::semi});
    preprocessor.EnterTokenStream(
        llvm::ArrayRef(tokens).copy(preprocessor.getPreprocessorAllocator()),
        /*DisableMacroExpansion=*/true, /*IsReinject=*/false);
  }

  clang::CompilerInstance& compiler_;
  const ParseOptions& options_;
  std::vector<Pragma>& pragmas_;
  Unit& unit_;
  bool follows_brace_ = false;
};

}  // namespace

bool is_inside_pragma(const clang::SourceManager& sources, clang::SourceLocation location,
                      std::span<const Pragma> pragmas) {
  return location.isValid() && std::ranges::any_of(pragmas, [&](const Pragma& pragma) {
           return sources.isPointWithin(sources.getExpansionLoc(location),
                                        sources.getExpansionLoc(pragma.location),
                                        sources.getExpansionLoc(pragma.end));
         });
}

SourceFile* source_file_at(const clang::SourceManager& sources, clang::SourceLocation place,
                           Unit& unit) {
  if (place.isMacroID() || sources.isInSystemHeader(place)) return nullptr;
  if (sources.isWrittenInMainFile(place)) return &unit;
  const clang::FileID id = sources.getFileID(place);
  const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(id);
  if (!entry) return nullptr;
  const std::filesystem::path path = sources.getFileManager().getCanonicalName(*entry).str();
  SourceFile& header = unit.headers[path];
  if (header.file.empty()) header = {.file = path, .text = sources.getBufferData(id).str()};
  return &header;
}

void handle_pragmas(clang::CompilerInstance& compiler, const ParseOptions& options,
                    std::vector<Pragma>& pragmas, Unit& unit) {
  compiler.getPreprocessor().AddPragmaHandler(new Handler(compiler, options, pragmas, unit));
}

}  // namespace halogen::frontend
