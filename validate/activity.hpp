// What a thread is running, in a file that outlasts a crash.
#pragma once

#include <ctime>
#include <filesystem>
#include <optional>
#include <string>

namespace halogen::validate {

class Activity {
 public:
  explicit Activity(const std::filesystem::path& file);
  ~Activity();
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;

  /// The process is killed if `end` does not follow in time. `timeout` is as in a Plan, and `bytes`
  /// is the size of the call's data.
  void begin(const std::string& function, const std::string& what, double timeout, long bytes);
  void end();

  struct Interruption {
    std::string function;
    std::string what;
    std::optional<double> timeout;  ///< If that has passed.

    /// `fate` says how the process ended, such as "crashed".
    std::string describe(const std::string& fate) const;
  };
  /// For a file whose process has ended.
  static std::optional<Interruption> interruption(const std::filesystem::path& file);

 private:
  struct Record;
  Record* record_;
  timer_t timer_{};
};

}  // namespace halogen::validate
