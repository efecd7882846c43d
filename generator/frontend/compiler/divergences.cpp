#include "generator/frontend/compiler/divergences.hpp"

#include <algorithm>
#include <ranges>

#include "generator/frontend/compiler/macro_views.hpp"
#include "generator/frontend/compiler/referenced_declarations.hpp"
#include "generator/frontend/refusal.hpp"
#include "generator/frontend/types.hpp"

namespace halogen::frontend {
namespace {

[[noreturn]] void refuse_dependence(const clang::FunctionDecl& function,
                                    const clang::NamedDecl& declaration,
                                    const std::string& divergence) {
  refuse(location_of(function.getASTContext(), function.getLocation()), "compiler",
         fmt::format("'{}' depends on {}", declaration.getNameAsString(), divergence),
         "that line, a macro in it or an #if around it uses what only one of the compilers has; "
         "write it for both, or pass what it computes as a parameter");
}

}  // namespace

Divergences::Divergences(clang::ASTContext& context, Inputs inputs)
    : context_(context), inputs_(std::move(inputs)) {
  if (inputs_.depends_on_preprocessor || !inputs_.errors.empty()) find_divergences();
}

Divergences::LineRange Divergences::resolve_range(clang::SourceRange range) {
  const clang::SourceManager& sources = context_.getSourceManager();
  const clang::CharSourceRange expansion = sources.getExpansionRange(range);
  const clang::PresumedLoc first = sources.getPresumedLoc(expansion.getBegin());
  const clang::PresumedLoc last = sources.getPresumedLoc(expansion.getEnd());
  if (first.isInvalid() || last.isInvalid()) return {};
  const auto [entry, is_new] = resolved_files_.try_emplace(first.getFilename());
  if (is_new) entry->second = resolve_file_name(inputs_.command.directory, first.getFilename());
  return {entry->second, first.getLine(), std::max(first.getLine(), last.getLine())};
}

void Divergences::find_divergences() {
  has_compared_ = true;
  Outputs outputs = inputs_.preprocess();
  for (const fs::path& file : std::views::keys(outputs.compiler)) outputs.clang[file];
  const std::string cause = fmt::format("which '{}' and Clang preprocess differently",
                                        llvm::join(inputs_.command.compiler, " "));
  const auto add_divergence = [&](const fs::path& file, unsigned line, const std::string& reason) {
    divergences_[file].try_emplace(
        line, fmt::format("{}:{}, {}", file.filename().string(), line, reason));
  };
  for (const auto& [file, lines] : outputs.clang) {
    for (const unsigned line : find_differing_lines(lines, outputs.compiler[file]))
      add_divergence(file, line, cause);
  }
  for (const ClangError& error : inputs_.errors) {
    for (const clang::SourceLocation location : error.locations) {
      const LineRange range = resolve_range(location);
      add_divergence(range.file, range.first_line,
                     fmt::format("which Clang rejects ({})", error.message));
    }
  }

  const auto is_user_file = [&](const fs::path& file) {
    return !is_toolchain_path(inputs_.compiler, file.native());
  };
  if (inputs_.errors.empty() && std::ranges::none_of(std::views::keys(divergences_), is_user_file))
    return;

  const DeclarationSummary summary = summarize_declarations(context_);
  std::vector<LineRange> bodies;
  for (const clang::SourceRange body : summary.function_bodies)
    bodies.push_back(resolve_range(body));
  for (auto& [file, lines] : outputs.clang) {
    if (!is_user_file(file)) continue;
    // Clang drops a statement that uses an invalid declaration, without another error.
    for (const auto& [line, content] : lines) {
      const auto name = std::ranges::find_if(content.tokens, [&](const std::string& token) {
        return summary.invalid_names.contains(token);
      });
      if (name != content.tokens.end())
        add_divergence(file, line,
                       fmt::format("where Clang rejects the declaration of '{}'", *name));
    }
    if (!divergences_.contains(file)) continue;
    for (const auto& [line, divergence] : divergences_[file]) {
      if (std::ranges::any_of(bodies, [&](const LineRange& body) {
            return body.first_line < line && line <= body.last_line && body.file == file;
          }))
        continue;
      std::set<std::string>& tokens = declaring_lines_[divergence];
      tokens.insert_range(lines[line].tokens);
      tokens.insert_range(outputs.compiler[file][line].tokens);
    }
  }
}

void Divergences::check_range(const clang::NamedDecl& declaration,
                              const clang::FunctionDecl& function) {
  if (is_standard_declaration(declaration) || is_in_runtime(&declaration)) return;
  if (!has_compared_ &&
      is_in_toolchain(inputs_.compiler, context_.getSourceManager(), declaration.getLocation()))
    find_divergences();
  if (divergences_.empty()) return;
  for (const clang::Decl* redeclaration : declaration.redecls()) {
    const LineRange range = resolve_range(redeclaration->getSourceRange());
    const auto lines = divergences_.find(range.file);
    if (lines == divergences_.end()) continue;
    const auto found = lines->second.lower_bound(range.first_line);
    if (found != lines->second.end() && found->first <= range.last_line)
      refuse_dependence(function, declaration, found->second);
  }
}

void Divergences::check_name(const clang::NamedDecl& declaration,
                             const clang::FunctionDecl& function) const {
  for (const auto& [divergence, tokens] : declaring_lines_) {
    if (may_affect_declaration(tokens, declaration))
      refuse_dependence(function, declaration, divergence);
  }
}

void Divergences::check_function(const clang::FunctionDecl& function,
                                 std::span<const clang::NamedDecl* const> declarations) {
  if (!inputs_.unsupported_mode.empty()) {
    refuse(location_of(context_, function.getLocation()), "compiler", inputs_.unsupported_mode,
           "compile this file without that option, and with SSE arithmetic on x86");
  }
  check_range(function, function);
  for (const clang::NamedDecl* declaration : declarations) {
    check_range(*declaration, function);
    check_name(*declaration, function);
  }
}

}  // namespace halogen::frontend
