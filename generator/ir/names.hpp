#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "generator/ir/program.hpp"

namespace halogen::ir {

/// Hands out identifiers that differ from each other, and from every word that means something in
/// IR text, C++ or CUDA.
class Names {
 public:
  Names() = default;
  /// A scope inside `outer`, which must outlive it.
  explicit Names(const Names* outer) : outer_(outer) {}

  /// `wanted` if it is free, and otherwise `wanted` with a number.
  std::string claim(const std::string& wanted);
  void reserve(const std::string& name) { taken_.insert(name); }

 private:
  bool is_taken(const std::string& name) const;

  const Names* outer_ = nullptr;
  std::set<std::string> taken_;
  std::map<std::string, int> last_number_;
};

/// Turns any text into an identifier: "domain.i.lo" into "domain_i_lo".
std::string identifier(std::string_view text);

/// Spells "é" as "u00e9", for nvcc's kernels, for Fortran and for linkers.
std::string ascii(std::string_view name);

/// The scope of a program's scalars, fields, results and counters.
Names global_names(const Program& program);

/// The stage's axes, under names that are free in `names`.
std::vector<Loop> claim_axes(const Stage& stage, Names& names);

/// "_im1_jp2" for the subscripts (i - 1, j + 2, k), and nothing for (i, j, k).
std::string offset_suffix(std::span<const Expr> subscripts);

}  // namespace halogen::ir
