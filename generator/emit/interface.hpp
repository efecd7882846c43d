// How the host file calls the kernel file.
#pragma once

#include <string>
#include <vector>

#include "generator/ir/program.hpp"

namespace halogen {

struct EntryParameter {
  enum class Kind : std::uint8_t {
    kValue,
    kAddress,  ///< Of a scalar, so that the entry can check that no store reaches it.
    kPointer,  ///< To a raw array.
    kData,
    kLayout,
  };

  Kind kind;
  std::string type;   ///< In C++.
  std::string input;  ///< The scalar or field.

  /// What to pass, given the source's expression for the input.
  std::string argument(const std::string& expression) const;
};

std::vector<EntryParameter> entry_parameters(const ir::Program& program);

}  // namespace halogen
