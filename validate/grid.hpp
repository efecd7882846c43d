#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "halogen/array.hpp"
#include "support/type.hpp"
#include "validate/domain.hpp"

namespace halogen::validate {

/// Calls `action` with a value of the C++ type.
template <class Action>
decltype(auto) with_type(Type type, Action&& action) {
  switch (type) {
    case Type::kBool: return action(bool{});
    case Type::kInt32: return action(int{});
    case Type::kInt64: return action(long{});
    case Type::kFloat: return action(float{});
    default: return action(double{});
  }
}

/// Gives the axes that are not listed the single index 0.
Box project(Box box, const std::vector<int>& axes);

inline Strides dense_strides(const Box& box) {
  return {1, box.i.size(), std::ptrdiff_t{box.i.size()} * box.j.size()};
}

/// A Field whose element type is known only at run time.
struct View {
  Type type;
  std::byte* corner;
  Layout layout;

  template <class T>
  Field<T> as() const {
    return {reinterpret_cast<T*>(corner), layout.box, layout.strides};
  }
  std::byte* address(const std::array<int, 3>& point) const {
    return corner + layout.offset(point[0], point[1], point[2]) * info(type).bytes;
  }
  /// An integer's value, or a real's bits as a double.
  std::int64_t bits_at(const std::array<int, 3>& point) const;
  /// These take the points that both have.
  void copy_from(const View& other) const;
  bool equals(const View& other) const;
};

/// An array whose element type is known only at run time.
class Grid {
 public:
  Grid(Type type, const Box& box, Packing packing);

  /// With any strides. The corner lies `phase` bytes past the start of a cache line.
  Grid(Type type, const Layout& layout, std::ptrdiff_t phase);

  /// Another in the same layout.
  Grid blank_twin() const { return {type_, layout_, phase()}; }
  void copy_from(const Grid& twin) const {
    std::memcpy(first_, twin.first_, static_cast<std::size_t>(bytes_));
  }

  Type type() const { return type_; }
  const Box& box() const { return layout_.box; }
  const Strides& strides() const { return layout_.strides; }
  /// The lowest point, and how far the storage reaches from there.
  std::byte* first() const { return first_; }
  std::ptrdiff_t bytes() const { return bytes_; }
  /// How far the lowest point has to lie beyond an aligned address.
  std::ptrdiff_t lead() const { return lead_; }
  std::ptrdiff_t phase() const { return lead_ + corner_; }
  std::byte* address(int i, int j, int k) const { return whole().address({i, j, k}); }

  View whole() const { return {type_, first_ + corner_, layout_}; }
  template <class T>
  Field<T> view() const {
    return whole().as<T>();
  }

 private:
  Type type_;
  Layout layout_;
  detail::Memory memory_;
  std::byte* first_;
  std::ptrdiff_t bytes_;
  std::ptrdiff_t lead_;
  std::ptrdiff_t corner_ = 0;  ///< In bytes from the lowest point.
};

}  // namespace halogen::validate
