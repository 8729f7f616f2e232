#include "store/directory_lock.hpp"

#include <sys/file.h>

#include <algorithm>

#include "base/system.hpp"

namespace wxtoken::store {

DirectoryLock::DirectoryLock(Fd directory, Millis limit) : directory_(std::move(directory)) {
  // Polled, because a blocking flock has no deadline. Ever more slowly, or a crowd of waiters would starve the holder.
  const LocalTime deadline = real_system().now() + limit;
  for (Millis pause = 1ms;; pause = std::min<Millis>(2 * pause, 8ms)) {
    error_ = ::flock(directory_.get(), LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (error_ != EWOULDBLOCK || real_system().now() > deadline) return;
    real_system().sleep(pause);
  }
}

// Closing is not enough: a process that another thread has just forked shares the lock until it closes its copy.
DirectoryLock::~DirectoryLock() {
  if (directory_) ::flock(directory_.get(), LOCK_UN);
}

}  // namespace wxtoken::store
