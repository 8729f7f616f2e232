#pragma once

#include "base/file.hpp"

namespace wxtoken::store {

// Keeps other writers out of a directory while it lives. Hold it for a moment only.
class DirectoryLock {
 public:
  // Waits for `limit` at most, since the holder may be a stopped process.
  DirectoryLock(Fd directory, Millis limit);
  DirectoryLock(DirectoryLock&&) = default;
  DirectoryLock& operator=(DirectoryLock&&) = delete;
  ~DirectoryLock();

  // 0 if it is held, EWOULDBLOCK if the time ran out, or another errno.
  [[nodiscard]] int error() const { return error_; }

 private:
  Fd directory_;
  int error_ = 0;
};

}  // namespace wxtoken::store
