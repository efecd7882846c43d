#include "generator/passes/forward_stores.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "generator/analysis/footprints.hpp"
#include "generator/analysis/subscripts.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/freshness.hpp"
#include "generator/ir/names.hpp"
#include "generator/passes/remove_dead.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

class Forwarder {
 public:
  explicit Forwarder(const ir::Program& program)
      : program_(program),
        needed_(infer_footprints(program, Evaluation::kBothArms).stages),
        names_(ir::global_names(program)),
        producers_(program.stages.size()),
        last_users_(program.stages.size()) {
    for (const Stage& stage : program.stages) names_.reserve(stage.name);
    find_writers_and_users();
  }

  ir::Program run() {
    for (std::size_t position = 0; position < program_.stages.size(); ++position) {
      forward_into(position);
      if (program_.stages[position].is_producer()) sources_.add(program_.stages[position]);
    }
    std::vector<Stage> stages;
    for (std::size_t position = 0; position < producers_.size(); ++position) {
      Stage& producer = producers_[position];
      ir::prune_labels(producer);
      if (!producer.stores.empty()) stages.push_back(std::move(producer));
      stages.push_back(std::move(program_.stages[position]));
    }
    program_.stages = std::move(stages);
    return with_freed_names(remove_dead(program_));
  }

 private:
  void find_writers_and_users() {
    std::map<std::string, std::size_t> last_user_of_result;
    for (std::size_t position = program_.stages.size(); position-- > 0;) {
      const Stage& stage = program_.stages[position];
      last_users_[position] = position;
      for (const ir::Store& store : stage.stores) {
        if (stage.is_nest()) writers_[store.target->name].insert(position);
        if (stage.is_producer()) {
          last_users_[position] =
              std::max(last_users_[position], last_user_of_result[store.target->name]);
        }
      }
      for (const Expr load : ir::loads(stage.roots())) {
        std::size_t& last = last_user_of_result[load->name];
        last = std::max(last, last_users_[position]);
      }
    }
  }

  /// Forwards all of a stage's reads of a field or none, since one left behind prevents fusion.
  void forward_into(std::size_t position) {
    Stage& reader = program_.stages[position];
    if (ir::is_sequential(reader)) return;
    std::map<std::string, std::vector<Expr>> reads;
    for (const Expr load : ir::loads(reader.roots())) reads[load->name].push_back(load);
    std::map<std::string, std::size_t> writers;
    std::optional<std::size_t> last_awaited;
    for (const auto& [field, loads] : reads) {
      const auto next_writer = writers_[field].lower_bound(position);
      if (next_writer == writers_[field].begin()) continue;
      const std::size_t writer = *std::prev(next_writer);
      if (covers(program_.stages[writer], reader, loads) && still_valid(writer, field, position)) {
        writers[field] = writer;
      } else {
        last_awaited = std::max(last_awaited.value_or(0), writer);
      }
    }
    std::map<std::string, std::string> results;
    for (const auto& [field, writer] : writers) {
      // An output that is complete by then is cheaper to load than to compute again.
      if (program_.field(field)->role != ir::Field::Role::kParameter || last_awaited < writer)
        results[field] = result_for(writer, field);
    }
    ir::Rewriter rename = ir::rename_loads(results);
    reader = ir::rewrite(std::move(reader), rename);
  }

  bool covers(const Stage& writer, const Stage& reader, const std::vector<Expr>& loads) const {
    const std::string& field = loads[0]->name;
    const auto writes_field = [&](const ir::Store& store) { return store.target->name == field; };
    const ir::Store& store = *writer.store_to(field);
    if (std::ranges::count_if(writer.stores, writes_field) > 1 || !store.condition->is_true() ||
        store.target->operands != ir::indices(writer.rank()) || ir::is_sequential(writer)) {
      return false;
    }
    for (const SymbolicBox& points : needed_.at(reader.name).boxes()) {
      if (!implies(points.when, writer.guard)) return false;
      for (const Expr load : loads) {
        if (!regular_offsets(load, reader.rank()) ||
            !encloses(box_of(writer).bounds, image(points, load).bounds)) {
          return false;
        }
      }
    }
    return true;
  }

  bool still_valid(std::size_t writer, const std::string& field, std::size_t reader) {
    const Stage& nest = program_.stages[writer];
    const std::size_t last = last_users_[reader];
    // Inside a host loop, the value must come from the same iteration of the same loops.
    const auto stages = std::span(program_.stages).subspan(writer, last - writer + 1);
    if (std::ranges::any_of(stages, [&](const Stage& stage) {
          return stage.is_nest() && stage.host_loops != nest.host_loops;
        })) {
      return false;
    }
    return std::ranges::none_of(
        sources_.of({&nest.store_to(field)->value, 1}), [&](const auto& source) {
          const auto next_write = writers_[source].lower_bound(writer);
          return next_write != writers_[source].end() && *next_write <= last;
        });
  }

  std::string result_for(std::size_t writer, const std::string& field) {
    std::string& result = results_[{writer, field}];
    if (!result.empty()) return result;
    result = names_.claim(field + "_value");
    Stage& nest = program_.stages[writer];
    Stage& producer = producers_[writer];
    if (producer.stores.empty()) {
      producer = {.kind = Stage::Kind::kProducer,
                  .name = result,
                  .hint = nest.hint,
                  .labels = nest.labels,
                  .where = nest.where};
      for (const ir::Loop& axis : nest.axes) producer.axes.push_back({.name = axis.name});
    }
    ir::Store& store = nest.stores[nest.store_to(field) - nest.stores.data()];
    const Expr element = ir::load(result, store.value->type, store.target->operands);
    producer.stores.push_back({element, std::exchange(store.value, element), ir::boolean(true)});
    sources_.add(producer);
    return result;
  }

  /// A result takes the name of its temporary if that has gone.
  ir::Program with_freed_names(ir::Program program) const {
    std::set<std::string> taken;
    for (const ir::Field& field : program.fields) taken.insert(field.name);
    for (const Stage& stage : program.stages) taken.insert(stage.name);
    std::map<std::string, std::string> names;
    for (const auto& [store, result] : results_) {
      if (taken.insert(store.second).second) names[result] = store.second;
    }
    ir::Rewriter rename = ir::rename_loads(names);
    for (Stage& stage : program.stages) {
      stage = ir::rewrite(std::move(stage), rename);
      for (ir::Store& store : stage.stores) store.target = rename(store.target);
      if (names.contains(stage.name)) stage.name = names.at(stage.name);
    }
    return program;
  }

  ir::Program program_;
  std::map<std::string, Region> needed_;
  ir::Names names_;
  ir::Sources sources_;
  std::map<std::string, std::set<std::size_t>> writers_;
  std::map<std::pair<std::size_t, std::string>, std::string> results_;
  // Both by position in the program.
  std::vector<Stage> producers_;
  std::vector<std::size_t> last_users_;
};

}  // namespace

ir::Program forward_stores(const ir::Program& program) { return Forwarder(program).run(); }

}  // namespace halogen
