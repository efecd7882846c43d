#include "generator/frontend/compiler/conditionals.hpp"

#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <ranges>

#include "generator/frontend/types.hpp"

namespace halogen::frontend {
namespace {

using clang::SourceLocation;
using clang::SourceRange;

/// Whether the text of a group can only select pragmas of the compiler and system headers, as
/// around `#pragma omp`. It then changes no result.
bool has_only_compiler_directives(llvm::StringRef text) {
  static const llvm::Regex kDirective(
      "^(# *(if|el|endif|include *<|pragma +(omp|acc|GCC|clang|unroll|ivdep)).*)?$");
  return llvm::all_of(llvm::drop_begin(llvm::split(text, '\n')),
                      [](llvm::StringRef line) { return kDirective.match(line.trim()); });
}

}  // namespace

std::vector<std::string> Conditionals::read_tokens(SourceRange range) const {
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  const std::string text = clang::Lexer::getSourceText(sources.getExpansionRange(range), sources,
                                                       preprocessor_.getLangOpts())
                               .str();
  clang::Lexer lexer({}, preprocessor_.getLangOpts(), text.c_str(), text.c_str(),
                     text.c_str() + text.size());
  std::vector<std::string> tokens;
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);)
    tokens.emplace_back(lexer.getBufferLocation() - token.getLength(), token.getLength());
  return tokens;
}

void Conditionals::add_condition(SourceLocation location, std::vector<std::string> tokens,
                                 bool value) {
  open_conditions_.push_back({location, std::move(tokens), value});
}

void Conditionals::If(SourceLocation location, SourceRange condition, ConditionValueKind value) {
  if (!is_user_code_(location) || value == CVK_NotEvaluated) return;
  // The range of the condition starts too late if that starts with a macro, so the keyword is read
  // too.
  std::vector<std::string> tokens = read_tokens({location, condition.getEnd()});
  if (!tokens.empty())
    add_condition(location, {tokens.begin() + 1, tokens.end()}, value == CVK_True);
}

void Conditionals::Elif(SourceLocation location, SourceRange condition, ConditionValueKind value,
                        SourceLocation /*start*/) {
  If(location, condition, value);
}

void Conditionals::Ifdef(SourceLocation location, const clang::Token& name,
                         const clang::MacroDefinition& macro) {
  if (is_user_code_(location))
    add_condition(location, {"defined", preprocessor_.getSpelling(name)}, static_cast<bool>(macro));
}

void Conditionals::Ifndef(SourceLocation location, const clang::Token& name,
                          const clang::MacroDefinition& macro) {
  Ifdef(location, name, macro);
}

void Conditionals::Elifdef(SourceLocation location, const clang::Token& name,
                           const clang::MacroDefinition& macro) {
  Ifdef(location, name, macro);
}

void Conditionals::Elifndef(SourceLocation location, const clang::Token& name,
                            const clang::MacroDefinition& macro) {
  Ifdef(location, name, macro);
}

void Conditionals::Endif(SourceLocation location, SourceLocation start) {
  if (!is_user_code_(location)) return;
  const auto first = std::ranges::find(open_conditions_, start, &Condition::location);
  Group& group = groups_.emplace_back(SourceRange(start, location),
                                      std::vector(first, open_conditions_.end()));
  open_conditions_.erase(first, open_conditions_.end());
  if (has_only_compiler_directives(clang::Lexer::getSourceText(
          clang::CharSourceRange::getTokenRange(group.range), preprocessor_.getSourceManager(),
          preprocessor_.getLangOpts())))
    group.conditions.clear();
  const std::vector<std::string> tokens = read_tokens(group.range);
  int body_depth = 0;
  for (const auto& [previous, token] : tokens | std::views::pairwise) {
    if (token == "{" && (body_depth > 0 || previous == ")" || previous == "const")) ++body_depth;
    if (body_depth == 0) group.outer_tokens.insert(token);
    if (token == "}" && body_depth > 0) --body_depth;
  }
  for (const auto& [hash, directive, name] : tokens | std::views::adjacent<3>) {
    if (hash == "#" && (directive == "define" || directive == "undef"))
      group.defined_macros.insert(name);
  }
}

void Conditionals::MacroDefined(const clang::Token& name, const clang::MacroDirective* macro) {
  if (!is_user_code_(name.getLocation())) return;
  const std::string spelling = preprocessor_.getSpelling(name);
  user_macros_.emplace(
      spelling, SourceRange(name.getLocation(), macro->getMacroInfo()->getDefinitionEndLoc()));
  if (macro->getPrevious() == nullptr && !open_conditions_.empty() &&
      std::ranges::contains(open_conditions_.back().tokens, spelling))
    default_macros_.insert(macro->getMacroInfo());
}

void Conditionals::MacroUndefined(const clang::Token& name, const clang::MacroDefinition& /*macro*/,
                                  const clang::MacroDirective* /*directive*/) {
  if (is_user_code_(name.getLocation()))
    user_macros_.emplace(preprocessor_.getSpelling(name), name.getLocation());
}

void Conditionals::MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro,
                                SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) {
  const clang::MacroInfo& definition = *macro.getMacroInfo();
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  const bool is_from_flag = !definition.isBuiltinMacro() &&
                            sources.getFilename(definition.getDefinitionLoc()).empty() &&
                            !name.getIdentifierInfo()->getName().starts_with("__");
  if ((is_from_flag || default_macros_.contains(&definition)) &&
      !preprocessor_.isParsingIfOrElifDirective() && is_user_code_(name.getLocation()))
    expansions_[{preprocessor_.getSpelling(name), &definition}].push_back(
        sources.getExpansionLoc(name.getLocation()));
  expands_system_macro_ =
      expands_system_macro_ ||
      (is_user_code_(name.getLocation()) &&
       (definition.isBuiltinMacro() || sources.isInSystemHeader(definition.getDefinitionLoc())));
}

/// A range also counts as standing at each #include that leads to it.
bool Conditionals::overlaps(SourceRange region, SourceRange range) const {
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  const clang::FileID file = sources.getFileID(region.getBegin());
  range = sources.getExpansionRange(range).getAsRange();
  while (range.isValid() && sources.getFileID(range.getBegin()) != file)
    range = sources.getIncludeLoc(sources.getFileID(range.getBegin()));
  return range.isValid() && range.getBegin() <= region.getEnd() &&
         region.getBegin() <= range.getEnd();
}

const DeclarationSummary& Conditionals::get_summary(const clang::ASTContext& context) const {
  if (!summary_) summary_ = summarize_declarations(context);
  return *summary_;
}

bool Conditionals::may_redeclare(const Group& group,
                                 std::span<const clang::NamedDecl* const> declarations) const {
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  // A library's conditionals mention common names, such as max, in the library's own namespace.
  if (sources.isInSystemHeader(group.range.getBegin())) return false;
  const auto affected =
      std::ranges::find_if(declarations, [&](const clang::NamedDecl* declaration) {
        return may_affect_declaration(group.outer_tokens, *declaration);
      });
  if (affected == declarations.end()) return false;
  return std::ranges::none_of(
      get_summary((*affected)->getASTContext()).function_bodies, [&](SourceRange body) {
        return sources.isWrittenInSameFile(body.getBegin(), group.range.getBegin()) &&
               body.fullyContains(group.range);
      });
}

/// Whether it has the same value at the end of the host file as where it stands.
bool Conditionals::is_repeatable(const Condition& condition) const {
  const auto is_later = [&](SourceLocation location) {
    return location.isValid() &&
           preprocessor_.getSourceManager().isBeforeInTranslationUnit(condition.location, location);
  };
  std::vector<std::string> tokens = condition.tokens;
  // The list grows by the definitions of the user's macros in it.
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const std::string token = tokens[index];
    const clang::MacroInfo* macro =
        preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(token));
    if (token.starts_with("__has_include") || token == "__LINE__" || token == "__COUNTER__" ||
        token == "__INCLUDE_LEVEL__" || token == "##" ||
        (macro != nullptr && is_later(macro->getDefinitionLoc())))
      return false;
    const auto [first, last] = user_macros_.equal_range(token);
    for (const SourceRange directive : std::views::values(std::ranges::subrange(first, last))) {
      if (is_later(directive.getBegin())) return false;
      for (const std::string& part : read_tokens(directive)) {
        if (!std::ranges::contains(tokens, part)) tokens.push_back(part);
      }
    }
  }
  return true;
}

MacroCondition Conditionals::test_definition(const std::string& macro_name,
                                             const ir::Location& where) const {
  return {"defined " + macro_name, preprocessor_.isMacroDefined(macro_name),
          fmt::format("{}:{}", where.file, where.line)};
}

MacroValue Conditionals::describe_value(const std::string& name,
                                        const clang::MacroInfo& macro) const {
  MacroValue value{default_macros_.contains(&macro), name};
  if (macro.isFunctionLike()) {
    value.invocation += fmt::format(
        "({})", fmt::join(macro.params() | std::views::transform([](const auto* parameter) {
                            return parameter->getName().str();
                          }),
                          ","));
  }
  std::string text;
  for (const clang::Token& token : macro.tokens()) {
    const clang::IdentifierInfo* identifier = token.getIdentifierInfo();
    if (token.isOneOf(clang::tok::hash, clang::tok::hashhash) || token.hasUCN() ||
        (identifier != nullptr && identifier->hadMacroDefinition()))
      return value;
    text +=
        (token.hasLeadingSpace() && !text.empty() ? " " : "") + preprocessor_.getSpelling(token);
  }
  if (!macro.isVariadic() && std::ranges::count(text, '(') == std::ranges::count(text, ')'))
    value.expansion = text;
  return value;
}

void Conditionals::add_values(const clang::ASTContext& context, std::span<const SourceRange> ranges,
                              MacroDependences& dependences) const {
  const clang::SourceManager& sources = context.getSourceManager();
  const auto lies_in = [&](std::span<const SourceRange> regions, SourceLocation location) {
    return std::ranges::any_of(regions, [&](SourceRange region) {
      return overlaps(sources.getExpansionRange(region).getAsRange(), location);
    });
  };
  // Elsewhere, it may select a specialisation, a namespace or a header.
  const auto is_relevant = [&](SourceLocation location) {
    return lies_in(ranges, location) || (!lies_in(get_summary(context).function_bodies, location) &&
                                         !lies_in(get_summary(context).initializers, location));
  };
  for (const auto& [key, locations] : expansions_) {
    const auto& [name, macro] = key;
    const MacroValue value = describe_value(name, *macro);
    // A default from -include is defined before the check, like one from a flag.
    const bool is_checkable = value.expansion || !value.is_default ||
                              overlaps({sources.getLocForStartOfFile(sources.getMainFileID()),
                                        sources.getLocForEndOfFile(sources.getMainFileID())},
                                       macro->getDefinitionLoc());
    if (is_checkable && std::ranges::any_of(locations, is_relevant))
      dependences.values.emplace(name, value);
  }
}

void Conditionals::add_dependences(const clang::FunctionDecl& function,
                                   std::span<const clang::NamedDecl* const> declarations,
                                   MacroDependences& dependences) const {
  if (groups_.empty() && expansions_.empty()) return;
  std::vector<SourceRange> ranges = {function.getSourceRange()};
  for (const clang::NamedDecl* declaration : declarations) {
    if (is_standard_declaration(*declaration) || !is_user_code_(declaration->getLocation()))
      continue;
    for (const clang::Decl* redeclaration : declaration->redecls())
      ranges.push_back(redeclaration->getSourceRange());
  }
  std::set<std::string> names;
  const auto add_names = [&](const std::vector<std::string>& tokens) {
    for (const std::string& token : tokens) {
      if (!names.insert(token).second) continue;
      const auto [first, last] = user_macros_.equal_range(token);
      ranges.append_range(std::views::values(std::ranges::subrange(first, last)));
    }
  };

  std::set<const Group*> relevant_groups;
  // Each round reads the ranges that the last one added, and ends with the groups that they reach.
  std::size_t read_count = 0;
  for (bool has_new_group = true; std::exchange(has_new_group, false);) {
    while (read_count < ranges.size()) add_names(read_tokens(ranges[read_count++]));
    for (const Group& group : groups_) {
      // Where a group around the function is not taken, there is no call of the kernel.
      if (group.conditions.empty() || relevant_groups.contains(&group) ||
          overlaps(group.range, function.getLocation()))
        continue;
      if (!may_redeclare(group, declarations) &&
          std::ranges::none_of(ranges,
                               [&](SourceRange range) { return overlaps(group.range, range); }) &&
          std::ranges::none_of(group.defined_macros,
                               [&](const std::string& name) { return names.contains(name); }))
        continue;
      relevant_groups.insert(&group);
      has_new_group = true;
      for (const Condition& condition : group.conditions) {
        add_names(condition.tokens);
        const ir::Location where = location_of(function.getASTContext(), condition.location);
        if (is_repeatable(condition))
          dependences.conditions.insert({llvm::join(condition.tokens, " "), condition.value,
                                         fmt::format("{}:{}", where.file, where.line)});
      }
    }
  }
  add_values(function.getASTContext(), ranges, dependences);
}

}  // namespace halogen::frontend
