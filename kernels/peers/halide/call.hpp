// Hands Halogen's fields to pipelines that Halide has compiled, and runs them on OpenMP's threads.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "../../real.hpp"
#include "../fastest.hpp"
#include "HalideRuntime.h"

namespace peer {

using Pipeline = int (*)(void**);

inline int run_tasks(void* context, halide_task_t task, int first, int count, uint8_t* closure) {
#pragma omp parallel for schedule(static)
  for (int number = first; number < first + count; ++number) task(context, number, closure);
  return 0;
}

struct Buffer {
  /// An input has its halo, and an output only the domain.
  template <class T, class... Axes>
  Buffer(halogen::Field<T, Axes...> field, halogen::Box domain) : is_input(std::is_const_v<T>) {
    const halogen::Layout& layout = field.layout();
    const halogen::Box box = is_input ? layout.box : domain;
    for (int axis = 0; axis < 3; ++axis) {
      if (sizeof...(Axes) == 0 || ((Axes::axis == axis) || ...))
        shape[raw.dimensions++] = {box[axis].lo, box[axis].size(), int(layout.strides[axis])};
    }
    raw.host = reinterpret_cast<uint8_t*>(const_cast<Real*>(field.data()) +
                                          layout.offset(box.i.lo, box.j.lo, box.k.lo));
    raw.type = halide_type_of<Real>();
    raw.dim = shape;
  }

  bool is_input;
  halide_dimension_t shape[3];
  halide_buffer_t raw{};
};

/// The first pipeline stands in for one that refuses the domain.
template <class... Fields>
void call(const Pipeline* pipelines, std::size_t number, halogen::Box domain, Fields... fields) {
  halide_set_custom_do_par_for(run_tasks);
  halide_set_error_handler([](void*, const char*) {});
  Buffer buffers[] = {{fields, domain}...};
  void* arguments[sizeof...(Fields)];
  void** next = arguments;
  for (const bool inputs : {true, false}) {
    for (Buffer& buffer : buffers) {
      if (buffer.is_input == inputs) *next++ = &buffer.raw;
    }
  }
  if (pipelines[number](arguments) != 0) pipelines[0](arguments);
}

template <std::size_t Count, class... Fields>
void call_fastest(const Pipeline (&pipelines)[Count], halogen::Box domain, Fields... fields) {
  const auto run = [&](int number) { call(pipelines, number, domain, fields...); };
  run(fastest(domain, Count, run));
}

/// Twenty steps. A pipeline takes the state, and the other array for its halo. Those in `triple`
/// make three steps at once, and are used if that is quicker.
template <std::size_t Singles, std::size_t Triples>
void step_heat(const Pipeline (&single)[Singles], const Pipeline (&triple)[Triples],
               halogen::Box domain, halogen::Field<Real> t, halogen::Field<Real> next) {
  using In = halogen::Field<const Real>;
  const auto step = [&](const Pipeline* pipelines, std::size_t number) {
    call(pipelines, number, domain, next, In(t), In(next));
  };
  const int one = fastest(domain, Singles, [&](int n) { step(single, n); });
  const std::size_t choice = fastest(domain, Triples + 1, [&](std::size_t n) {
    if (n < Triples) return step(triple, n);
    for (int count = 0; count < 3; ++count) step(single, one);
  });
  for (int left = 20; left > 0; std::swap(t, next)) {
    const bool at_once = choice < Triples && left > 3;
    at_once ? step(triple, choice) : step(single, one);
    left -= at_once ? 3 : 1;
  }
}

}  // namespace peer
