#include "generator/schedule/buffers.hpp"

#include <algorithm>

namespace halogen {
namespace {

struct Life {
  const ir::Field* field;
  std::size_t first;  ///< Groups, both included.
  std::size_t last;
  bool is_in_columns;
};

/// From its first use to its last, with all of each loop that it outlives.
std::vector<Life> find_lives(const Schedule& schedule) {
  const std::vector<Group>& groups = schedule.groups;
  std::map<std::string, Life> lives;
  for (const ir::Field& field : schedule.program->fields) {
    if (field.role == ir::Field::Role::kLocal) lives[field.name] = {&field, groups.size(), 0};
  }
  for (std::size_t n = 0; n < groups.size(); ++n) {
    for (const std::string& name : groups[n].fields()) {
      if (!lives.contains(name)) continue;
      Life& life = lives.at(name);
      const auto depth = static_cast<std::size_t>(life.field->depth);
      const auto shares_loop = [&](const Group& other) {
        return std::min(other.outer_loops.size(), groups[n].outer_loops.size()) > depth &&
               other.outer_loops[depth] == groups[n].outer_loops[depth];
      };
      life.first = std::min(life.first, n);
      life.last = std::max(life.last, n);
      while (life.first > 0 && shares_loop(groups[life.first - 1])) --life.first;
      while (life.last + 1 < groups.size() && shares_loop(groups[life.last + 1])) ++life.last;
      life.is_in_columns = groups[n].local(name) != nullptr;
    }
  }
  std::vector<Life> in_order;
  for (const auto& [name, life] : lives) in_order.push_back(life);
  std::ranges::stable_sort(in_order, {}, [](const Life& life) { return life.first; });
  return in_order;
}

/// The box around two others is hardly larger than either.
bool are_alike(const Schedule& schedule, const ir::Field& a, const ir::Field& b) {
  constexpr int kWidestHalo = 16;
  const auto bounds_of = [&](const ir::Field& field) {
    const Region& written = schedule.footprints.fields.at(field.name).written;
    return field.bounds.empty() && !written.empty() ? written.hull().bounds : field.bounds;
  };
  const std::vector<ir::Bounds> bounds = bounds_of(a);
  return a.type == b.type && a.axes == b.axes && !bounds.empty() &&
         std::ranges::equal(bounds, bounds_of(b), [](const ir::Bounds& x, const ir::Bounds& y) {
           const std::optional<Halo> halo = halo_around(x, y);
           return halo && std::max(std::abs(halo->below), std::abs(halo->above)) <= kWidestHalo;
         });
}

}  // namespace

std::vector<Buffer> share_buffers(const Schedule& schedule) {
  std::vector<Buffer> buffers;
  std::vector<Life> tenants;
  for (const Life& life : find_lives(schedule)) {
    // The buffer that was freed last is the likeliest to be in the cache.
    Life* best = nullptr;
    for (Life& tenant : tenants) {
      if (tenant.last < life.first && tenant.is_in_columns == life.is_in_columns &&
          (best == nullptr || tenant.last > best->last) &&
          are_alike(schedule, *tenant.field, *life.field))
        best = &tenant;
    }
    if (best == nullptr) {
      buffers.push_back({life.field});
      tenants.push_back(life);
    } else {
      buffers[best - tenants.data()].push_back(life.field);
      best->last = life.last;
    }
  }
  return buffers;
}

}  // namespace halogen
