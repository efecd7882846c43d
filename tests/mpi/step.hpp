// What the functions that tests/mpi/ranks.cpp loads look like. Each field has a halo of 3.
#pragma once

#include <halogen/boundary.hpp>
#include <halogen/domain.hpp>
#include <halogen/halogen.hpp>

#define STEP(name)                                                                        \
  extern "C" void name(halogen::Domain domain, [[maybe_unused]] halogen::Field<double> a, \
                       [[maybe_unused]] halogen::Field<double> b,                         \
                       [[maybe_unused]] halogen::Field<const double> in,                  \
                       [[maybe_unused]] halogen::Field<const double, halogen::J> weight,  \
                       [[maybe_unused]] int steps)
