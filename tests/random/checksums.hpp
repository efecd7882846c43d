// Calls functions on seeded data, and prints a checksum of each one's fields. Programs for another
// processor use it, since `halogen validate` cannot load those.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <halogen/halogen.hpp>
#include <tuple>
#include <type_traits>

namespace halogen::test {

template <class T>
struct Argument {
  Argument(const Box& /*domain*/, std::uint64_t& /*state*/) {}
  T get() const { return static_cast<T>(std::is_floating_point_v<T> ? 0.7 : 2); }
  void add_to(std::uint64_t& /*sum*/) const {}
};

template <class T, class... Axes>
struct Argument<Field<T, Axes...>> {
  using Value = std::remove_const_t<T>;

  Argument(const Box& domain, std::uint64_t& state) : array(domain.grow(12)) {
    visit([&](Value& value) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      const double real = static_cast<double>(state >> 40) * 0x1p-22 - 2;
      value = static_cast<Value>(std::is_same_v<Value, bool> ? real > 0 : real);
    });
  }
  Field<T, Axes...> get() const { return array; }
  void add_to(std::uint64_t& sum) const {
    visit([&](double value) {
      std::uint64_t bits = 0;
      if (!std::isnan(value)) std::memcpy(&bits, &value, sizeof value);
      sum = (sum ^ bits ^ bits >> 32) * 1099511628211U;
    });
  }
  void visit(const auto& action) const {
    for_each(array.box(),
             [&](int i, int j, int k) { action(array.data()[array.layout().offset(i, j, k)]); });
  }

  Array<Value, Axes...> array;
};

template <class... Parameters>
void print_checksums(const char* name, void (*function)(Box, Parameters...)) {
  for (const Box& domain : {Box{37, 19, 5}, Box{3, 1, 5}}) {
    std::uint64_t state = 1;
    const std::tuple<Argument<Parameters>...> arguments{Argument<Parameters>(domain, state)...};
    std::uint64_t sum = 0;
    std::apply(
        [&](const auto&... each) {
          function(domain, each.get()...);
          (each.add_to(sum), ...);
        },
        arguments);
    std::printf("%s %016lx\n", name, sum);
  }
}

}  // namespace halogen::test
