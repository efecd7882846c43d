// What the bindings call. The kernel file includes this, because the host file may be in C.
#pragma once

#include <algorithm>
#include <climits>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>

#include "halogen/kernel/caller.hpp"

namespace halogen::bind {

/// An array as Fortran or Python has it, with an entry for each of its dimensions.
struct Strided {
  const char* name;
  const char* axes;  ///< Such as "ik".
  std::ptrdiff_t element_size;
  std::ptrdiff_t sizes[3];
  std::ptrdiff_t byte_strides[3];
};

[[gnu::cold]] inline const char* refusal(const char* name, const std::string& problem) {
  return rt::keep_error(("'" + (name + ("' " + problem))).c_str());
}

inline const halogen_range& along(const halogen_box& box, char axis) {
  return axis == 'i' ? box.i : axis == 'j' ? box.j : box.k;
}

[[gnu::cold]] inline const char* unknown_start(const Strided& array, const halogen_box& domain) {
  std::string own;
  std::string expected;
  for (int n = 0; array.axes[n] != '\0'; ++n) {
    const halogen_range range = along(domain, array.axes[n]);
    own += (n > 0 ? ", " : "") + std::to_string(array.sizes[n]);
    expected += (n > 0 ? ", " : "") + std::to_string(long{range.hi} - range.lo);
  }
  return refusal(array.name, "has the shape (" + own + ") and the domain (" + expected +
                                 "), so its lower bounds have to be given");
}

}  // namespace halogen::bind

extern "C" {

[[gnu::used]] inline void halogen_begin_call(halogen_call* call) {
  call->outer = std::exchange(halogen::rt::caller, call);
}

[[gnu::used]] inline const char* halogen_end_call(halogen_call* call) {
  halogen::rt::caller = call->outer;
  return call->error;
}

/// Inside a handler. An exception must not reach C, Fortran or Python.
[[gnu::used]] inline void halogen_take_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    halogen::rt::report_error(error.what());
  } catch (...) {
    halogen::rt::report_error("the function threw an exception");
  }
}

[[gnu::used]] inline const char* halogen_not_contiguous(const char* name) {
  return halogen::bind::refusal(name, "must be contiguous");
}

/// Gives an array its indices, or returns why it cannot. They start at `own`, which goes by
/// dimension. Without that, an array of the domain's shape starts where the domain does, and
/// another at `common`, which goes by axis. Without a domain either, they start at `usual`.
[[gnu::used]] inline const char* halogen_place(halogen_layout* layout,
                                               const halogen::bind::Strided* array, const int* own,
                                               const int* common, const halogen_box* domain,
                                               int usual) {
  using namespace halogen::bind;
  bool fills_domain = domain != nullptr;
  for (int n = 0; fills_domain && array->axes[n] != '\0'; ++n) {
    const halogen_range range = along(*domain, array->axes[n]);
    fills_domain = array->sizes[n] == std::max(long{range.hi} - range.lo, 0L);
  }
  if (own == nullptr && common == nullptr && domain != nullptr && !fills_domain)
    return unknown_start(*array, *domain);
  halogen_range ranges[3] = {{0, 1}, {0, 1}, {0, 1}};
  *layout = {};
  for (int n = 0; array->axes[n] != '\0'; ++n) {
    const int axis = array->axes[n] - 'i';
    const int first = own != nullptr      ? own[n]
                      : fills_domain      ? along(*domain, array->axes[n]).lo
                      : common != nullptr ? common[axis]
                                          : usual;
    if (array->sizes[n] > INT_MAX - std::max(first, 0))
      return refusal(array->name, "has indices that are too large for an int");
    // Each size is a power of two, and a division would be most of this function's time.
    if (array->sizes[n] > 1 && (array->byte_strides[n] & (array->element_size - 1)) != 0)
      return refusal(array->name, "has a stride that is not a whole number of elements");
    ranges[axis] = {first, first + static_cast<int>(array->sizes[n])};
    layout->strides[axis] = array->byte_strides[n] >> __builtin_ctzl(array->element_size);
  }
  layout->box = {ranges[0], ranges[1], ranges[2]};
  return nullptr;
}

}  // extern "C"
