#include "generator/diagnosis/evidence.hpp"

#include <algorithm>
#include <climits>

namespace halogen::diagnosis {
namespace {

using Item = validate::Snapshot::Item;

/// Nothing where the call did not look.
std::optional<Number> number_at(const Item* item, std::array<int, 3> point, Type type) {
  if (item == nullptr || !rt::contains(item->box, point[0], point[1], point[2]))
    return std::nullopt;
  return Number{type, item->view(item->before).bits_at(point)};
}

}  // namespace

Evidence::Evidence(const ir::Program& program, const validate::Snapshot& snapshot)
    : program_(program), snapshot_(snapshot) {
  const ir::Program nothing;
  long unlimited = LONG_MAX;
  Evaluator invariants(nothing, inputs(), unlimited);
  std::map<std::tuple<long, ir::Point, Type>, std::string> by_address;
  for (const ir::Field& field : program.fields) {
    const Item* item = snapshot.find(field.placement ? field.placement->array : field.name);
    if (item == nullptr || field.role == ir::Field::Role::kLocal) continue;
    Position& position = positions_[field.name] = {item};
    ir::Point strides;
    if (field.placement) {
      position.offset = invariants.invariant(field.placement->offset).bits;
      for (const ir::Expr stride : field.placement->strides)
        strides.push_back(invariants.invariant(stride).bits);
      position.strides = strides;
    } else {
      for (const int axis : field.axes) strides.push_back(item->layout.strides[axis]);
    }
    const long first = field.placement ? position.offset : item->layout.offset(0, 0, 0);
    const auto [known, is_new] = by_address.try_emplace(
        {item->address + first * info(field.type).bytes, strides, field.type}, field.name);
    if (!is_new && item->address != 0) twins_[field.name] = known->second;
  }
}

Number Evidence::scalar(ir::Expr node) const {
  const ir::Scalar& declared = *std::ranges::find(program_.scalars, node->name, &ir::Scalar::name);
  return number_at(snapshot_.find(declared.array.empty() ? declared.name : declared.array),
                   {static_cast<int>(declared.element), 0, 0}, node->type)
      .value_or(Number{node->type, 0});
}

std::array<int, 3> Evidence::point_in_item(const ir::Field& field, const ir::Point& element) const {
  const Position& position = positions_.at(field.name);
  std::array<int, 3> point = {static_cast<int>(position.offset), 0, 0};
  for (std::size_t n = 0; n < element.size(); ++n) {
    if (field.placement) {
      point[0] += static_cast<int>(position.strides[n] * element[n]);
    } else {
      point[field.axes[n]] = static_cast<int>(element[n]);
    }
  }
  return point;
}

ir::Inputs Evidence::inputs() const {
  const auto element = [this](const ir::Field& field, const ir::Point& point) {
    // Each of two twins has only the points that were touched under its name.
    for (const auto& [name, kept] : twins_) {
      if (kept != field.name) continue;
      const std::array<int, 3> at = point_in_item(*program_.field(name), point);
      const Item* item = positions_.at(name).item;
      if (rt::contains(item->box, at[0], at[1], at[2])) return number_at(item, at, field.type);
    }
    const auto position = positions_.find(field.name);
    return position == positions_.end()
               ? std::nullopt
               : number_at(position->second.item, point_in_item(field, point), field.type);
  };
  return {[this](ir::Expr node) { return scalar(node); }, element, twins_};
}

std::vector<std::pair<std::string, std::vector<Probe>>> Evidence::probes(
    Evaluator& evaluator) const {
  std::vector<std::pair<std::string, std::vector<Probe>>> outputs;
  for (const Item& item : snapshot_.items) {
    if (item.samples.empty()) continue;
    std::map<std::array<int, 3>, const validate::Sample*> left;
    for (const validate::Sample& sample : item.samples) left[sample.point] = &sample;
    std::vector<Probe>& probes = outputs.emplace_back(item.name, std::vector<Probe>()).second;
    const auto take = [&](const ir::Field& field, const ir::Point& element) {
      if (const auto found = left.extract(point_in_item(field, element))) {
        const validate::Sample& sample = *found.mapped();
        probes.push_back({field.name,
                          element,
                          {item.type, sample.result},
                          {item.type, sample.expected},
                          sample.fails});
      }
      return !left.empty();
    };
    for (const ir::Field& field : program_.fields) {
      const auto position = positions_.find(field.name);
      if (position == positions_.end() || position->second.item != &item) continue;
      if (field.placement) {
        evaluator.for_each_target(field.name,
                                  [&](const ir::Point& element) { return take(field, element); });
        continue;
      }
      for (const validate::Sample& sample : item.samples) {
        ir::Point element;
        for (const int axis : field.axes) element.push_back(sample.point[axis]);
        take(field, element);
      }
    }
  }
  return outputs;
}

std::vector<const ir::Stage*> Evidence::suspects() const {
  const std::set<std::string> written = ir::written_fields(program_);
  std::map<const Item*, std::set<std::string>> outputs;
  for (const auto& [name, position] : positions_) {
    if (written.contains(name) && !position.item->scratch) outputs[position.item].insert(name);
  }
  std::set<std::string> common;
  std::set<std::string> innocent;
  bool is_first = true;
  for (const auto& [item, fields] : outputs) {
    std::set<std::string> needed = ir::needed_by(program_, fields);
    if (item->samples.empty()) {
      innocent.merge(needed);
    } else if (std::exchange(is_first, false)) {
      common = needed;
    } else {
      std::erase_if(common, [&](const std::string& name) { return !needed.contains(name); });
    }
  }
  const auto is_innocent = [&](const std::string& name) { return innocent.contains(name); };
  if (!std::ranges::all_of(common, is_innocent)) std::erase_if(common, is_innocent);
  std::vector<const ir::Stage*> stages;
  for (const ir::Stage& stage : program_.stages) {
    if (std::ranges::any_of(stage.stores, [&](const ir::Store& store) {
          return common.contains(store.target->name);
        }))
      stages.push_back(&stage);
  }
  return stages;
}

}  // namespace halogen::diagnosis
