#include "generator/frontend/compiler/token_comparison.hpp"

#include <clang/Lex/LiteralSupport.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace halogen::frontend {
namespace {

/// GCC prints a non-ASCII identifier with universal character names.
std::string normalize_token(const clang::Token& token, llvm::StringRef spelling) {
  if (!token.hasUCN() || token.isLiteral()) return spelling.str();
  llvm::SmallString<32> expanded;
  clang::expandUCNs(expanded, spelling);
  return expanded.str().str();
}

/// `literal` is a line marker's file name, in quotes. Clang writes non-ASCII bytes in octal.
std::string unquote_file_name(llvm::StringRef literal) {
  std::string name;
  for (llvm::StringRef rest = literal.drop_front().drop_back(); !rest.empty();) {
    unsigned byte = 0;
    const bool is_octal = rest.consume_front("\\") && !rest.take_front(3).getAsInteger(8, byte);
    name += is_octal ? static_cast<char>(byte) : rest.front();
    rest = rest.substr(is_octal ? 3 : 1);
  }
  return name;
}

/// Resolves each file name once. The C++ library is most of the text, and is never lifted, so its
/// files are null.
class FileIndex {
 public:
  FileIndex(PreprocessedUnit& unit, const fs::path& directory,
            const CompilerConfiguration& compiler)
      : unit_(unit), directory_(directory), compiler_(compiler) {}

  PreprocessedFile* get_file(llvm::StringRef name) {
    const auto [entry, is_new] = files_.try_emplace(name, nullptr);
    if (is_new) {
      const fs::path path = resolve_file_name(directory_, name);
      if (!is_toolchain_path(compiler_, path.native()) || !path.native().contains("/c++/"))
        entry->second = &unit_[path];
    }
    return entry->second;
  }

 private:
  PreprocessedUnit& unit_;
  const fs::path& directory_;
  const CompilerConfiguration& compiler_;
  llvm::StringMap<PreprocessedFile*> files_;
};

bool is_compiler_specific(const clang::Preprocessor& preprocessor, const clang::Token& token) {
  if (!token.getLocation().isMacroID()) return false;
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  const clang::SourceLocation spelling = sources.getSpellingLoc(token.getLocation());
  if (!sources.isWrittenInScratchSpace(spelling))
    return sources.getFilename(spelling).ends_with("/tgmath.h");
  return clang::tok::isStringLiteral(token.getKind()) ||
         clang::Lexer::getImmediateMacroName(token.getLocation(), sources,
                                             preprocessor.getLangOpts()) == "__LINE__";
}

/// Of the pragmas, only `pack` changes what a declaration means.
void add_pack_pragma(PreprocessedFile* file, unsigned line_number) {
  if (file != nullptr) (*file)[line_number].tokens.append_range(Command{"pragma", "pack", ";"});
}

class PackHandler : public clang::PragmaHandler {
 public:
  explicit PackHandler(FileIndex& index) : PragmaHandler("pack"), index_(index) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& /*first*/) override {
    const clang::PresumedLoc location =
        preprocessor.getSourceManager().getPresumedLoc(introducer.Loc);
    add_pack_pragma(index_.get_file(location.getFilename()), location.getLine());
  }

 private:
  FileIndex& index_;
};

bool is_at_statement_boundary(const std::vector<std::string>& tokens) {
  return tokens.empty() || tokens.back() == ";" || tokens.back() == "{" || tokens.back() == "}";
}

}  // namespace

fs::path resolve_file_name(const fs::path& directory, std::string_view name) {
  std::error_code ignored;
  return fs::weakly_canonical(directory / name, ignored);
}

PreprocessedUnit read_preprocessed_text(const std::string& text, const fs::path& directory,
                                        const CompilerConfiguration& compiler,
                                        const clang::LangOptions& language) {
  PreprocessedUnit unit;
  FileIndex index(unit, directory, compiler);
  PreprocessedFile* file = index.get_file("");
  unsigned line_number = 1;
  std::size_t directive_length = 0;  // In tokens so far, or 0 outside a directive.
  bool is_line_marker = false;
  const char* counted_end = text.c_str();
  clang::Lexer lexer({}, language, text.c_str(), text.c_str(), text.c_str() + text.size());
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
    const llvm::StringRef spelling(lexer.getBufferLocation() - token.getLength(),
                                   token.getLength());
    line_number += std::count(counted_end, spelling.begin(), '\n');
    counted_end = spelling.begin();
    if (token.isAtStartOfLine()) {
      directive_length = token.is(clang::tok::hash) ? 1 : 0;
    } else if (directive_length > 0) {
      ++directive_length;
    }
    if (directive_length == 0) {
      if (file != nullptr) (*file)[line_number].tokens.push_back(normalize_token(token, spelling));
    } else if (directive_length == 2) {
      // A line marker, `# 12 "file"`, gives the number of the next line.
      is_line_marker = llvm::to_integer(spelling, line_number, 10);
      if (is_line_marker) --line_number;
    } else if (directive_length == 3 && is_line_marker) {
      file = index.get_file(unquote_file_name(spelling));
    } else if (directive_length == 3 && spelling == "pack") {
      add_pack_pragma(file, line_number);
    }
  }
  return unit;
}

PreprocessedUnit collect_tokens(clang::Preprocessor& preprocessor, const fs::path& directory,
                                const CompilerConfiguration& compiler) {
  PreprocessedUnit unit;
  FileIndex index(unit, directory, compiler);
  preprocessor.IgnorePragmas();
  preprocessor.AddPragmaHandler(new PackHandler(index));
  preprocessor.EnterMainSourceFile();
  llvm::SmallString<64> buffer;
  for (clang::Token token; preprocessor.Lex(token), token.isNot(clang::tok::eof);) {
    if (token.isAnnotation()) continue;
    const clang::PresumedLoc location =
        preprocessor.getSourceManager().getPresumedLoc(token.getLocation());
    PreprocessedFile* file = index.get_file(location.getFilename());
    if (file == nullptr) continue;
    PreprocessedLine& line = (*file)[location.getLine()];
    if (is_compiler_specific(preprocessor, token)) {
      line.is_partial = true;
    } else {
      line.tokens.push_back(normalize_token(token, preprocessor.getSpelling(token, buffer)));
    }
  }
  return unit;
}

std::vector<unsigned> find_differing_lines(const PreprocessedFile& clang_file,
                                           const PreprocessedFile& compiler_file) {
  std::set line_numbers(std::from_range, std::views::keys(clang_file));
  line_numbers.insert_range(std::views::keys(compiler_file));
  std::vector<unsigned> differing_lines;
  // A statement's lines are compared together. Compilers assign the tokens of a multi-line macro
  // call to different lines, and a line that only one of them has may extend a declaration.
  std::vector<unsigned> pending_lines;
  PreprocessedLine ours;
  std::vector<std::string> theirs;
  for (const unsigned line_number : line_numbers) {
    pending_lines.push_back(line_number);
    if (const auto line = clang_file.find(line_number); line != clang_file.end()) {
      ours.tokens.append_range(line->second.tokens);
      ours.is_partial |= line->second.is_partial;
    }
    if (const auto line = compiler_file.find(line_number); line != compiler_file.end())
      theirs.append_range(line->second.tokens);
    if (line_number != *line_numbers.rbegin() &&
        !(is_at_statement_boundary(ours.tokens) && is_at_statement_boundary(theirs)))
      continue;
    const auto is_in_theirs = [&](const std::string& token) {
      return std::ranges::contains(theirs, token);
    };
    const bool is_equal =
        ours.is_partial ? std::ranges::all_of(ours.tokens, is_in_theirs) : ours.tokens == theirs;
    if (!is_equal) differing_lines.append_range(pending_lines);
    pending_lines.clear();
    ours = {};
    theirs.clear();
  }
  return differing_lines;
}

}  // namespace halogen::frontend
