#include "generator/emit/targets.hpp"

#include <algorithm>

#include "halogen/version.hpp"

namespace halogen {

std::string emit_kernel_file(const Target& target, const std::string& source_name,
                             std::span<const Kernel> kernels) {
  TemplateData functions(TemplateData::type::list);
  for (const Kernel& kernel : kernels) {
    TemplateValues values =
        kernel.only_probes ? Entry(*kernel.schedule, "").values() : target.emit(*kernel.schedule);
    values["only_probes"] = kernel.only_probes;
    values["is_loose"] = kernel.is_loose;
    values.try_emplace("result", kernel.is_loose ? "false" : "true");
    values["symbol"] = kernel.symbol;
    values["source_name"] = quote(kernel.function);
    values["description"] = kernel.description;
    values["passes_on"] = kernel.passes_on;
    functions.push_back(values);
  }
  return render("kernel_file",
                {{"source", quote(source_name)},
                 {"target", std::string(target.name)},
                 {"version", quote(kVersion)},
                 {"is_distributed", std::ranges::any_of(kernels,
                                                        [](const Kernel& kernel) {
                                                          return kernel.schedule->is_distributed();
                                                        })},
                 {"records",
                  std::ranges::any_of(kernels,
                                      [](const Kernel& kernel) {
                                        return kernel.schedule->program->recorded_as.has_value();
                                      })},
                 {"has_alarms", std::ranges::any_of(kernels,
                                                    [](const Kernel& kernel) {
                                                      return std::ranges::any_of(
                                                          kernel.schedule->program->fields,
                                                          [](const ir::Field& field) {
                                                            return !field.alarms.empty();
                                                          });
                                                    })},
                 {"functions", functions}}) +
         '\n';
}

}  // namespace halogen
