#include "generator/driver/opt.hpp"

#include <llvm/Support/raw_ostream.h>

#include <set>

#include "generator/ir/text.hpp"
#include "generator/ir/verify.hpp"
#include "support/error.hpp"

namespace halogen {

std::string optimise_to_text(const fs::path& file, const GenerationOptions& options) {
  std::vector<std::string> texts;
  if (std::set<fs::path>{".cpp", ".cc", ".cxx", ".C", ".CPP", ".hpp", ".h", ".c"}.contains(
          file.extension())) {
    for (const LoweredFunction& function : lower_file(file, options, llvm::errs()).lowered) {
      if (function.special) texts.push_back(ir::print(*function.special->program));
      texts.push_back(ir::print(*function.program));
    }
    return fmt::format("{}", fmt::join(texts, "\n"));
  }
  if (!options.profile_files.empty())
    throw Error("a profile is for C++; IR text gives its facts with 'seen'");
  const Pipeline pipeline = options.usual_pipeline();
  options.check_printed(options.passes);
  PassLog log(options.log);
  std::string printed;
  for (ir::Program& program : ir::parse(read_file(file), file)) {
    program.floating_point = options.floating_point.value_or(program.floating_point);
    try {
      ir::verify(program);
    } catch (const Error& error) {
      throw Error("{}: {}", file.string(), error.what());
    }
    PassContext context{options.target->costs.data(), !options.no_inline, {}};
    texts.push_back(
        ir::print(run_pipeline(std::move(program), pipeline, context, log.watcher(printed))));
  }
  llvm::errs() << printed << log.times();
  return fmt::format("{}", fmt::join(texts, "\n"));
}

}  // namespace halogen
