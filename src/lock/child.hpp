#pragma once

#include <sys/types.h>

#include <functional>

namespace wxtoken::lock {

// A forked copy of this process that runs one function, with every signal blocked. Destruction kills and reaps it.
class Child {
 public:
  // `name` is what ps shows.
  Child(const char* name, const std::function<void()>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // 0 once reaped, since the number may then be someone else's.
  [[nodiscard]] pid_t pid() const { return pid_; }

  void signal(int number) const;

  // To be told of each child that the caller has reaped.
  void reaped(pid_t pid);

 private:
  pid_t pid_;
};

}  // namespace wxtoken::lock
