#include "validate/grid.hpp"

#include <algorithm>
#include <bit>

#include "halogen/kernel/boxes.hpp"

namespace halogen::validate {
namespace {

/// Passes the runs of bytes that are contiguous in both.
void for_each_run(const View& a, const View& b, const auto& take) {
  Box box = rt::intersection(a.layout.box, b.layout.box);
  std::size_t bytes = info(a.type).bytes;
  for (int axis = 0; axis < 3 && !box.empty(); ++axis) {
    if (a.layout.strides[axis] != 1 || b.layout.strides[axis] != 1 || box[axis].size() == 1)
      continue;
    bytes *= box[axis].size();
    box[axis].hi = box[axis].lo + 1;
    break;
  }
  for_each(box,
           [&](int i, int j, int k) { take(a.address({i, j, k}), b.address({i, j, k}), bytes); });
}

/// And the phase.
std::pair<Layout, std::ptrdiff_t> lay_out(Type type, const Box& box, Packing packing) {
  const std::ptrdiff_t size = info(type).bytes;
  const std::ptrdiff_t nj = box.j.size();
  const std::ptrdiff_t nk = box.k.size();
  const bool for_device = packing == Packing::kPaddedForDevice;
  const detail::Padded padded(box, size,
                              for_device ? detail::kDevicePadding : detail::kHostPadding);
  const bool is_padded = packing == Packing::kPadded || for_device;
  const Strides unpadded =
      packing == Packing::kDense ? dense_strides(box) : Strides{nk * nj, nk, 1};
  return {{box, is_padded ? padded.strides : unpadded}, is_padded ? padded.lead * size : 0};
}

}  // namespace

std::int64_t View::bits_at(const std::array<int, 3>& point) const {
  return with_type(type, [&]<class T>(T) -> std::int64_t {
    const T value = as<T>()(point[0], point[1], point[2]);
    if constexpr (std::is_floating_point_v<T>) {
      return std::bit_cast<std::int64_t>(double{value});
    } else {
      return value;
    }
  });
}

void View::copy_from(const View& other) const {
  for_each_run(*this, other,
               [](void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); });
}

bool View::equals(const View& other) const {
  bool equal = true;
  for_each_run(*this, other, [&](const void* a, const void* b, std::size_t bytes) {
    equal = equal && std::memcmp(a, b, bytes) == 0;
  });
  return equal;
}

Box project(Box box, const std::vector<int>& axes) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!std::ranges::contains(axes, axis)) box[axis] = 1;
  }
  return box;
}

Grid::Grid(Type type, const Box& box, Packing packing)
    : Grid(type, lay_out(type, box, packing).first, lay_out(type, box, packing).second) {}

Grid::Grid(Type type, const Layout& layout, std::ptrdiff_t phase)
    : type_(type), layout_(layout), bytes_(info(type).bytes) {
  for (int axis = 0; axis < 3 && !layout.box.empty(); ++axis) {
    const std::ptrdiff_t reach =
        layout.strides[axis] * (layout.box[axis].size() - 1) * info(type).bytes;
    bytes_ += std::abs(reach);
    corner_ -= std::min<std::ptrdiff_t>(reach, 0);
  }
  constexpr std::ptrdiff_t kLine = detail::kDevicePadding.line;
  lead_ = ((phase - corner_) % kLine + kLine) % kLine;
  const std::ptrdiff_t start = detail::next_stagger() + lead_;
  memory_ = detail::allocate(start + bytes_ + detail::kCacheLine);
  first_ = memory_.get() + start;
}

}  // namespace halogen::validate
