#include "generator/frontend/access_log.hpp"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <map>

namespace halogen::frontend {

void AccessLog::note_read(Storage storage) {
  if (is_recording()) accesses_.push_back(storage);
}

void AccessLog::note_write(Storage storage, const std::string& name) {
  if (!is_recording()) return;
  writes_.push_back({storage, name, accesses_.size()});
  accesses_.push_back(storage);
}

std::optional<std::string> AccessLog::find_conflict(
    std::size_t operand_count, std::uint64_t start,
    llvm::function_ref<void(std::size_t)> evaluate_operand) {
  ++depth_;
  const llvm::scope_exit leave([&] {
    if (--depth_ > 0) return;
    accesses_.clear();
    writes_.clear();
  });
  const auto first_write = std::ssize(writes_);
  llvm::SmallVector<std::size_t> starts;
  for (std::size_t n = 0; n < operand_count; ++n) {
    starts.push_back(accesses_.size());
    evaluate_operand(n);
  }
  writes_.erase(std::remove_if(writes_.begin() + first_write, writes_.end(),
                               [&](const Write& write) { return write.storage.born > start; }),
                writes_.end());
  if (std::ssize(writes_) == first_write) return std::nullopt;

  std::map<Storage, const Write*> first_writes;
  for (auto write = writes_.begin() + first_write; write != writes_.end(); ++write)
    first_writes.try_emplace(write->storage, std::to_address(write));
  const auto find_operand = [&](std::size_t position) {
    return std::ranges::upper_bound(starts, position);
  };
  for (std::size_t position = starts[0]; position < accesses_.size(); ++position) {
    const auto write = first_writes.find(accesses_[position]);
    if (write != first_writes.end() &&
        find_operand(write->second->position) != find_operand(position))
      return write->second->name;
  }
  return std::nullopt;
}

}  // namespace halogen::frontend
