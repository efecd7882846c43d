#include "generator/emit/cuda_kernel.hpp"

#include <algorithm>

#include "generator/emit/stage_code.hpp"
#include "generator/ir/build.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Op;
using Source = Held::Source;

constexpr const char* kTeams[] = {"kThread", "kWarp", "kBlock"};

std::string_view type_of(const Held& held) { return info(held.base->type).cpp; }

class KernelWriter {
 public:
  KernelWriter(Entry& entry, const Launch& launch)
      : entry_(entry),
        launch_(launch),
        tiling_(launch.tiling),
        last_(*launch.steps.back().stage),
        names_(&entry.globals()),
        axes_(ir::claim_axes(last_, names_)) {
    for (int axis = last_.rank(); axis < 3; ++axis)
      axes_.push_back({names_.claim(std::string(1, ir::kAxisNames[axis]))});
    for (const std::string role : {"Offset", "launch", "thread", "tile"})
      values_[role] = names_.claim(role);
    for (const Held& held : launch.values) {
      const std::string suffix = ir::offset_suffix(held.load()->operands);
      const bool read_in_place = held.source == Source::kMemory && !held.is_shared;
      variables_.push_back(
          read_in_place ? "" : names_.claim(held.base->name + (suffix.empty() ? "_here" : suffix)));
    }
  }

  CudaKernel write() {
    CudaKernel kernel{.function = entry_.names().claim("compute_" + ir::ascii(last_.name)),
                      .tiling = entry_.names().claim(ir::ascii(last_.name) + "_tiling")};
    declare_parameters(kernel);
    write_preamble();
    values_["preamble"] = take_lines();
    write_step();
    values_["step"] = take_lines();

    std::vector<std::string> overlap;
    for (const rt::Reach reach : tiling_.overlap)
      overlap.push_back(fmt::format("{{{}, {}}}", reach.lowest, reach.highest));
    values_["tiling_values"] =
        fmt::format("/*march=*/{}, rt::Team::{}, /*threads=*/{}, /*rows=*/{}, /*overlap=*/{{{}}}",
                    tiling_.march, kTeams[static_cast<int>(tiling_.team)], tiling_.threads,
                    tiling_.rows, comma_separated(overlap));
    values_["comment"] = fmt::format("{}: {}.", last_.name, describe(launch_));
    values_["function"] = kernel.function;
    values_["tiling"] = kernel.tiling;
    values_["threads"] = std::to_string(tiling_.threads);
    values_["marches"] = tiling_.march != 0;
    values_["index"] = axes_[tiling_.march].name;
    values_["axis"] = std::string(1, ir::kAxisNames[tiling_.march]);
    kernel.definition = render("cuda_kernel", values_);
    return kernel;
  }

 private:
  const std::string& variable(const std::string& role) const {
    return values_.at(role).string_value();
  }

  void declare_parameters(CudaKernel& kernel) {
    std::vector<const ir::Stage*> stages;
    std::set<std::string> written;
    std::set<std::string> in_registers;
    for (const Step& step : launch_.steps) {
      stages.push_back(step.stage);
      const bool stored = step.stage->is_nest() || !step.exports.empty();
      for (const ir::Store& store : step.stage->stores)
        (stored ? written : in_registers).insert(store.target->name);
      if (stored && launch_.uneven) boxes_[step.stage] = names_.claim(step.stage->name + "_box");
    }
    std::vector<std::string> parameters;
    for (const Expr node : parameters_of(stages)) {
      if (in_registers.contains(node->name)) continue;
      kernel.arguments.push_back(node->name);
      parameters.push_back(kernel_parameter(entry_, node, variable("Offset"),
                                            written.contains(node->name), launch_.uneven));
    }
    for (const auto& [stage, box] : boxes_) parameters.push_back("const Box " + box);
    values_["parameters"] = comma_separated(parameters);
    values_["has_floats"] = has_floats(stages);
  }

  /// Whether the thread stands within these margins around its tile; nothing if it always does.
  std::vector<std::string> tests(const Reach& needed, bool during_march = true) const {
    std::vector<std::string> terms;
    for (int axis = 0; axis < 3; ++axis) {
      const auto [lowest, highest] = needed[axis];
      const std::string index = writer().write(ir::index(axis));
      const std::string range = fmt::format("{}.{}", variable("tile"), ir::kAxisNames[axis]);
      if (axis != 0 && axis == tiling_.march) {
        const auto bound = [&](const char* end, int margin) {
          return writer().write(ir::plus(ir::scalar(range + end, Type::kInt32), margin));
        };
        if (during_march && lowest > tiling_.overlap[axis].lowest)
          terms.push_back(index + " >= " + bound(".lo", lowest));
        if (during_march && highest < 0) terms.push_back(index + " < " + bound(".hi", highest));
      } else if (axis == 0 ? tiling_.team != rt::Team::kThread
                           : axis == tiling_.across() && tiling_.team == rt::Team::kBlock) {
        const std::string grown =
            lowest == 0 && highest == 0 ? "" : fmt::format(".grow({}, {})", -lowest, highest);
        terms.push_back(fmt::format("{}{}.contains({})", range, grown, index));
      }
    }
    return terms;
  }

  /// Puts what follows under a condition. Neighbouring statements share one `if`.
  void under(const std::vector<std::string>& terms) {
    if (terms == open_terms_) return;
    if (!open_terms_.empty()) lines_.add("}}");
    if (!terms.empty()) lines_.add("if ({}) {{", fmt::join(terms, " && "));
    open_terms_ = terms;
  }

  std::string take_lines() {
    under({});
    return std::exchange(lines_, {}).text();
  }

  CppWriter writer() const { return CppWriter(Dialect::kDevice, axes_); }

  template <class Predicate>
  std::vector<int> values_where(Predicate predicate) const {
    std::vector<int> numbers;
    for (int n = 0; n < std::ssize(launch_.values); ++n) {
      if (!variables_[n].empty() && predicate(launch_.values[n])) numbers.push_back(n);
    }
    return numbers;
  }

  std::vector<int> values_from(Source source) const {
    return values_where([&](const Held& held) { return held.source == source; });
  }

  void declare(const std::vector<int>& numbers) {
    if (!numbers.empty()) under({});
    for (const int n : numbers) {
      // Another group may be the one that reads some of a stage's results.
      const bool unread = launch_.values[n].needed == kNoReach;
      lines_.add("{0}{1} {2} = rt::unset<{1}>();", unread ? "[[maybe_unused]] " : "",
                 type_of(launch_.values[n]), variables_[n]);
    }
  }

  void load(std::vector<int> numbers) {
    declare(numbers);
    std::ranges::stable_sort(numbers, {}, [&](int n) { return launch_.values[n].needed; });
    for (const int n : numbers) {
      const Held& held = launch_.values[n];
      under(tests(held.needed, held.source != Source::kBeforeMarch));
      lines_.add("{} = {};", variables_[n], writer().write(held.load()));
    }
  }

  void write_preamble() {
    for (int axis = 0; axis < 3; ++axis) {
      if (axis != 0 && axis == tiling_.march) continue;
      lines_.add("[[maybe_unused]] const {} {}{{{}.{}}};", axis == 0 ? "rt::Column" : "int",
                 axes_[axis].name, variable("thread"), ir::kAxisNames[axis]);
    }
    for (const int n : values_from(Source::kShared)) {
      const int from = launch_.values[n].from;
      if (shared_tiles_.contains(from)) continue;
      lines_.add("__shared__ rt::SharedTile<{}, {}> {};", type_of(launch_.values[n]), tiling_.rows,
                 shared_tiles_[from] = names_.claim(variables_[from] + "_tile"));
    }
    declare(values_from(Source::kLastStep));
    load(values_from(Source::kBeforeMarch));
  }

  void write_step() {
    load(values_from(Source::kAhead));
    for (int n = 0; n < std::ssize(launch_.steps); ++n) {
      under({});
      const ir::Stage& stage = *launch_.steps[n].stage;
      lines_.add("{}// {}, from line {} of {}.", lines_.text().empty() ? "" : "\n", stage.name,
                 stage.where.line, quote(stage.where.file));
      load(values_where(
          [&](const Held& held) { return held.source == Source::kMemory && held.first_use == n; }));
      exchange(n);
      compute(launch_.steps[n]);
    }
    under({});
    std::vector<int> carried = values_from(Source::kLastStep);
    std::ranges::stable_sort(carried, {},
                             [&](int n) { return launch_.values[n].offsets[tiling_.march]; });
    if (!carried.empty()) lines_.add("");
    for (const int n : carried)
      lines_.add("{} = {};", variables_[n], variables_[launch_.values[n].from]);
    if (tiling_.march != 0 && !shared_tiles_.empty())
      lines_.add("__syncthreads();  // The next step writes the tiles again.");
  }

  /// Every thread of a team takes part, so none of this stands under a condition.
  void exchange(int step) {
    for (const int n : values_where([&](const Held& held) {
           return held.source >= Source::kShuffle && held.first_use == step;
         })) {
      under({});
      const Held& held = launch_.values[n];
      std::string value =
          fmt::format("rt::neighbour({}, {})", variables_[held.from], held.offsets[0]);
      if (held.source == Source::kShared) {
        if (!published_.contains(held.from)) publish(step);
        value = fmt::format("{}.get({}, {})", shared_tiles_.at(held.from), held.offsets[0],
                            held.offsets[tiling_.across()]);
      }
      lines_.add("const {} {} = {};", type_of(held), variables_[n], value);
    }
  }

  /// One barrier serves all that is known before this step.
  void publish(int step) {
    for (const auto& [n, tile] : shared_tiles_) {
      const Held& held = launch_.values[n];
      if ((held.source == Source::kLastStep || held.first_use < step) &&
          published_.insert(n).second)
        lines_.add("{}.put({});", tile, variables_[n]);
    }
    lines_.add("__syncthreads();");
  }

  std::vector<std::string> store_tests(const Step& step) const {
    std::vector<std::string> terms = tests({});
    if (launch_.uneven) {
      terms.push_back(fmt::format("rt::contains({}, {})", boxes_.at(step.stage),
                                  writer().write(ir::indices(3))));
    }
    return terms;
  }

  void compute(const Step& step) {
    std::vector<Expr> position(3);
    position[tiling_.march] = ir::plus(ir::index(tiling_.march), step.lead);
    ir::Rewriter shift = ir::substitute_indices(position);
    const ir::Stage stage = ir::rewrite(*step.body, shift);
    CppWriter code = writer();
    for (const auto& [load, n] : step.loads) {
      if (!variables_[n].empty()) code.bind(shift(load), variables_[n]);
    }

    declare(step.results);
    under(stage.is_nest() ? store_tests(step) : tests(step.needed));
    for (const auto& definition : code.define(stage.roots(), stage.labels, names_, [&](Expr node) {
           return is_stored_over(stage, node);
         })) {
      lines_.add("{}", code.declaration(definition));
    }
    for (std::size_t n = 0; n < stage.stores.size(); ++n) {
      const ir::Store& store = stage.stores[n];
      lines_.add("{}", stage.is_nest() ? code.statement(store)
                                       : fmt::format("{} = {};", variables_[step.results[n]],
                                                     code.write(store.value)));
    }
    for (const int n : step.exports) {
      under(store_tests(step));
      const Expr result = launch_.values[n].base;
      lines_.add("{}", writer().statement(
                           {result, ir::scalar(variables_[n], result->type), ir::boolean(true)}));
    }
  }

  Entry& entry_;
  const Launch& launch_;
  const rt::Tiling& tiling_;
  const ir::Stage& last_;
  ir::Names names_;
  std::vector<ir::Loop> axes_;
  TemplateValues values_;
  std::vector<std::string> variables_;  ///< By value. Empty for one that its reader loads itself.
  std::map<const ir::Stage*, std::string> boxes_;
  std::map<int, std::string> shared_tiles_;
  std::set<int> published_;
  Lines lines_;
  std::vector<std::string> open_terms_;
};

}  // namespace

std::string kernel_parameter(const Entry& entry, Expr node, const std::string& offset, bool written,
                             bool guarded) {
  const std::string_view type = info(node->type).cpp;
  if (node->op != Op::kLoad) return fmt::format("const {} {}", type, node->name);
  return fmt::format("const rt::{}DeviceView<{}, {}{}, {}> {}",
                     guarded || entry.schedule().guarded.contains(node->name) ? "Guarded" : "",
                     offset, written ? "" : "const ", type, entry.axis_tags(node), node->name);
}

bool has_floats(std::span<const ir::Stage* const> stages) {
  return std::ranges::any_of(stages, [](const ir::Stage* stage) {
    return std::ranges::contains(ir::post_order(stage->roots()), Type::kFloat, &ir::Node::type);
  });
}

CudaKernel emit_cuda_kernel(Entry& entry, const Launch& launch) {
  return KernelWriter(entry, launch).write();
}

}  // namespace halogen
