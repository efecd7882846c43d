#include "generator/ir/freshness.hpp"

#include <array>
#include <utility>

namespace halogen::ir {

void Sources::add(const Stage& producer) {
  for (const Store& store : producer.stores) fields_[store.target->name] = of({&store.value, 1});
}

std::set<std::string> Sources::behind_producers(std::span<const Expr> values) const {
  std::set<std::string> result;
  for (const Expr read : loads(values)) {
    const auto found = fields_.find(read->name);
    if (found != fields_.end()) result.insert(found->second.begin(), found->second.end());
  }
  return result;
}

std::set<std::string> Sources::of(std::span<const Expr> values) const {
  std::set<std::string> result = behind_producers(values);
  for (const Expr read : loads(values)) {
    if (!fields_.contains(read->name)) result.insert(read->name);
  }
  return result;
}

std::optional<StaleRead> find_stale_read(const Program& program) {
  struct Result {
    const Stage* producer;
    std::vector<std::string> readers;
    std::optional<StaleRead> stale;
  };
  std::map<std::string, Result> results;
  std::map<std::string, std::vector<std::string>> readers_of_field;

  const auto invalidate = [&](const Stage& writer, const std::string& field) {
    std::vector<std::string> pending = std::exchange(readers_of_field[field], {});
    while (!pending.empty()) {
      Result& result = results.at(pending.back());
      pending.pop_back();
      if (result.stale) continue;
      result.stale = {result.producer, field, &writer, nullptr};
      pending.insert(pending.end(), result.readers.begin(), result.readers.end());
    }
  };

  for (const Stage& stage : program.stages) {
    // A nest's own stores count: it may reach a point after it has overwritten that point's input.
    for (const Store& store : stage.stores) {
      if (stage.is_nest()) invalidate(stage, store.target->name);
    }
    for (const Store& store : stage.stores) {
      const std::string& name = store.target->name;
      for (const Expr read : loads(std::array{store.condition, store.value})) {
        const auto source = results.find(read->name);
        if (source != results.end() && source->second.stale) {
          StaleRead stale = *source->second.stale;
          stale.reader = &stage;
          return stale;
        }
        if (stage.is_nest()) continue;
        (source != results.end() ? source->second.readers : readers_of_field[read->name])
            .push_back(name);
      }
      if (stage.is_producer()) results[name] = {&stage, {}, {}};
    }
  }
  return std::nullopt;
}

}  // namespace halogen::ir
