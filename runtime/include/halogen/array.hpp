#pragma once

#include <atomic>
#include <type_traits>
#include <utility>

#include "halogen/field.hpp"
#include "halogen/shares.hpp"
#include "halogen/storage.hpp"
#include "halogen/threads.hpp"

namespace halogen {

namespace detail {

/// Starts each array at another place in the page, so that equal indices of different arrays do
/// not fall into the same cache set.
inline std::ptrdiff_t next_stagger() {
  static std::atomic<unsigned> count{0};
  return std::ptrdiff_t{count++} * 7 * kCacheLine % kPage;
}

/// A page goes to the memory nearest the thread that writes to it first. So each thread writes to
/// the block that a kernel would give it.
template <class T>
void touch_first([[maybe_unused]] T* first, [[maybe_unused]] const Layout& layout) {
#ifdef _OPENMP
  constexpr long kWorthPlacing = 1 << 20;  // In bytes.
  if (layout.box.size() * long{sizeof(T)} < kWorthPlacing || get_team_size() == 1) return;
  run_in_team([&](int thread_number, int thread_count) {
    const Box block = share(layout.box, {}, thread_number, thread_count);
    const auto pages = static_cast<int>(round_up(block.i.size() * long{sizeof(T)}, kPage) / kPage);
    for_each({pages, block.j, block.k}, [&](int page, int j, int k) {
      reinterpret_cast<volatile char*>(first + layout.offset(block.i.lo, j, k))[page * kPage] = 0;
    });
  });
#endif
}

}  // namespace detail

/// A field that owns its storage: aligned and padded, with i fastest. The values start undefined.
template <class T, class... Axes>
class Array : public Field<T, Axes...> {
  using View = Field<T, Axes...>;
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                "an Array holds plain, writable values");

 public:
  Array() = default;

  explicit Array(Box bounds) {
    const detail::Padded padded(View::axes::project(bounds), sizeof(T));
    const std::ptrdiff_t stagger = detail::next_stagger();
    memory_ = detail::allocate(padded.bytes + stagger + detail::kCacheLine);
    View::operator=(
        {reinterpret_cast<T*>(memory_.get() + stagger) + padded.lead, bounds, padded.strides});
    detail::touch_first(this->data(), this->layout());
  }

  Array(Array&& other) noexcept { *this = std::move(other); }
  Array& operator=(Array&& other) noexcept {
    View::operator=(std::exchange<View>(other, View()));
    memory_ = std::move(other.memory_);
    return *this;
  }

 private:
  detail::Memory memory_;
};

}  // namespace halogen
