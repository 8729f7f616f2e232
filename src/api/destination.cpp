#include "api/destination.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "base/blocked_signals.hpp"

namespace wxtoken::api {
namespace {

bool names_a_descriptor(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

}  // namespace

Destination::Destination(std::string path) : path_(std::move(path)) {
  if (path_ == "-") {
    if ((::fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) != O_RDONLY) return;
    throw Error(Exit::output, "stdout is closed: give -o FILE");
  }
  if (struct stat existing{}; ::lstat(path_.c_str(), &existing) == 0) {
    if (::stat(path_.c_str(), &existing) != 0 || !S_ISREG(existing.st_mode) || names_a_descriptor(path_)) {
      stream_ = Fd{::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)};
      if (!stream_) fail();
      return;
    }
    // A rename would replace a link itself.
    const std::unique_ptr<char, void (*)(void*)> target{::realpath(path_.c_str(), nullptr), std::free};
    if (!target) fail();
    path_ = target.get();
    mode_ = existing.st_mode & 0777;
  }
  const BlockedSignals blocked;
  const PendingFile trial(path_, mode_, Exit::output);
}

Spool Destination::make_spool() const { return stream_ || path_ == "-" ? Spool{} : Spool::beside(path_); }

void Destination::write(const Spool& body) const {
  if (stream_ || path_ == "-") {
    body.for_each_piece([&](std::string_view piece) {
      if (!write_all(stream_ ? stream_.get() : STDOUT_FILENO, piece)) fail();
    });
    return;
  }
  // A signal now would leave the half-written file behind.
  const BlockedSignals blocked;
  PendingFile file(path_, mode_, Exit::output);
  body.for_each_piece([&](std::string_view piece) { file.write(piece); });
  file.sync();
  file.commit();
}

void Destination::fail() const {
  throw Error(Exit::output, fmt::format("cannot write {}: {}", path_ == "-" ? "to stdout" : path_, errno_text()));
}

}  // namespace wxtoken::api
