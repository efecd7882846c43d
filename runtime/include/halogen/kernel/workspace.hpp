#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "halogen/kernel/checks.hpp"
#include "halogen/kernel/thread_cache.hpp"
#include "halogen/kernel/vector.hpp"
#include "halogen/storage.hpp"

namespace halogen::rt {

/// Temporary memory for one scope. It comes from a stack that each thread keeps between calls, so
/// a repeated call allocates nothing and concurrent calls share nothing.
class Workspace {
 public:
  Workspace() : top_on_entry_(stack_->top) {}
  ~Workspace() { stack_->top = top_on_entry_; }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// Aligned to a cache line.
  std::byte* take(std::ptrdiff_t bytes) {
    bytes = halogen::detail::round_up(bytes, halogen::detail::kCacheLine);
    Top& top = stack_->top;
    std::vector<Block>& blocks = stack_->blocks;
    while (top.block < blocks.size() && top.used + bytes > blocks[top.block].size) {
      top = {top.block + 1, 0};
    }
    if (top.block == blocks.size()) {
      // Growing geometrically bounds the waste when later calls need more.
      const std::ptrdiff_t size =
          std::max(bytes, blocks.empty() ? kFirstBlock : blocks.back().size * 2);
      blocks.push_back({halogen::detail::allocate(size), size});
    }
    top.used += bytes;
    return blocks[top.block].memory.get() + top.used - bytes;
  }

  /// Returns `use` with fresh storage for the points that it touches.
  template <class T>
  HALOGEN_ALWAYS_INLINE Use place(Use use) {
    const Box box = use.touched();
    const halogen::detail::Padded padded(box, sizeof(T));
    use.data = take(padded.bytes) + padded.lead * std::ptrdiff_t{sizeof(T)};
    use.layout = {box, padded.strides};
    return use;
  }

  /// Storage for a stage that is kept whole.
  template <class T>
  Use temporary(const Box& box) {
    return place<T>(local<T>(nullptr, box, box, box));
  }

 private:
  static constexpr std::ptrdiff_t kFirstBlock = 256 << 10;

  struct Block {
    halogen::detail::Memory memory;
    std::ptrdiff_t size;
  };
  struct Top {
    std::size_t block = 0;
    std::ptrdiff_t used = 0;
  };
  struct Stack {
    std::vector<Block> blocks;
    Top top;
  };

  ThreadCache<Stack> stack_;
  Top top_on_entry_;
};

}  // namespace halogen::rt
