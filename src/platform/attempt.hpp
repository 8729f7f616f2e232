#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "base/file.hpp"

namespace wxtoken::platform {

// A step that runs in a forked process, so that the caller can stop waiting for it whatever it is stuck on: a lock, a
// disk, a name or a server. Destruction kills it. The caller must have no other thread.
class Attempt {
 public:
  using Step = std::function<void()>;

  // `afterwards` runs only if `step` has succeeded, and may fail without effect. `if_late` is the failure of a step
  // that has not ended.
  Attempt(const Step& step, const Step& afterwards, std::string if_late);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  // Returns once both steps have ended, or at the deadline.
  void wait_until(LocalTime deadline);

  // These say how it stood at the end of the last wait.
  [[nodiscard]] bool has_ended() const { return !pipe_; }
  [[nodiscard]] bool has_succeeded() const;
  [[nodiscard]] std::string failure() const { return report_.empty() ? if_late_ : report_; }

 private:
  std::string if_late_;
  std::string report_;
  Fd pipe_;
  pid_t pid_ = -1;
};

}  // namespace wxtoken::platform
