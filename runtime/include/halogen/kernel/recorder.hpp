// What a recording build notes, and how that reaches a file when the program ends.
#pragma once

#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <random>
#include <vector>

#include "halogen/kernel/checks.hpp"
#include "halogen/kernel/profile.hpp"

namespace halogen::rt {

/// The properties of a field in one call. It has none unless the call touches it.
class Properties {
 public:
  explicit Properties(const Use& use)
      : use_(use), touched_(use.touched()), is_used_(!touched_.empty()) {}

  Interval size(int axis) const { return of(touched_[axis].size()); }
  Interval stride(int axis) const { return of(use_.layout.strides[axis]); }
  /// In bytes, of the first element that is touched, up to a cache line.
  Interval alignment() const {
    const std::intptr_t bits = use_.address_of(touched_.i.lo, touched_.j.lo, touched_.k.lo) | 64;
    return of(bits & -bits);
  }

 private:
  Interval of(long number) const { return is_used_ ? only(number) : Interval(); }

  const Use& use_;
  Box touched_;
  bool is_used_;
};

/// What one thread has seen of one kernel.
class Tally {
 public:
  using Names = std::initializer_list<const char*>;

  Tally(Names values, Names sites) {
    for (const char* name : values) values_.push_back(&seen_.values[name]);
    for (const char* name : sites) counts_.push_back(&seen_.counts[name]);
  }

  /// `values` are in the order of their names.
  void note_call(Verdict verdict, Uses uses, std::initializer_list<Interval> values) {
    if (verdict == Verdict::kPassOn || verdict == Verdict::kStop) return;
    ++seen_.calls;
    for (std::size_t n = 0; n < values.size(); ++n) values_[n]->join(values.begin()[n]);
    if (verdict != Verdict::kRun) note_aliases(uses);
  }

  Counts& counts(std::size_t site) { return *counts_[site]; }

  Observations observations() const {
    Observations result = seen_;
    for (const auto& [name, range] : seen_.values) {
      if (range.empty()) result.values.erase(name);
    }
    return result;
  }

 private:
  void note_aliases(Uses uses) {
    const auto is_in_memory = [](const Use* use) {
      return use->data != nullptr && !use->touched().empty();
    };
    bool is_aliased = false;
    for (const Use* output : uses) {
      if (output->written.empty() || !is_in_memory(output)) continue;
      for (const Use* other : uses) {
        if (!is_in_memory(other) || std::strcmp(other->name, output->name) == 0 ||
            !detail::may_overlap(*output, *other))
          continue;
        is_aliased = true;
        seen_.aliases.insert(std::minmax<std::string>({output->name, other->name}));
      }
    }
    seen_.aliased_calls += is_aliased ? 1 : 0;
  }

  Observations seen_;
  std::vector<Interval*> values_;
  std::vector<Counts*> counts_;
};

class Recorder {
 public:
  /// A new tally, for the calling thread alone.
  static Tally& add(const char* file, const char* function, Tally::Names values,
                    Tally::Names sites) {
    Recorder& recorder = instance();
    const std::scoped_lock lock(recorder.mutex_);
    return recorder.tallies_[{file, function}].emplace_back(values, sites);
  }

 private:
  /// It is never destroyed, because other threads may still be counting at exit.
  static Recorder& instance() {
    static Recorder& only_one = *new Recorder;
    return only_one;
  }

  Recorder() {
    std::atexit([] { instance().save(); });
    const char* wanted = secure_getenv("HALOGEN_PROFILES");
    directory_ = std::filesystem::absolute(
        wanted != nullptr && *wanted != '\0' ? wanted : "halogen-profiles");
  }

  /// Each process has a file of its own, so ranks need no lock, and no run replaces another's.
  void save() {
    const std::scoped_lock lock(mutex_);
    Profile profile;
    for (const auto& [origin, tallies] : tallies_) {
      for (const Tally& tally : tallies) profile[origin].join(tally.observations());
    }
    std::random_device random;
    const std::filesystem::path draft =
        directory_ / (std::to_string(random()) + std::to_string(random()) + ".part");
    std::error_code error;
    std::filesystem::create_directories(directory_, error);
    if (!error) {
      std::ofstream file(draft);
      file << format_profile(profile);
      file.close();
      if (!file) error = {errno, std::generic_category()};
    }
    if (!error)
      std::filesystem::rename(draft, std::filesystem::path(draft).replace_extension(".json"),
                              error);
    if (!error) return;
    std::fprintf(stderr, "halogen: error: cannot write a profile to '%s': %s\n", directory_.c_str(),
                 error.message().c_str());
    std::filesystem::remove(draft, error);
  }

  std::filesystem::path directory_;
  std::mutex mutex_;
  std::map<Profile::key_type, std::deque<Tally>> tallies_;
};

/// Picks the rows of a stage that are surveyed: all at first, and then ever fewer, at random gaps.
class Sampler {
 public:
  bool takes_row() { return --left_ == 0; }

  /// After a row is taken. Returns how many rows that one stands for.
  std::uint64_t weigh() {
    constexpr std::uint64_t kRowsForEachStep = 16;
    constexpr std::uint64_t kLongestGap = 255;
    const std::uint64_t weight = gap_;
    rows_ += weight;
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    left_ = gap_ = 1 + (state_ >> 33) % std::min(1 + rows_ / kRowsForEachStep, kLongestGap);
    return weight;
  }

 private:
  std::uint64_t left_ = 1;
  std::uint64_t gap_ = 1;
  std::uint64_t rows_ = 0;
  std::uint64_t state_ = 0;
};

/// Counts one condition along one row.
class Survey {
 public:
  Survey(Counts& counts, std::uint64_t weight) : counts_(counts), weight_(weight) {}

  void note(bool is_reached, bool holds) {
    reached_ += is_reached ? 1 : 0;
    held_ += is_reached && holds ? 1 : 0;
  }

  void end_vector() {
    const Counts more = {reached_, held_, reached_ > 0, held_ > 0, held_ < reached_};
    for (std::size_t n = 0; n < more.size(); ++n) counts_[n] += weight_ * more[n];
    reached_ = held_ = 0;
  }

 private:
  Counts& counts_;
  std::uint64_t weight_;
  std::uint64_t reached_ = 0;
  std::uint64_t held_ = 0;
};

/// Calls `body(i, surveys)` along the row, with a Survey for each of the tally's `sites`.
template <class Body>
void survey(Range row, int lanes, Sampler& sampler, Tally& tally,
            std::initializer_list<std::size_t> sites, const Body& body) {
  const std::uint64_t weight = sampler.weigh();
  std::vector<Survey> surveys;
  surveys.reserve(sites.size());
  for (const std::size_t site : sites) surveys.emplace_back(tally.counts(site), weight);
  for (const int i : row) {
    body(i, surveys.data());
    if ((i - row.lo + 1) % lanes != 0 && i + 1 < row.hi) continue;
    for (Survey& each : surveys) each.end_vector();
  }
}

}  // namespace halogen::rt
