// Finds the preprocessor conditions that select a function's code, so that the host file can check
// that it is compiled under the macros that its kernel was generated for.
//
// A conditional group, from #if to #endif, is relevant to a function if it overlaps the function or
// a declaration that this references, may declare an overload of one, or defines a macro that those
// use, transitively. The host file evaluates each relevant condition again at its end.
//
//   #ifdef FP_FAST_FMA      // Generated without -march, this is false. Compiled with -march=native
//   return fma(a, b, c);    // it is true, so the host file stops with an #error.
//   #endif
//
// At its start, where only flags have defined macros, the host file also compares the value of each
// macro that a flag defines or can override, unless only unrelated bodies and initialisers expand
// it.
#pragma once

#include <clang/Lex/MacroInfo.h>
#include <clang/Lex/PPCallbacks.h>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "generator/frontend/clang.hpp"
#include "generator/frontend/compiler/referenced_declarations.hpp"
#include "generator/frontend/unit.hpp"

namespace halogen::frontend {

class Conditionals : public clang::PPCallbacks {
 public:
  /// Only the code at locations that satisfy `is_user_code` is recorded.
  Conditionals(clang::Preprocessor& preprocessor,
               std::function<bool(clang::SourceLocation)> is_user_code)
      : preprocessor_(preprocessor), is_user_code_(std::move(is_user_code)) {}

  /// Whether the user's code has a conditional, or expands a macro that is builtin or from a system
  /// header. Otherwise no two preprocessors can disagree on it.
  bool depends_on_preprocessor() const { return !groups_.empty() || expands_system_macro_; }

  /// `declarations` are those that `function` references.
  void add_dependences(const clang::FunctionDecl& function,
                       std::span<const clang::NamedDecl* const> declarations,
                       MacroDependences& dependences) const;

  MacroCondition test_definition(const std::string& macro_name, const ir::Location& where) const;

  void If(clang::SourceLocation location, clang::SourceRange condition,
          ConditionValueKind value) override;
  void Elif(clang::SourceLocation location, clang::SourceRange condition, ConditionValueKind value,
            clang::SourceLocation start) override;
  void Ifdef(clang::SourceLocation location, const clang::Token& name,
             const clang::MacroDefinition& macro) override;
  void Ifndef(clang::SourceLocation location, const clang::Token& name,
              const clang::MacroDefinition& macro) override;
  void Elifdef(clang::SourceLocation location, const clang::Token& name,
               const clang::MacroDefinition& macro) override;
  void Elifndef(clang::SourceLocation location, const clang::Token& name,
                const clang::MacroDefinition& macro) override;
  using PPCallbacks::Elifdef;
  using PPCallbacks::Elifndef;
  void Endif(clang::SourceLocation location, clang::SourceLocation start) override;
  void MacroDefined(const clang::Token& name, const clang::MacroDirective* macro) override;
  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition& macro,
                      const clang::MacroDirective* directive) override;
  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro,
                    clang::SourceRange range, const clang::MacroArgs* arguments) override;

 private:
  struct Condition {
    clang::SourceLocation location;
    std::vector<std::string> tokens;
    bool value;
  };
  struct Group {
    clang::SourceRange range;
    std::vector<Condition> conditions;
    std::set<std::string> defined_macros;  ///< Or undefined, in any arm.
    std::set<std::string> outer_tokens;  ///< Of all arms, but not of the functions' bodies in them.
  };

  std::vector<std::string> read_tokens(clang::SourceRange range) const;
  void add_condition(clang::SourceLocation location, std::vector<std::string> tokens, bool value);
  bool overlaps(clang::SourceRange region, clang::SourceRange range) const;
  const DeclarationSummary& get_summary(const clang::ASTContext& context) const;
  MacroValue describe_value(const std::string& name, const clang::MacroInfo& macro) const;
  void add_values(const clang::ASTContext& context, std::span<const clang::SourceRange> ranges,
                  MacroDependences& dependences) const;
  bool may_redeclare(const Group& group,
                     std::span<const clang::NamedDecl* const> declarations) const;
  bool is_repeatable(const Condition& condition) const;

  clang::Preprocessor& preprocessor_;
  std::function<bool(clang::SourceLocation)> is_user_code_;
  std::vector<Condition> open_conditions_;  ///< Of the groups that have not ended, outermost first.
  std::vector<Group> groups_;
  std::multimap<std::string, clang::SourceRange> user_macros_;  ///< Each #define and #undef.
  std::set<const clang::MacroInfo*> default_macros_;  ///< As in `#ifndef X` and then `#define X`.
  /// Where the code expands each of those, and each macro of the command line.
  std::map<std::pair<std::string, const clang::MacroInfo*>, std::vector<clang::SourceLocation>>
      expansions_;
  mutable std::optional<DeclarationSummary> summary_;  ///< Found on first use.
  bool expands_system_macro_ = false;
};

}  // namespace halogen::frontend
