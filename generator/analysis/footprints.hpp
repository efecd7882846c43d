// Halo inference: one walk from the last stage to the first.
#pragma once

#include <map>
#include <string>

#include "generator/analysis/region.hpp"
#include "generator/ir/program.hpp"

namespace halogen {

struct Footprint {
  Region read;
  Region written;
  SolidBoxes existing;  ///< Only under kCertain.

  Region get_touched() const;
};

struct Footprints {
  std::map<std::string, Region> stages;     ///< Where each is needed, with host loops as axes.
  std::map<std::string, Footprint> fields;  ///< By subscript. Every field has an entry.
};

enum class Evaluation : std::uint8_t {
  kAsWritten,  ///< Conditions on indices and scalars keep reads from happening.
  kBothArms,   ///< Every read happens at every point, as in generated code.
  kCertain,    ///< Only the accesses that happen whatever the data.
};

/// Throws an Error on a subscript whose range is unknown, and a
/// Problem if the regions grow too intricate to check at each call.
Footprints infer_footprints(const ir::Program& program, Evaluation evaluation);

/// The elements that `access` names as its stage runs over `points`.
SymbolicBox image(const SymbolicBox& points, ir::Expr access);

}  // namespace halogen
