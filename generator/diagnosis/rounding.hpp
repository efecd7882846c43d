// Whether other rounding is enough to explain a difference, and what has made it large.
#pragma once

#include <optional>
#include <span>

#include "generator/diagnosis/inquiry.hpp"

namespace halogen::diagnosis {

/// Sets the probe's `noise`, by computing it with each operation rounded at random. Returns the
/// comparisons whose sides lie within such noise of each other.
std::vector<Place> measure_noise(Evaluator& evaluator, Probe& probe);

/// Whether a value is the probe's other side, give or take rounding.
bool is_near_other(Number value, const Probe& probe);

/// The close comparison whose other outcome gives the other side.
std::optional<Place> find_flipped_branch(Evaluator& evaluator, const Probe& probe,
                                         std::span<const Place> close);

/// The sum whose cancellation makes a last bit count for as much as the difference.
std::optional<Place> find_cancellation(Evaluator& evaluator, const Probe& probe);

/// A way to fuse multiplications into additions that gives each probe's other side to the bit.
Evaluator::Hook find_fusion(Evaluator& evaluator, std::span<const Probe> probes);

/// Rounds each multiply-add twice.
Evaluator::Hook without_fusion(Evaluator& evaluator);

}  // namespace halogen::diagnosis
