#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "store/directory_lock.hpp"

namespace wxtoken::store {

// The directory that root, the service and members of its group share. Whoever writes, and whatever the umask, a file
// takes the directory's group and its group's access, and grants others nothing. Symlinks in it are not followed.
// Failures are Exit::unavailable.
class StateDir {
 public:
  explicit StateDir(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path_of(std::string_view name) const;

  // Nothing if the file or the directory is missing.
  [[nodiscard]] std::optional<std::string> read(std::string_view name) const;

  // The rest create the directory if it is missing.

  // Gives a new file the directory's owner and group, and if `with_group` its group's access.
  void share(const PendingFile& file, bool with_group);
  [[nodiscard]] DirectoryLock exclude_writers();
  // Makes the renames so far survive a power cut.
  void sync();
  void create();

 private:
  [[nodiscard]] Fd open() const;
  [[noreturn]] void fail(std::string_view action) const;

  std::string path_;
  bool exists_ = false;
};

}  // namespace wxtoken::store
