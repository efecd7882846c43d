// The C interface of a file's annotated functions, and the Fortran and Python modules over it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "generator/frontend/unit.hpp"

namespace halogen::bindings {

using frontend::Port;
using frontend::Signature;

/// A function with its name in C, which has only ASCII.
struct Bound {
  const Signature* signature;
  std::string name;

  std::string symbol() const { return "halogen_" + name; }
  /// The number of the port that arrays are measured against, or -1.
  int domain() const;
};

/// Those without an obstacle. Their names differ in more than case.
std::vector<Bound> bind(std::span<const Signature> signatures);

/// An identifier that Fortran and any linker take.
std::string ascii_name(const std::string& text);
/// `wanted`, or that with a number. `taken` is in lower case.
std::string claim_in_any_case(const std::string& wanted, std::set<std::string>& taken);
/// Such as "const double".
std::string element_of(const Port& port);
/// Such as "ik".
std::string axes_of(const Port& port);

// Each returns its file without the first line.
std::string c_header(std::span<const Bound> functions);
/// For the end of the host file, where the functions are known.
std::string c_definitions(std::span<const Bound> functions, bool in_c);
std::string fortran_module(std::span<const Bound> functions, const std::string& stem);
std::string python_module(std::span<const Bound> functions, const std::string& stem,
                          bool takes_device);

}  // namespace halogen::bindings
