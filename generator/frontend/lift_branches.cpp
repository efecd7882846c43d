// The branches that a validator can watch the source take.
#include <clang/Lex/Lexer.h>

#include <algorithm>

#include "generator/frontend/lifter.hpp"

namespace halogen::frontend {

ir::Expr Lifter::decision(const clang::Expr* expression, clang::SourceLocation token) {
  const ir::Expr condition = truth(expression);
  if (!condition->is_constant()) note_branch(expression->getSourceRange(), token, false);
  return condition;
}

void Lifter::note_branch(clang::SourceRange range, clang::SourceLocation token, bool is_label) {
  const clang::SourceManager& sources = context_.getSourceManager();
  // A macro may use the same text in other ways too.
  if (token.isMacroID() || sources.isInSystemHeader(token) || is_in_runtime(frame_->function))
    return;
  const clang::CharSourceRange written = clang::Lexer::makeFileCharRange(
      clang::CharSourceRange::getTokenRange(range), sources, context_.getLangOpts());
  const clang::OptionalFileEntryRef file = sources.getFileEntryRefForID(sources.getFileID(token));
  if (written.isInvalid() || !file || !sources.isWrittenInSameFile(written.getBegin(), token))
    return;

  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(clang::Lexer::getSourceText(written, sources, context_.getLangOpts()), words);
  const ir::Location where = location_of(context_, written.getBegin());
  const std::size_t end = sources.getFileOffset(written.getEnd());
  Branch branch{
      sources.isWrittenInMainFile(token) ? ""
                                         : sources.getFileManager().getCanonicalName(*file).str(),
      {is_label ? end : sources.getFileOffset(written.getBegin()), end},
      fmt::format("{}\t{}\t{}\t{}", where.file, where.line,
                  sources.getSpellingColumnNumber(written.getBegin()), llvm::join(words, " "))};
  if (!std::ranges::contains(result_.branches, branch.description, &Branch::description))
    result_.branches.push_back(std::move(branch));
}

}  // namespace halogen::frontend
