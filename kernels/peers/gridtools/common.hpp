// Hands Halogen's fields to GridTools, without copies.
#pragma once

#include <gridtools/sid/simple_ptr_holder.hpp>
#include <gridtools/sid/synthetic.hpp>
#include <gridtools/stencil/cartesian.hpp>
#include <gridtools/stencil/global_parameter.hpp>
#include <halogen/halogen.hpp>

#include "../../real.hpp"

#ifdef __CUDACC__
#include <gridtools/stencil/gpu.hpp>
using Backend = gridtools::stencil::gpu<>;
#else
#include <gridtools/stencil/cpu_ifirst.hpp>
using Backend = gridtools::stencil::cpu_ifirst<>;
#endif

namespace peer {

using namespace gridtools;
using namespace gridtools::stencil;
using namespace gridtools::stencil::cartesian;

// Wide addresses cost a GPU instructions and registers.
#ifdef __CUDACC__
using Stride = int_t;
#else
using Stride = std::ptrdiff_t;
#endif

/// The benchmark gives all 3-D fields the same strides, and GridTools is told so.
template <class T>
auto wrap(halogen::Field<T> field) {
  const halogen::Strides strides = field.layout().strides;
  return sid::synthetic()
      .set<sid::property::origin>(sid::host_device::simple_ptr_holder<T*>{&field(0, 0, 0)})
      .template set<sid::property::strides>(hymap::keys<dim::i, dim::j, dim::k>::make_values(
          integral_constant<int_t, 1>(), Stride(strides.j), Stride(strides.k)))
      .template set<sid::property::strides_kind, halogen::K>();
}

template <class Axis>
auto wrap(halogen::Field<const Real, Axis> field) {
  using Dimension = std::conditional_t<std::is_same_v<Axis, halogen::J>, dim::j, dim::k>;
  return sid::synthetic()
      .set<sid::property::origin>(sid::host_device::simple_ptr_holder<const Real*>{&field(0)})
      .template set<sid::property::strides>(
          hymap::keys<Dimension>::make_values(integral_constant<int_t, 1>()))
      .template set<sid::property::strides_kind, Dimension>();
}

inline auto wrap(Real number) { return global_parameter(number); }

template <class Specification, class... Fields>
void launch(Specification specification, halogen::Box domain, Fields... fields) {
  run(specification, Backend(), make_grid(domain.i.size(), domain.j.size(), domain.k.size()),
      wrap(fields)...);
}

template <class Stage, class... Fields>
void launch_stage(halogen::Box domain, Fields... fields) {
  launch([](auto... all) { return execute_parallel().stage(Stage(), all...); }, domain, fields...);
}

}  // namespace peer
