#pragma once

#include <string>

namespace halogen::ir {

/// That an algebraic rule matched, for `explain`.
struct Rewrite {
  std::string rule;
  unsigned line;
  bool has_fired;  ///< If not, it would under `fast`.

  bool operator==(const Rewrite&) const = default;
};

}  // namespace halogen::ir
