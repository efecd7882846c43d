#include "generator/frontend/compiler/macro_views.hpp"

#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <llvm/Support/Regex.h>

namespace halogen::frontend {
namespace {

/// The user's definitions are parsed under this prefix, and then bound to their real names.
constexpr std::string_view kUserViewPrefix = "__halogen_user_view_";
/// Its definition marks the end of those.
constexpr std::string_view kEndMarker = "__halogen_end_of_predefines";

bool configures_libraries(const std::string& macro_name) {
  static const llvm::Regex kReservedOption(
      "^__(FP_FAST_.*|STDC_WANT_.*|STDC_.*_MACROS|FAST_MATH__|FINITE_MATH_ONLY__)$");
  return !macro_name.starts_with("__") || kReservedOption.match(macro_name);
}

class MacroViews : public clang::PPCallbacks {
 public:
  MacroViews(clang::Preprocessor& preprocessor, const CompilerConfiguration& compiler)
      : preprocessor_(preprocessor), compiler_(compiler) {}

  void MacroDefined(const clang::Token& token, const clang::MacroDirective* /*macro*/) override {
    if (has_views_) return;
    clang::IdentifierInfo* identifier = token.getIdentifierInfo();
    llvm::StringRef name = identifier->getName();
    if (name == llvm::StringRef(kEndMarker)) {
      has_views_ = true;
      select_view(token.getLocation());
    } else if (name.consume_front(kUserViewPrefix)) {
      inactive_view_[preprocessor_.getIdentifierInfo(name)] =
          preprocessor_.getMacroInfo(identifier);
    } else if (!configures_libraries(name.str()) || !compiler_.macros.contains(name.str())) {
      inactive_view_[identifier] = nullptr;
    }
  }

  void FileChanged(clang::SourceLocation location, FileChangeReason /*reason*/,
                   clang::SrcMgr::CharacteristicKind /*kind*/,
                   clang::FileID /*previous*/) override {
    if (has_views_) select_view(location);
  }

 private:
  void select_view(clang::SourceLocation location) {
    const bool in_toolchain =
        is_in_toolchain(compiler_, preprocessor_.getSourceManager(), location);
    if (std::exchange(in_toolchain_, in_toolchain) == in_toolchain) return;
    for (auto& [name, inactive] : inactive_view_) {
      clang::MacroInfo* next = std::exchange(inactive, preprocessor_.getMacroInfo(name));
      if (next != nullptr) {
        preprocessor_.appendDefMacroDirective(name, next, location);
      } else if (inactive != nullptr) {
        preprocessor_.appendMacroDirective(name, new (preprocessor_.getPreprocessorAllocator())
                                                     clang::UndefMacroDirective(location));
      }
    }
  }

  clang::Preprocessor& preprocessor_;
  const CompilerConfiguration& compiler_;
  llvm::DenseMap<clang::IdentifierInfo*, clang::MacroInfo*> inactive_view_;  ///< Null if undefined.
  bool has_views_ = false;
  bool in_toolchain_ = true;
};

}  // namespace

bool is_in_toolchain(const CompilerConfiguration& compiler, const clang::SourceManager& sources,
                     clang::SourceLocation location) {
  return sources.isInSystemHeader(location) &&
         is_toolchain_path(compiler, sources.getFilename(sources.getExpansionLoc(location)));
}

void install_macro_views(clang::Preprocessor& preprocessor, const CompilerConfiguration& compiler) {
  std::string definitions;
  for (const auto& [name, definition] : compiler.macros) {
    definitions += configures_libraries(name)
                       ? fmt::format("#undef {0}\n#define {0}{1}\n", name, definition)
                       : fmt::format("#define {}{}{}\n", kUserViewPrefix, name, definition);
  }
  // Forced includes stand in the last section, and have to follow the definitions.
  std::string predefines = preprocessor.getPredefines();
  predefines.insert(predefines.rfind("# 1 \"<command line>\""),
                    fmt::format("{}#define {}\n", definitions, kEndMarker));
  preprocessor.setPredefines(std::move(predefines));
  preprocessor.addPPCallbacks(std::make_unique<MacroViews>(preprocessor, compiler));
}

}  // namespace halogen::frontend
