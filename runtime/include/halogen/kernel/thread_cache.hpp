#pragma once

#include <memory>

namespace halogen::rt {

/// Lends each thread's own T, which it keeps between calls. A thread's variables are destroyed
/// before static objects are, so a call from the destructor of one gets a T of its own.
template <class T>
class ThreadCache {
 public:
  ThreadCache()
      : own_(is_destroyed_ ? std::make_unique<T>() : nullptr), value_(own_ ? *own_ : get_kept()) {}

  T& operator*() const { return value_; }
  T* operator->() const { return &value_; }

 private:
  struct Kept {
    T value;
    ~Kept() { is_destroyed_ = true; }
  };

  static T& get_kept() {
    thread_local Kept kept;
    return kept.value;
  }

  static inline thread_local bool is_destroyed_ = false;

  std::unique_ptr<T> own_;
  T& value_;
};

}  // namespace halogen::rt
