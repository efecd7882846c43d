#include "generator/frontend/pending_stores.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "generator/analysis/dependences.hpp"
#include "generator/ir/build.hpp"

namespace halogen::frontend {
namespace {

using ir::Expr;

/// The conditions of `path` that are not already known on `given`.
Expr condition_of(const Path& path, const Path& given = {}) {
  return std::accumulate(std::ranges::mismatch(path, given).in1, path.end(), ir::boolean(true),
                         ir::both);
}

bool are_two_arms(const Path& a, const Path& b) {
  return a.size() == b.size() && !a.empty() && a.back() == ir::logical_not(b.back()) &&
         std::equal(a.begin(), a.end() - 1, b.begin());
}

}  // namespace

void PendingStores::assign(Expr element, Expr value, const Path& path) {
  auto found = std::ranges::find(elements_, element, &Element::access);
  if (found == elements_.end()) found = elements_.insert(found, {element, {}});
  std::vector<Assignment>& earlier = found->assignments;
  Assignment latest{path, value};
  for (;;) {
    std::erase_if(earlier, [&](const Assignment& hidden) {
      return condition_of(latest.path, hidden.path)->is_true();
    });
    if (earlier.empty() || !are_two_arms(earlier.back().path, latest.path)) break;
    latest.value = ir::select(latest.path.back(), latest.value, earlier.back().value);
    latest.path.pop_back();
  }
  earlier.push_back(std::move(latest));
}

Expr PendingStores::read(Expr element, Expr before, const Path& path) const {
  const auto found = std::ranges::find(elements_, element, &Element::access);
  if (found == elements_.end()) return before;
  Expr value = before;
  for (const Assignment& assignment : found->assignments) {
    value = ir::select(condition_of(assignment.path, path), assignment.value, value);
  }
  return value;
}

Expr PendingStores::alias_of(Expr element) const {
  for (const Element& other : elements_) {
    if (other.access != element && may_coincide(other.access, element)) return other.access;
  }
  return nullptr;
}

std::vector<std::string> PendingStores::fields_before(const Path& path) const {
  std::vector<std::string> fields;
  for (const auto& [access, assignments] : elements_) {
    const auto is_other_arm = [&](const Assignment& assignment) {
      const auto [own, theirs] = std::ranges::mismatch(path, assignment.path);
      return own != path.end() && theirs != assignment.path.end() &&
             *own == ir::logical_not(*theirs);
    };
    if (!std::ranges::all_of(assignments, is_other_arm)) fields.push_back(access->name);
  }
  return fields;
}

std::vector<ir::Store> PendingStores::take() {
  std::vector<ir::Store> stores;
  for (const auto& [access, assignments] : std::exchange(elements_, {})) {
    ir::Store& store = stores.emplace_back(access, assignments[0].value, ir::boolean(false));
    // What all the paths share goes first, where it can become the nest's guard.
    Path shared = assignments[0].path;
    for (const Assignment& assignment : assignments) {
      shared.erase(std::ranges::mismatch(shared, assignment.path).in1, shared.end());
    }
    for (const Assignment& assignment : assignments) {
      const Expr condition = condition_of(assignment.path, shared);
      store.value = ir::select(condition, assignment.value, store.value);
      store.condition = ir::either(store.condition, condition);
    }
    store.condition = ir::both(condition_of(shared), store.condition);
  }
  return stores;
}

}  // namespace halogen::frontend
