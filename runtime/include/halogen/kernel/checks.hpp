// What a kernel establishes before its first store.
#pragma once

#include <atomic>
#include <cstdio>
#include <string>

#include "halogen/kernel/caller.hpp"
#include "halogen/kernel/overlap.hpp"

namespace halogen::rt {

/// Lets a validator see inside the calls that it makes.
class Monitor {
 public:
  virtual ~Monitor() = default;
  /// Whether it wants only to know what the call would touch.
  virtual bool probes() const { return false; }
  /// Whether a call on a device has to be done when it returns, whatever the stream.
  virtual bool waits() const { return false; }
  /// Returns whether the call should go ahead.
  virtual bool enter(Uses /*uses*/) { return true; }
  virtual void fall_back(const char* /*reason*/) {}
  /// Whether a call that has passed all checks is to run as written all the same.
  virtual bool holds_back() { return false; }
};

inline thread_local Monitor* monitor = nullptr;

inline bool is_probing() { return monitor != nullptr && monitor->probes(); }

namespace detail {

inline std::string missing_halo(const Use& use) {
  for (const auto& [box, verb] : {std::pair{&use.read, "read"}, {&use.written, "written"}}) {
    for (int axis = 0; axis < 3 && !box->empty(); ++axis) {
      if (covers(use.layout.box[axis], (*box)[axis])) continue;
      return std::string("the halo of '") + use.name + "' is too small: it is " + verb + " at " +
             describe((*box)[axis], axis) + ", but holds only " +
             describe(use.layout.box[axis], axis);
    }
  }
  return {};
}

}  // namespace detail

/// For a part of a raw array whose loads have masks. The source accesses the corners of each of
/// `existing`, whatever the data.
[[gnu::noinline]] inline Use masked(Use use, std::initializer_list<Box> existing) {
  use.is_masked = true;
  for (const Box& box : existing) {
    if (box.empty()) continue;
    const detail::Span span(use, box);
    const bool is_first = use.first_existing == use.end_existing;
    use.first_existing = is_first ? span.first : std::min(use.first_existing, span.first);
    use.end_existing = is_first ? span.end : std::max(use.end_existing, span.end);
  }
  // Data must be keeping the source away from it.
  if (use.is_null && use.first_existing == use.end_existing && !is_probing())
    use.read = use.written = {};
  return use;
}

/// Says what is wrong if a part of a raw array is certain to reach past the elements `first` to
/// `end`.
inline std::string beyond_extent(const Use& use, long first, long end) {
  if (use.touched().empty()) return {};
  const auto [lo, hi] = use.is_masked
                            ? detail::elements_of(use, use.first_existing, use.end_existing)
                            : detail::elements_of(use, use.touched());
  if (lo == hi || (first <= lo && hi <= end)) return {};
  return std::string("the extent of '") + use.name + "' is too small: it is used from element " +
         std::to_string(lo) + " to " + std::to_string(hi - 1) + ", but holds only " +
         std::to_string(first) + " to " + std::to_string(end - 1);
}

/// The same for the extents that a caller has given through the C interface.
inline std::string beyond_extent(const Use& use, const halogen_call& call) {
  std::string problem;
  for (int n = 0; n < call.array_count && use.array != nullptr; ++n) {
    const auto [data, extent] = call.arrays[n];
    if (data == use.array && extent == nullptr) return {};
    if (data != use.array) continue;
    // Two arrays may start at one address.
    problem = beyond_extent(use, extent->lo, extent->hi);
    if (problem.empty()) break;
  }
  return problem;
}

enum class Verdict {
  kRun,
  kRunWithTwins,  ///< An output is an input too, so no point may be computed twice.
  kPassOn,        ///< To the function's next kernel.
  kRunAsWritten,
  kStop,
};

constexpr bool proceeds(Verdict verdict) { return verdict <= Verdict::kRunWithTwins; }

/// The entry to one generated function.
class Gate {
 public:
  /// `twins` is as for find_overlap.
  explicit constexpr Gate(const char* function, const char* twins = "", bool is_last = true)
      : function_(function), twins_(twins), is_last_(is_last) {}

  /// `broken_assumption` is the text of an `assume` that does not hold, if there is one.
  Verdict check(Uses uses, const char* broken_assumption = nullptr,
                std::initializer_list<std::string> extents = {}) {
    if (monitor != nullptr && !monitor->enter(uses)) return Verdict::kStop;
    for (const Use* use : uses) {
      if (const std::string problem = detail::missing_halo(*use); !problem.empty()) {
        return fail(problem);
      }
    }
    if (const halogen_call* call = caller; call != nullptr && call->array_count > 0) {
      for (const Use* use : uses) {
        if (const std::string problem = beyond_extent(*use, *call); !problem.empty())
          return fail(problem);
      }
    }
    for (const std::string& problem : extents) {
      if (!problem.empty()) return fail(problem);
    }
    if (broken_assumption != nullptr) {
      return fall_back(std::string("the assumption '") + broken_assumption + "' does not hold");
    }
    const auto [problem, has_twins] = detail::find_overlap(uses, twins_);
    if (!problem.empty()) return fall_back(problem);
    if (monitor != nullptr && monitor->holds_back()) return Verdict::kRunAsWritten;
    return has_twins ? Verdict::kRunWithTwins : Verdict::kRun;
  }

  Verdict fail(const std::string& problem) const {
    report_error((function_ + (": " + problem)).c_str());
    return Verdict::kStop;
  }

  /// One on data is tested as the data is computed, so it is too late to run as written.
  void report_broken_assumption(int line) const {
    if (line != 0)
      fail("the assumption on line " + std::to_string(line) +
           " does not hold, so the results are wrong");
  }

  /// Says once that calls on a stream do not return at once.
  void warn_of_waiting(const char* field) {
    if (warned_of_waiting_.exchange(true)) return;
    std::fprintf(stderr,
                 "halogen: warning: %s waits for its stream, because '%s' is not in device memory "
                 "or in pinned rows\n",
                 function_, field);
  }

  Verdict fall_back(const std::string& reason) {
    if (!is_last_) return Verdict::kPassOn;
    if (ranks != nullptr) return fail("it cannot run on several ranks, because " + reason);
    if (monitor != nullptr) {
      monitor->fall_back(reason.c_str());
    } else if (!warned_.exchange(true)) {
      std::fprintf(stderr, "halogen: warning: %s runs as written, because %s\n", function_,
                   reason.c_str());
    }
    return Verdict::kRunAsWritten;
  }

 private:
  const char* function_;
  const char* twins_;
  bool is_last_;
  std::atomic<bool> warned_{false};
  std::atomic<bool> warned_of_waiting_{false};
};

}  // namespace halogen::rt
