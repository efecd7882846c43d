#include "generator/schedule/groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "generator/analysis/subscripts.hpp"
#include "generator/ir/freshness.hpp"
#include "generator/schedule/buffers.hpp"
#include "generator/schedule/columns.hpp"
#include "generator/schedule/distribution.hpp"
#include "generator/schedule/speculation.hpp"
#include "generator/schedule/sweeps.hpp"

namespace halogen {
namespace {

using ir::Expr;
using ir::Stage;

struct Run {
  std::vector<const Stage*> nests;
  std::string reason;
  const ColumnRun* columns = nullptr;
  std::vector<Side> sides;
};

/// The run of sides that can take these planes too, if they overtake the sides of other fields.
Run* run_for(std::vector<Run>& runs, const std::vector<Side>& planes) {
  Run* earliest = nullptr;
  for (Run& run : std::views::reverse(runs)) {
    if (run.sides.empty() || run.nests[0]->host_loops != planes[0].nest->host_loops) break;
    if (run.sides[0].is_near(planes[0])) earliest = &run;
    if (std::ranges::find_first_of(run.sides, planes, {}, &Side::field, &Side::field) !=
        run.sides.end())
      break;
  }
  return earliest;
}

/// The outputs that one plain store fills, and that nothing reads.
std::set<std::string> overwritten(const Schedule& schedule) {
  std::map<std::string, bool> filled;
  for (const Stage& stage : schedule.program->stages) {
    for (const ir::Store& store : stage.stores) {
      const auto [entry, first] = filled.try_emplace(store.target->name);
      entry->second = first && stage.is_nest() && !ir::is_sequential(stage) &&
                      store.condition->is_true() && regular_offsets(store.target, stage.rank());
    }
  }
  std::set<std::string> fields = schedule.streamed;
  std::erase_if(fields, [&](const std::string& name) { return !filled[name]; });
  return fields;
}

class Grouper {
 public:
  explicit Grouper(const ir::Program& program) : program_(program) {
    for (const Stage& stage : program.stages) {
      if (stage.is_nest()) continue;
      sources_.add(stage);
      for (const ir::Store& store : stage.stores) producers_[store.target->name] = &stage;
    }
  }

  Schedule run(bool fused, Storage storage) const {
    Schedule schedule{.program = &program_,
                      .footprints = infer_footprints(program_, Evaluation::kAsWritten)};
    ir::Names names = ir::global_names(program_);
    std::vector<const Stage*> all;
    for (const Stage& stage : program_.stages) {
      if (stage.is_nest()) all.push_back(&stage);
    }
    const std::vector<ColumnRun> column_runs =
        find_column_runs(program_, all, /*only_needed=*/!fused);
    for (const auto& [nests, reason, columns, sides] : partition(fused, column_runs)) {
      Group& group = schedule.groups.emplace_back(gather(nests, storage));
      group.reason = reason;
      group.sides = sides;
      group.outer_loops = nests[0]->host_loops;
      if (columns == nullptr) continue;
      group.outer_loops.resize(columns->depth);
      group.column_rank = columns->rank;
      group.locals = find_column_locals(program_, *columns);
      if (fused && columns->rank > 0 && !program_.keeps_order) merge_sweeps(group, names);
    }
    // An arm that is not taken, or a NaN, can put a subscript that comes from data anywhere.
    std::set<std::string> gathered;
    for (const Stage& stage : program_.stages) {
      for (const Expr load : ir::loads(stage.roots())) {
        if (std::ranges::any_of(load->operands,
                                [](Expr s) { return (s->variation & ir::kMemory) != 0; }))
          gathered.insert(load->name);
      }
    }
    const Footprints both_arms = infer_footprints(program_, Evaluation::kBothArms);
    for (const auto& [name, computed] : both_arms.fields) {
      if (!schedule.footprints.fields.at(name).read.contains(computed.read) ||
          gathered.contains(name)) {
        schedule.guarded.insert(name);
      }
      if (computed.read.empty()) schedule.streamed.insert(name);
    }
    if (fused) protect_accesses(schedule, both_arms);
    schedule.overwritten = overwritten(schedule);
    schedule.buffers = share_buffers(schedule);
    if (!program_.partition.empty()) distribute(schedule);
    return schedule;
  }

 private:
  static bool similar_boxes(const Stage& a, const Stage& b) {
    return std::ranges::equal(a.axes, b.axes, [](const ir::Loop& x, const ir::Loop& y) {
      return halo_around(x.bounds, y.bounds).has_value();
    });
  }

  /// Why `nest` cannot share the tiles of a run that starts with `first`; empty if it can.
  static std::string obstacle(const Stage& first, const Stage& nest,
                              const std::set<std::string>& reads,
                              const std::set<std::string>& touched,
                              const std::set<std::string>& written) {
    for (const std::string& field : reads) {
      if (written.contains(field))
        return fmt::format("it reads '{}', which the group before writes", field);
    }
    for (const ir::Store& store : nest.stores) {
      if (touched.contains(store.target->name))
        return fmt::format("it writes '{}', which the group before uses", store.target->name);
    }
    return similar_boxes(first, nest) ? ""
                                      : "its bounds are unrelated to those of the group before";
  }

  /// Cuts the nests into runs. Nests that are `fused` share tiles, so they must be independent.
  std::vector<Run> partition(bool fused, std::span<const ColumnRun> column_runs) const {
    std::vector<Run> runs;
    std::set<std::string> touched;
    std::set<std::string> written;
    for (const Stage& nest : program_.stages) {
      if (nest.is_producer()) continue;
      if (!column_runs.empty() && &nest >= column_runs[0].nests.front()) {
        const auto nests = column_runs[0].nests;
        if (&nest == nests.front())
          runs.push_back({{nests.begin(), nests.end()}, "", column_runs.data()});
        if (&nest == nests.back()) column_runs = column_runs.subspan(1);
        continue;
      }
      if (const std::vector<Side> planes = sides_of(program_, nest); !planes.empty()) {
        Run* run = program_.keeps_order ? nullptr : run_for(runs, planes);
        if (run == nullptr) run = &runs.emplace_back();
        run->nests.push_back(&nest);
        for (const Side& plane : planes) append(run->sides, plane);
        continue;
      }
      std::set<std::string> reads = sources_.of(nest.roots());
      std::string reason;
      if (!runs.empty() && !runs.back().sides.empty()) {
        reason = "a boundary is filled before it";
      } else if (!runs.empty() && runs.back().columns != nullptr) {
        reason = "it depends on other columns of the group before, or has other axes";
      } else if (!runs.empty()) {
        const Stage& first = *runs.back().nests[0];
        if (fused) reason = obstacle(first, nest, reads, touched, written);
        if (!may_share_ranks(program_, first, nest)) reason = "other ranks run it";
        if (program_.keeps_order) reason = "its fields may be twins";
        if (first.host_loops != nest.host_loops) reason = "a host loop starts or ends before it";
      }
      if (runs.empty() || !reason.empty()) {
        runs.push_back({{}, reason});
        touched.clear();
        written.clear();
      }
      runs.back().nests.push_back(&nest);
      touched.merge(reads);
      for (const ir::Store& store : nest.stores) {
        touched.insert(store.target->name);
        written.insert(store.target->name);
      }
    }
    return runs;
  }

  /// The nests with every producer that they need.
  Group gather(const std::vector<const Stage*>& nests, Storage storage) const {
    std::map<const Stage*, Member> members;  // By address, which is program order.
    for (const Stage* nest : nests) members[nest] = {nest, Storage::kFields, {}};
    // Producers come before their readers, so each is inserted ahead of the iterator.
    for (auto member = members.end(); member != members.begin();) {
      const Stage* reader = (--member)->first;
      Member& own = member->second;
      if (reader->is_producer()) own.extent = kNoReach;
      for (const Reader& later : own.readers)
        widen(own.extent, shifted(members.at(later.stage).extent, later.reach));
      for (const auto& [name, reach] : regular_reads(*reader)) {
        if (!producers_.contains(name)) continue;
        const Stage* producer = producers_.at(name);
        auto& readers =
            members.try_emplace(producer, Member{producer, storage, {}}).first->second.readers;
        if (readers.empty() || readers.back().stage != reader)
          readers.push_back({reader, kNoReach});
        widen(readers.back().reach, reach);
      }
    }
    Group group;
    for (auto& [stage, member] : members) group.members.push_back(std::move(member));
    return group;
  }

  const ir::Program& program_;
  ir::Sources sources_;
  std::map<std::string, const Stage*> producers_;
};

}  // namespace

std::map<std::string, Reach> regular_reads(const Stage& stage) {
  std::map<std::string, Reach> reads;
  for (const Expr load : ir::loads(stage.roots())) {
    const auto offsets = regular_offsets(load, stage.rank());
    if (!offsets) continue;
    Reach reach{};
    for (int axis = 0; axis < stage.rank(); ++axis)
      reach[axis] = {(*offsets)[axis], (*offsets)[axis]};
    widen(reads.try_emplace(load->name, kNoReach).first->second, reach);
  }
  return reads;
}

Schedule group_stages(const ir::Program& program, bool fused, Storage storage) {
  return Grouper(program).run(fused, storage);
}

Schedule schedule_staged(const ir::Program& program) {
  return group_stages(program, /*fused=*/false, Storage::kWhole);
}

std::set<std::string> Group::fields() const {
  std::set<std::string> names;
  for (const Member& member : members) {
    for (const Expr access : member.stage->accesses()) names.insert(access->name);
  }
  return names;
}

std::set<std::string> Group::written() const {
  std::set<std::string> names;
  for (const Member& member : members) {
    for (const ir::Store& store : member.stage->stores) {
      if (member.stage->is_nest()) names.insert(store.target->name);
    }
  }
  return names;
}

std::string describe(const Member& member) {
  if (member.storage == Storage::kFields) return "written to its fields";
  if (member.storage == Storage::kWhole) return "kept whole";
  if (member.storage == Storage::kRegisters) return "kept in registers";
  return fmt::format("kept in {} {}{}", member.depth,
                     member.storage == Storage::kRows ? "row" : "plane",
                     member.depth == 1 ? "" : "s");
}

}  // namespace halogen
