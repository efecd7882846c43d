// Calls the C++ that GT4Py has generated, in two versions of which the quicker is taken.
#pragma once

#include <array>
#include <utility>

#include "../fastest.hpp"
#include "../gridtools/common.hpp"

namespace peer {

inline std::array<uint_t, 3> sizes(halogen::Box domain) {
  return {uint_t(domain.i.size()), uint_t(domain.j.size()), uint_t(domain.k.size())};
}

void call_fastest(auto inlined, auto stored, halogen::Box domain, auto... fields) {
  const auto run = [&](int n) { n == 0 ? inlined(wrap(fields)...) : stored(wrap(fields)...); };
  run(fastest(domain, 2, run));
}

void step_heat(auto inlined, auto stored, halogen::Box domain, auto t, auto next) {
  for (int step = 0; step < 20; ++step) {
    call_fastest(inlined, stored, domain, next, t);
    std::swap(t, next);
  }
}

}  // namespace peer
