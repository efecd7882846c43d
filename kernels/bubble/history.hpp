// The model's output, in NetCDF with the CF conventions.
#pragma once

#include <array>
#include <filesystem>

#include "dynamics.hpp"

namespace bubble {

/// Each member throws on failure. The file gets its name only once it is complete.
class History {
 public:
  /// The state's five fields, and then the potential temperature.
  static constexpr int kFields = 6;

  History(std::filesystem::path file, halogen::Box box, Settings settings);
  ~History();
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  void start_record(double seconds);
  /// `values` has the box's points, with i fastest.
  void write(int field, const Real* values);
  void close();

 private:
  void require(int status) const;
  void describe(int variable, const char* name, const char* text) const;
  int add_axis(const char* name, const char* axis, int length, double spacing, double first);
  void define(Settings settings);
  void discard();

  std::filesystem::path file_;
  std::filesystem::path draft_;
  halogen::Box box_;
  int id_ = -1;
  int time_ = -1;
  std::array<int, kFields> variables_{};
  std::size_t records_ = 0;
};

}  // namespace bubble
