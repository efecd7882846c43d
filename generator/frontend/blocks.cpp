#include "generator/frontend/blocks.hpp"

#include <algorithm>

#include "generator/frontend/syntax.hpp"
#include "generator/frontend/types.hpp"

namespace halogen::frontend {
namespace {

using clang::SourceLocation;
using clang::Stmt;
using Statements = llvm::ArrayRef<Stmt*>;

bool writes_arrays(const Stmt& statement) {
  return contains(statement, [](const Stmt& part) {
    const auto* assignment = dyn_cast<clang::BinaryOperator>(&part);
    return assignment != nullptr && assignment->isAssignmentOp() &&
           !isa<clang::DeclRefExpr, clang::MemberExpr>(assignment->getLHS()->IgnoreParens());
  });
}

class Splitter {
 public:
  Splitter(const clang::FunctionDecl& function, const Directions& directions,
           const BlockHandlers& handlers)
      : function_(function),
        sources_(function.getASTContext().getSourceManager()),
        directions_(directions),
        handlers_(handlers) {}

  int count() const { return count_; }

  void split_after(const Stmt& statement, SourceLocation pragma) {
    const auto* block = dyn_cast<clang::CompoundStmt>(&statement);
    const std::vector<const Stmt*> parts = parts_of(statement);
    for (std::size_t n = 0; n < parts.size(); ++n) {
      if (sources_.isBeforeInTranslationUnit(end_of(*parts[n]), pragma)) continue;
      if (sources_.isBeforeInTranslationUnit(sources_.getExpansionLoc(parts[n]->getBeginLoc()),
                                             pragma)) {
        split_after(*parts[n], pragma);
      } else if (block != nullptr) {
        split(*block, n, n + 1, /*annotated=*/true);
      }
      return;
    }
  }

  void descend(const Stmt& statement) {
    // Inside a team, every thread would run the kernel.
    if (isa<clang::OMPExecutableDirective, clang::Expr, clang::DeclStmt>(statement)) return;
    if (const auto* block = dyn_cast<clang::CompoundStmt>(&statement))
      return split(*block, 0, block->size(), false);
    for (const Stmt* part : parts_of(statement)) descend(*part);
  }

 private:
  /// Clang ends an OpenMP directive, and so a statement that ends in one, at its pragma.
  SourceLocation end_of(const Stmt& statement) const {
    SourceLocation end = sources_.getExpansionRange(statement.getEndLoc()).getEnd();
    const std::vector<const Stmt*> parts = isa<clang::Expr, clang::DeclStmt>(statement)
                                               ? std::vector<const Stmt*>()
                                               : parts_of(statement);
    if (!parts.empty() && sources_.isBeforeInTranslationUnit(end, end_of(*parts.back())))
      end = end_of(*parts.back());
    return end;
  }

  /// The offset just past a statement and its semicolon, if it has a place of its own in this file.
  std::optional<std::size_t> boundary_after(const clang::CompoundStmt& block,
                                            std::size_t count) const {
    const clang::LangOptions& language = function_.getLangOpts();
    if (!is_in_file(block.getLBracLoc())) return std::nullopt;
    if (count == 0) return sources_.getFileOffset(block.getLBracLoc()) + 1;
    const Stmt& statement = *block.body_begin()[count - 1];
    SourceLocation end = end_of(statement);
    if (!is_in_file(end)) return std::nullopt;
    if (count < block.size() &&
        !sources_.isBeforeInTranslationUnit(
            end, sources_.getExpansionLoc(block.body_begin()[count]->getBeginLoc())))
      return std::nullopt;
    // A pragma is no place to end, so a block that follows one starts before it.
    if (is_pragma(statement) ||
        (isa<clang::OMPExecutableDirective>(statement) && parts_of(statement).empty()))
      return boundary_after(block, count - 1);
    const std::optional<clang::Token> next = clang::Lexer::findNextToken(end, sources_, language);
    const bool is_separate =
        count < block.size() && isa<clang::NullStmt>(block.body_begin()[count]);
    if (next && next->is(clang::tok::semi) && !is_separate) end = next->getLocation();
    return sources_.getFileOffset(clang::Lexer::getLocForEndOfToken(end, 0, sources_, language));
  }

  bool is_in_file(SourceLocation place) const {
    return sources_.isWrittenInSameFile(place, function_.getBody()->getBeginLoc());
  }

  bool is_pragma(const Stmt& statement) const {
    return std::ranges::contains(directions_.pragmas, statement.getBeginLoc(), &Pragma::location);
  }

  /// Draws `end` in until the run can stand in braces of its own.
  std::size_t fit(const clang::CompoundStmt& block, std::size_t start, std::size_t end) const {
    const Statements all(block.body_begin(), block.body_end());
    for (std::size_t n = end; n-- > start;) {
      const auto is_used_later = [&](const clang::Decl* declaration) {
        const auto* variable = dyn_cast<clang::VarDecl>(declaration);
        return variable == nullptr || isa<clang::DecompositionDecl>(variable) ||
               !is_plain(function_.getASTContext(), variable->getType()) ||
               llvm::any_of(all.drop_front(end),
                            [&](const Stmt* later) { return mentions(*later, *variable); });
      };
      const auto* declarations = dyn_cast<clang::DeclStmt>(all[n]);
      if (jumps(*all[n]) ||
          (declarations != nullptr && llvm::any_of(declarations->decls(), is_used_later)) ||
          (n + 1 == end && !boundary_after(block, end))) {
        end = n;
      }
    }
    return end;
  }

  void split(const clang::CompoundStmt& block, std::size_t start, std::size_t last,
             bool annotated) {
    const Statements all(block.body_begin(), block.body_end());
    while (start < last) {
      std::optional<Problem> refusal;
      std::size_t end = boundary_after(block, start) ? last : start;
      while ((end = fit(block, start, end)) > start) {
        const Statements run = all.slice(start, end - start);
        if (llvm::none_of(run, [](const Stmt* statement) { return has_loop(*statement); })) break;
        std::size_t reached = run.size();
        try {
          Function lifted = lift(function_, directions_, {run, annotated, &reached});
          if (lifted.program.stages.empty()) break;
          lifted.block = Span{*boundary_after(block, start), *boundary_after(block, end)};
          handlers_.lifted(std::move(lifted),
                           location_of(function_.getASTContext(), run[0]->getBeginLoc()));
          ++count_;
          break;
        } catch (const Problem& problem) {
          if (problem.severity != Problem::Severity::kRefusal) throw;
          refusal = problem;
          end = start + std::min(reached, run.size() - 1);
        }
      }
      if (end == start) leave(*all[end++], refusal);
      start = end;
    }
  }

  void leave(const Stmt& statement, const std::optional<Problem>& refusal) {
    const int before = count_;
    // A call for each row of a nest would cost more than it gains.
    if (!is_loop(statement) || !refusal || refusal->tag == "opaque-call" ||
        refusal->tag == "layout" || refusal->tag == "outer-loop" || refusal->tag == "unsupported" ||
        refusal->tag == "side-effect") {
      const int warnings = warnings_;
      descend(statement);
      if (warnings_ > warnings) return;
    }
    // A callee that calls MPI or the like is meant to stay, whatever loops it has.
    if (count_ > before || !refusal ||
        !(writes_arrays(statement) ||
          (refusal->tag != "opaque-call" && has_loop(statement) && !is_loop(statement))))
      return;
    ++warnings_;
    handlers_.refused(*refusal);
  }

  const clang::FunctionDecl& function_;
  const clang::SourceManager& sources_;
  const Directions& directions_;
  const BlockHandlers& handlers_;
  int count_ = 0;
  int warnings_ = 0;
};

}  // namespace

int lift_blocks(const clang::FunctionDecl& function, const Directions& directions,
                SourceLocation pragma, const BlockHandlers& handlers) {
  Splitter splitter(function, directions, handlers);
  if (pragma.isValid()) {
    splitter.split_after(*function.getBody(),
                         function.getASTContext().getSourceManager().getExpansionLoc(pragma));
  } else {
    splitter.descend(*function.getBody());
  }
  return splitter.count();
}

}  // namespace halogen::frontend
