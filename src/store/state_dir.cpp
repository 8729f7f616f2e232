#include "store/state_dir.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace wxtoken::store {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{4} * 1024 * 1024;
constexpr Millis wait_for_writers = 5s;

bool make_directories(const std::string& path) {
  const auto make = [&] { return ::mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST; };
  if (make()) return true;
  const auto slash = path.rfind('/');
  return errno == ENOENT && slash != std::string::npos && slash > 0 && make_directories(path.substr(0, slash)) &&
         make();
}

}  // namespace

std::string StateDir::path_of(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

std::optional<std::string> StateDir::read(std::string_view name) const {
  const std::string path = path_of(name);
  const Fd file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)};
  if (file) return read_all(file.get(), path, max_file_bytes, Exit::unavailable);
  if (errno == ENOENT) return std::nullopt;
  if (errno == ELOOP) throw Error(Exit::config, path + " is a symlink, which state_dir may not hold: delete it");
  fail("read");
}

void StateDir::share(const PendingFile& file, bool with_group) {
  struct stat directory{};
  if (::stat(path_.c_str(), &directory) != 0) fail("read");
  // Only root can give a file away. Anyone else's stays theirs, and the directory's owner reads it through the group.
  const bool in_group = ::fchown(file.fd(), directory.st_uid, directory.st_gid) == 0 ||
                        ::fchown(file.fd(), static_cast<uid_t>(-1), directory.st_gid) == 0;
  const mode_t group_access = in_group && with_group ? directory.st_mode & (S_IRGRP | S_IWGRP) : 0;
  if (::fchmod(file.fd(), S_IRUSR | S_IWUSR | group_access) != 0) fail("write to");
}

DirectoryLock StateDir::exclude_writers() {
  create();
  DirectoryLock lock(open(), wait_for_writers);
  if (lock.error() == EWOULDBLOCK) {
    throw Error(Exit::unavailable,
                fmt::format("another process keeps state_dir {} locked: find it with `lslocks`", path_));
  }
  errno = lock.error();
  if (errno != 0) fail("lock");
  return lock;
}

void StateDir::sync() {
  if (::fsync(open().get()) != 0) fail("write to");
}

void StateDir::create() {
  exists_ = exists_ || make_directories(path_);
  if (!exists_) fail("create");
}

Fd StateDir::open() const {
  Fd directory{::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!directory) fail("open");
  return directory;
}

void StateDir::fail(std::string_view action) const {
  const std::string_view advice = errno == EACCES ? "join its group, or use sudo" : "check the path and its disk";
  throw Error(Exit::unavailable, fmt::format("cannot {} state_dir {} ({}): {}", action, path_, errno_text(), advice));
}

}  // namespace wxtoken::store
