// One call of a kernel, as it travels from a runner or a checked program to the driver.
#pragma once

#include <string>
#include <vector>

#include "halogen/kernel/boxes.hpp"
#include "validate/compare.hpp"

namespace halogen {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Strides, i, j, k)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, box, strides)
}  // namespace halogen

namespace halogen::validate {

struct Snapshot {
  using Bytes = nlohmann::json::binary_t;

  /// A scalar is an item without axes, and a raw array one with the axis i.
  struct Item {
    std::string name;
    std::string kernel_name;
    Type type = Type::kDouble;
    std::vector<int> axes;
    bool raw = false;
    bool scratch = false;
    long address = 0;  ///< Of a Field's lower corner, or a raw array's element 0.
    Layout layout;     ///< A Field's own.
    Box box;           ///< What the call touches. The bytes hold this, densely.
    Bytes before;
    Bytes expected;               ///< After the source as written, if it is an output.
    Bytes result;                 ///< After the generated code.
    std::vector<Sample> samples;  ///< If it fails.

    View view(const Bytes& bytes) const {
      return {type,
              reinterpret_cast<std::byte*>(const_cast<std::uint8_t*>(bytes.data())),
              {box, dense_strides(box)}};
    }
  };

  std::string function;
  std::string file;
  long call = 0;
  int rank = 0;
  std::string fallback;  ///< Why the generated code did not run, if it did not.
  std::vector<Item> items;

  const Item* find(const std::string& kernel_name) const {
    const auto found = std::ranges::find(items, kernel_name, &Item::kernel_name);
    return found == items.end() ? nullptr : &*found;
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot::Item, name, kernel_name, type, axes, raw, scratch,
                                   address, layout, box, before, expected, result, samples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot, function, file, call, rank, fallback, items)

}  // namespace halogen::validate
