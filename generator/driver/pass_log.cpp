#include "generator/driver/pass_log.hpp"

#include "generator/ir/text.hpp"
#include "support/table.hpp"

namespace halogen {

PassWatcher PassLog::watcher(std::string& text) {
  return [this, &text](const Pipeline& step, const ir::Program&, const ir::Program& after,
                       double seconds) {
    if (options_.printed.contains(step.name) || (step.pass && options_.printed.contains(kEachPass)))
      text += fmt::format("// After {}\n{}\n", step.name, ir::print(after));
    if (!step.pass) return;
    Total& total = totals_[step.name];
    total = {total.runs + 1, total.seconds + seconds};
  };
}

std::string PassLog::times() const {
  if (!options_.times) return {};
  std::vector<Row> rows = {{"pass", "runs", "ms"}};
  Total all;
  const auto add = [&](const std::string& name, const Total& total) {
    rows.push_back({name, std::to_string(total.runs), fmt::format("{:.2f}", 1000 * total.seconds)});
  };
  for (const auto& [name, total] : totals_) {
    add(name, total);
    all = {all.runs + total.runs, all.seconds + total.seconds};
  }
  add("in all", all);
  return format_table(rows);
}

}  // namespace halogen
