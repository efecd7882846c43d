// Finding a fault from outputs alone. The other side may be a data file or a compiled kernel, whose
// stages cannot be looked into. So each expression is changed in the ways that people slip, until
// one change gives the other side at every probe.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "generator/diagnosis/inquiry.hpp"

namespace halogen::diagnosis {

struct Slip {
  const ir::Stage* stage;
  ir::Expr node;
  std::string change;  ///< Follows "as if it".
  Evaluator::Hook hook;
  const Probe* witness;  ///< The first failure that it explains.
  bool exact;            ///< It gives the other side to the bit.
};

/// The likeliest come first. The first probe has to be beyond rounding. If the evaluator's budget
/// runs out, these are the slips found until then.
std::vector<Slip> find_slips(Evaluator& evaluator, std::span<const Probe> probes);

/// An expression as users might write it, with its deeper parts left out.
std::string outline(const ir::Stage& stage, ir::Expr node);

}  // namespace halogen::diagnosis
