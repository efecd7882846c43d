#pragma once

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

namespace halogen::test {

/// What a file of random functions starts with. All of them take `shift` and `flag`.
std::string random_prologue();

/// A function of Fields and stages, whose nests are parallel.
std::string random_stages(std::uint64_t seed, bool libm = true);

/// A function of raw pointers, whose loops may have any dependence. It also takes nx, ny and nz,
/// each up to 128.
std::string random_loops(std::uint64_t seed, bool libm = true);

/// The same with time loops, some with boundary copies and swapped pointers.
std::string random_time_loops(std::uint64_t seed, bool libm = true);

/// The pragma and the declarator of those two kinds, with these two real types.
std::string make_loops_signature(std::uint64_t seed, const std::string& real,
                                 const std::string& other);

/// A function with that signature, in C++23, that uses many types and constructs in one loop. A few
/// have to be refused. It needs `make_language_prologue` too.
std::string random_language(std::uint64_t seed, bool libm = true);
std::string make_language_prologue();

/// A function of operators. It takes `margin` in place of `shift`.
std::string random_operators(std::uint64_t seed, bool libm = true);

/// A function with the signature of tests/mpi/step.hpp, with boundary conditions and a Domain.
std::string random_step(std::uint64_t seed, const std::string& name);

// To try other programs, set HALOGEN_FIRST_SEED, HALOGEN_PROGRAMS to how many each test takes, and
// HALOGEN_KEEP to a file that should receive the source.
inline int setting(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : usual;
}
inline int programs_per_test() { return setting("HALOGEN_PROGRAMS", 10); }
inline std::uint64_t first_seed(int batch) {
  return setting("HALOGEN_FIRST_SEED", 0) + batch * programs_per_test();
}
inline std::string keep_copy(const std::string& text) {
  if (const char* copy = std::getenv("HALOGEN_KEEP")) std::ofstream(copy) << text;
  return text;
}

inline std::string random_file(decltype(random_stages) function, std::uint64_t seed, int count,
                               bool libm = true) {
  std::string text = random_prologue();
  for (int n = 0; n < count; ++n) text += function(seed + static_cast<std::uint64_t>(n), libm);
  return text;
}

}  // namespace halogen::test
