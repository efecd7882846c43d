// The numbers that go into a validation when no file supplies them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "validate/grid.hpp"
#include "validate/plan.hpp"

namespace halogen::validate {

struct Interval {
  double lo;
  double hi;
};

/// Reads "2.5" or "0.5:2" as given to `--set`.
Interval parse_interval(const Argument& argument, const std::string& text);
/// Reads an integer, "true" or "false".
long parse_integer(const Argument& argument, const std::string& text);

/// Rough values that depend only on the seed, the name and the point. Without an interval, reals
/// have either sign and a magnitude from 0.5 to 1.5, and integers are from -4 to 4 but not 0.
void fill_seeded(const Grid& grid, std::uint64_t seed, const std::string& name,
                 std::optional<Interval> interval);

/// Moves each real in `box` by up to the share `size` of itself. With zero, that is some 45 units
/// of rounding in its type.
void perturb(const View& view, const Box& box, std::uint64_t seed, const std::string& name,
             double size);

/// A value that a computation is most unlikely to give: a marked NaN, or a marked integer.
void fill_poison(const Grid& grid);

}  // namespace halogen::validate
