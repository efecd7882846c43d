#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "generator/analysis/cost.hpp"
#include "generator/emit/entry.hpp"
#include "generator/schedule/schedule.hpp"

namespace halogen {

struct Target {
  std::string_view name;
  std::string_view extension;  ///< Of the kernel file.
  /// The ways to inline, of which the one with the cheapest schedule is taken.
  std::span<const CostModel> costs;
  Schedule (*schedule)(const ir::Program&, const Choices&);
  /// Returns what the kernel file's skeleton needs for one function.
  TemplateValues (*emit)(const Schedule&);
  /// A baseline runs these passes, whatever the function's pragmas ask for.
  std::optional<std::string_view> baseline_pipeline;

  bool is_cuda() const { return name == "cuda"; }
};

TemplateValues emit_openmp(const Schedule& schedule);
TemplateValues emit_cuda(const Schedule& schedule);
TemplateValues emit_staged(const Schedule& schedule);

template <Schedule (*Scheduler)(const ir::Program&)>
Schedule without_choices(const ir::Program& program, const Choices& /*choices*/) {
  return Scheduler(program);
}

inline constexpr Target kOpenMp{"openmp", "cpp", {&kCpuCosts, 1}, schedule_sliding, emit_openmp};
inline constexpr Target kCuda{"cuda", "cu", kGpuCosts, schedule_device, emit_cuda};

// The baselines of `halogen bench`.
/// Plain OpenMP loops, one nest for each stage.
inline constexpr Target kStaged{
    "staged", "cpp", {&kCpuCosts, 1}, without_choices<schedule_staged>, emit_staged, ""};
/// One kernel for each stage.
inline constexpr Target kCudaStaged{
    "cuda", "cu", {&kInlineAll, 1}, without_choices<schedule_device_staged>, emit_cuda, "contract"};
/// Everything inlined, with one thread for each point.
inline constexpr Target kCudaInlined{"cuda",
                                     "cu",
                                     {&kInlineAll, 1},
                                     [](const ir::Program& program, const Choices&) {
                                       return schedule_device(program, {.march = 0});
                                     },
                                     emit_cuda,
                                     "default"};

struct Kernel {
  const Schedule* schedule;
  std::string symbol;
  std::string function;      ///< As users write it.
  std::string description;   ///< For rt::Call.
  bool passes_on = false;    ///< The next kernel is for the calls that this one cannot take.
  bool only_probes = false;  ///< It tells a validator its footprints, and runs nothing.
  bool is_loose = false;     ///< The source may stay well inside those.
};

/// The text still needs `format_source`, if users are to read it.
std::string emit_kernel_file(const Target& target, const std::string& source_name,
                             std::span<const Kernel> kernels);

}  // namespace halogen
