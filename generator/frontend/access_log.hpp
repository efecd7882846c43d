// C and C++ leave open the order in which most operands and arguments are evaluated, and GCC's
// order is not that of the symbolic run. This finds the expressions for which the order matters.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace halogen::frontend {

class AccessLog {
 public:
  /// A variable, a local array, or with null, all the memory of the caller.
  struct Storage {
    const void* address = nullptr;
    std::uint64_t born = 0;  ///< A later variable may get the same address.

    auto operator<=>(const Storage&) const = default;
  };

  bool is_recording() const { return depth_ > 0; }
  void note_read(Storage storage);
  void note_write(Storage storage, const std::string& name);

  /// Evaluates `operand_count` operands in turn. Returns the name of something that one of them
  /// writes and another accesses. Only storage that was born before `start` can be shared.
  std::optional<std::string> find_conflict(std::size_t operand_count, std::uint64_t start,
                                           llvm::function_ref<void(std::size_t)> evaluate_operand);

 private:
  struct Write {
    Storage storage;
    std::string name;
    std::size_t position;  ///< In `accesses_`.
  };

  int depth_ = 0;
  std::vector<Storage> accesses_;
  std::vector<Write> writes_;
};

}  // namespace halogen::frontend
