// Halogen's own passes, and the default pipeline.
#include <algorithm>

#include "generator/passes/assign_whole.hpp"
#include "generator/passes/contract.hpp"
#include "generator/passes/forward_stores.hpp"
#include "generator/passes/fuse_nests.hpp"
#include "generator/passes/inline_producers.hpp"
#include "generator/passes/merge_producers.hpp"
#include "generator/passes/registry.hpp"
#include "generator/passes/remove_dead.hpp"
#include "generator/passes/simplify_selects.hpp"
#include "generator/passes/specialise.hpp"
#include "generator/passes/split_nests.hpp"
#include "generator/passes/unify_producers.hpp"
#include "generator/passes/unroll_loops.hpp"
#include "generator/passes/unroll_sums.hpp"

namespace halogen {
namespace {

using ir::Program;
using Settings = Pass::Settings;

constexpr std::string_view kPhases =
    "prepare = {remove-dead, inline-irregular},"
    // The first two look up bounds as they were recorded, with the flags still in them.
    "specialise = {unroll-loops, fit-sizes, fix-flags, fix-strides},"
    // An assignment is known by its temporary, which forwarding removes.
    "expose = {unify-producers, assign-whole, forward-stores},"
    // Inlining sees what fused nests have in common.
    "combine = {fuse-nests, inline, merge-producers},"
    // Only at the end is it known which products are used twice.
    "polish = {simplify-selects, split-nests, unroll-sums, contract},"
    "default = {specialise, expose, combine, polish},"
    "finish = {inline-irregular, remove-dead}";

template <Program (*Function)(const Program&)>
Program plain(const Program& program, PassContext& /*context*/, const Settings& /*settings*/) {
  return Function(program);
}

Program inline_by(const CostModel* costs, const Program& program, PassContext& context) {
  const InliningPlan plan = plan_inlining(program, costs, context.choices);
  for (const auto& [name, decision] : plan) {
    if (costs != nullptr || decision.inlined || !context.decisions.contains(name))
      context.decisions[name] = decision;
  }
  return inline_producers(program, plan);
}

std::vector<Pass> standard_passes() {
  return {
      {"assign-whole", "lets readers take a value from an assignment that covers its target",
       [](const Program& p, PassContext& context, const Settings&) {
         return assign_whole(p, context.rewrites);
       }},
      {"contract", "under fast, makes multiply-adds, inverts divisors and expands small powers",
       plain<contract>},
      {"fit-sizes", "with a profile, chooses the schedule for the recorded sizes",
       [](const Program& p, PassContext& context, const Settings&) {
         return context.costs->is_cpu ? fit_sizes(p, context.choices) : p;
       }},
      {"fix-flags", "with a profile, decides the conditions on scalars that never changed",
       plain<fix_flags>},
      {"fix-strides", "with a profile, compiles only the loops for the recorded layouts",
       [](const Program& p, PassContext& context, const Settings&) {
         return context.costs->is_cpu ? fix_strides(p) : p;
       }},
      {"forward-stores", "turns a stored value into a stage for the nests that read it",
       plain<forward_stores>},
      {"fuse-nests",
       "merges nests over the same points, up to this many stores",
       [](const Program& p, PassContext&, const Settings& settings) {
         return fuse_nests(p, settings.at("stores"));
       },
       {{"stores", kMostStores, 1, 1000}}},
      {"inline", "recomputes the stages for which that is cheaper than storing",
       [](const Program& p, PassContext& context, const Settings&) {
         return inline_by(context.inlines ? context.costs : nullptr, p, context);
       }},
      {"inline-irregular", "inlines the stages that cannot be stored",
       [](const Program& p, PassContext& context, const Settings&) {
         return inline_by(nullptr, p, context);
       }},
      // A GPU's kernels merge stages by themselves.
      {"merge-producers", "on a CPU, gives one loop to kept stages that share a load",
       [](const Program& p, PassContext& context, const Settings&) {
         return context.choices.merge.value_or(context.costs->is_cpu) != 0 ? merge_producers(p) : p;
       }},
      {"remove-dead", "drops what no output needs", plain<remove_dead>},
      {"simplify-selects",
       "turns arithmetic on flags into logic, and does common work of two arms once",
       plain<simplify_selects>},
      {"split-nests",
       "parts the stores of a nest that needs more registers; 0 is the target's limit",
       [](const Program& p, PassContext& context, const Settings& settings) {
         const int registers = settings.at("registers");
         return split_nests(p, registers > 0 ? registers : context.costs->registers);
       },
       {{"registers", 0, 0, 1000}}},
      {"unify-producers", "keeps one of equal stages", plain<unify_producers>},
      {"unroll-loops",
       "with a profile, unrolls sequential loops of at most this many steps",
       [](const Program& p, PassContext&, const Settings& settings) {
         return unroll_loops(p, settings.at("steps"));
       },
       {{"steps", kMostUnrolledSteps, 1, 64}}},
      // A GPU's thread keeps its total in a register anyway.
      {"unroll-sums",
       "on a CPU, takes this many terms in each step of a loop that only accumulates",
       [](const Program& p, PassContext& context, const Settings& settings) {
         return context.costs->is_cpu ? unroll_sums(p, settings.at("terms")) : p;
       },
       {{"terms", kUnrolledTerms, 2, 16}}},
  };
}

}  // namespace

const Registry& Registry::standard() {
  static const Registry kStandard = [] {
    Registry registry;
    for (Pass& pass : standard_passes()) registry.add(std::move(pass));
    registry.read(kPhases);
    return registry;
  }();
  return kStandard;
}

}  // namespace halogen
