// A field in which a kernel marks the points where something is wrong.
#pragma once

#include <string>
#include <vector>

#include "halogen/kernel/checks.hpp"

namespace halogen::rt {

class Alarm {
 public:
  /// `axes` names those that the field has.
  Alarm(Use use, const char* axes, std::initializer_list<const char*> messages)
      : use_(use),
        axes_(axes),
        messages_(messages),
        marks_(static_cast<std::size_t>(use.touched().size())) {
    const Box box = use.touched();
    use_.layout = {box, {1, box.i.size(), long{box.i.size()} * box.j.size()}};
    use_.data = marks_.data();
  }

  const Use& use() const { return use_; }

  /// A line for each message that is marked, with the first of its points.
  std::string report() const {
    std::vector<std::string> lines(messages_.size());
    auto mark = marks_.begin();
    for_each(use_.layout.box, [&](int i, int j, int k) {
      const auto number = static_cast<std::size_t>(*mark++) - 1;
      if (number >= lines.size() || !lines[number].empty()) return;
      lines[number] = std::string("\n  ") + messages_[number] + ", first at";
      const int point[] = {i, j, k};
      for (const char axis : axes_)
        lines[number] += std::string(axis == axes_[0] ? " " : ", ") + axis + " = " +
                         std::to_string(point[axis - 'i']);
    });
    std::string text;
    for (const std::string& line : lines) text += line;
    return text;
  }

 private:
  Use use_;
  std::string axes_;
  std::vector<const char*> messages_;
  std::vector<int> marks_;
};

inline void sound(const Gate& gate, std::initializer_list<const Alarm*> alarms) {
  std::string text;
  for (const Alarm* alarm : alarms) text += alarm->report();
  if (!text.empty()) gate.fail("a check failed:" + text);
}

}  // namespace halogen::rt
