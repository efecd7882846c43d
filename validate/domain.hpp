#pragma once

#include <cstdint>
#include <string>

#include "halogen/box.hpp"

namespace halogen::validate {

enum class Packing : std::uint8_t { kPadded, kDense, kKFastest, kPaddedForDevice };

struct Domain {
  Box box;
  Packing packing = Packing::kPadded;
};

/// Reads "64x64x64", with an optional ":padded", ":dense" or ":k-fastest". Throws an Error.
Domain parse_domain(const std::string& text);

std::string to_string(const Domain& domain);

}  // namespace halogen::validate
