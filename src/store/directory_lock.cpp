#include "store/directory_lock.hpp"

#include <sys/file.h>

#include "base/system.hpp"

namespace wxtoken::store {

DirectoryLock::DirectoryLock(Fd directory, Millis limit) : directory_(std::move(directory)) {
  // Polled, because a blocking flock has no deadline.
  const LocalTime deadline = real_system().now() + limit;
  for (;; real_system().sleep(1ms)) {
    error_ = ::flock(directory_.get(), LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (error_ != EWOULDBLOCK || real_system().now() > deadline) return;
  }
}

// Closing is not enough: a process that another thread has just forked shares the lock until it closes its copy.
DirectoryLock::~DirectoryLock() {
  if (directory_) ::flock(directory_.get(), LOCK_UN);
}

}  // namespace wxtoken::store
