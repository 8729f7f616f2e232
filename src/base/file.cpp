#include "base/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "base/system.hpp"

namespace wxtoken {
namespace {

Error unreadable(std::string_view name, Exit code) {
  const std::string_view advice = errno == EACCES ? ": run this as a user who may" : "";
  return {code, fmt::format("cannot read {}: {}{}", name, errno_text(), advice)};
}

}  // namespace

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

bool ready(int fd, short events, LocalTime deadline) {
  pollfd request{fd, events, 0};
  const auto left = [&] {
    return static_cast<int>(std::clamp<Millis>(deadline - real_system().now(), 0ms, 1h).count());
  };
  while (::poll(&request, 1, left()) <= 0) {
    if (left() == 0) return false;
  }
  return true;
}

void read_pieces(int fd, std::string_view name, std::size_t limit, Exit code, std::optional<LocalTime> deadline,
                 const std::function<void(std::string_view)>& use) {
  const std::size_t expected = regular_file_size(fd);
  std::array<char, 4096> buffer{};
  for (std::size_t total = 0; std::max(expected, total) <= limit;) {
    if (deadline && !ready(fd, POLLIN, *deadline)) {
      throw Error(code, fmt::format("{} did not end in time: close it", name));
    }
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size()));
    if (count < 0) throw unreadable(name, code);
    if (count == 0) return;
    use({buffer.data(), static_cast<std::size_t>(count)});
    total += static_cast<std::size_t>(count);
  }
  throw Error(code, fmt::format("{} is larger than the limit of {} KiB", name, limit / 1024));
}

std::string read_all(int fd, std::string_view name, std::size_t limit, Exit code, std::optional<LocalTime> deadline) {
  std::string content;
  content.reserve(std::min(regular_file_size(fd), limit));
  read_pieces(fd, name, limit, code, deadline, [&](std::string_view piece) { content += piece; });
  return content;
}

Fd open_to_read(const std::string& path, Exit code) {
  // Without O_NONBLOCK, opening a FIFO that nobody writes to would never return.
  Fd file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  if (!file) throw unreadable(path, code);
  ::fcntl(file.get(), F_SETFL, 0);
  return file;
}

std::string read_file(const std::string& path, std::size_t limit, Exit code) {
  return read_all(open_to_read(path, code).get(), path, limit, code);
}

std::size_t regular_file_size(int fd) {
  struct stat file{};
  return ::fstat(fd, &file) == 0 && S_ISREG(file.st_mode) ? static_cast<std::size_t>(file.st_size) : 0;
}

bool is_out_of_descriptors() { return !Fd{::open("/", O_PATH | O_CLOEXEC)} && is_descriptor_limit(errno); }

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

std::optional<std::vector<std::string>> list_directory(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory{::opendir(path.c_str()), ::closedir};
  if (!directory) return std::nullopt;
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::string PendingFile::path_beside(const std::string& target) {
  return fmt::format("{}{}{}", target.substr(0, target.rfind('/') + 1), name_prefix, real_system().random_id());
}

PendingFile::PendingFile(std::string target, unsigned mode, Exit code)
    : target_(std::move(target)),
      path_(path_beside(target_)),
      code_(code),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) {
  check(static_cast<bool>(file_));
}

PendingFile::~PendingFile() {
  if (!path_.empty()) ::unlink(path_.c_str());
}

void PendingFile::write(std::string_view bytes) { check(write_all(fd(), bytes)); }

void PendingFile::sync() { check(::fdatasync(fd()) == 0); }

void PendingFile::commit() {
  check(::rename(path_.c_str(), target_.c_str()) == 0);
  path_.clear();
}

void PendingFile::check(bool succeeded) const {
  if (!succeeded) throw Error(code_, fmt::format("cannot write {}: {}", target_, errno_text()));
}

}  // namespace wxtoken
