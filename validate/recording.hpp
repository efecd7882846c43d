// A copy of all that one call of a kernel touches. Generated code runs on the copy, which leaves
// the caller's memory to the source as written.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "halogen/kernel/site.hpp"
#include "validate/report.hpp"
#include "validate/snapshot.hpp"

namespace halogen::validate {

/// What rt::Call::description says.
struct Signature {
  struct Parameter {
    std::string kind;  ///< "value", "address", "pointer", "data" or "layout".
    Type type;
    std::string kernel_name;
    std::string name;
    std::vector<int> axes;
    bool scratch;
  };

  explicit Signature(const char* description);

  std::string file;
  bool exact;
  bool uses_float;
  bool has_branches;
  std::vector<Parameter> parameters;
};

class Recording {
 public:
  /// Copies the data, unless the kernel leaves the call to the function's next one.
  Recording(const Signature& signature, const rt::Call& call);

  /// Whether the kernel can take the call. If not, `fallback` says why, unless the next one may.
  bool can_run() const { return can_run_; }
  const std::string& fallback() const { return fallback_; }
  long bytes() const { return bytes_; }

  /// `call` is the one that was recorded.
  void run_generated(const rt::Call& call) const;
  /// These take the caller's memory as the expected values.
  std::vector<Finding> compare(const Limits& limits, bool draws) const;
  Snapshot snapshot(const Limits& limits) const;

 private:
  struct Argument {
    const Signature::Parameter* parameter;
    std::array<std::byte, sizeof(long)> slot;
    Layout layout;
    std::vector<rt::Use> uses;
    std::intptr_t first = 0;
    std::intptr_t end = 0;
    /// How far the copies lie from the caller's memory. What nothing writes is its own `before`.
    std::intptr_t before = 0;
    std::intptr_t working = 0;

    std::intptr_t pointer() const;
    bool is_raw() const { return parameter->kind == "pointer"; }
    bool is_written() const;
    View view(const rt::Use& use, std::intptr_t shift) const;
    Outcome outcome(const rt::Use& use) const;
    /// A raw array's points are numbered by element.
    Point numbered(const rt::Use& use, const Point& point) const;
  };

  void copy();
  Rules rules_for(const Argument& argument, const Limits& limits) const;
  Snapshot::Item item_of(const Argument& argument) const;

  const Signature& signature_;
  std::vector<Argument> arguments_;
  detail::Memory memory_;
  long bytes_ = 0;
  bool can_run_ = false;
  std::string fallback_;
};

}  // namespace halogen::validate
