#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/time.hpp"

namespace wxtoken {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Whether `fd` became ready for the poll(2) `events` in time.
bool ready(int fd, short events, LocalTime deadline);

// Reads to the end. Throws `code`, naming `name`, on an error, at the deadline, or as soon as there is more than
// `limit`.
std::string read_all(int fd, std::string_view name, std::size_t limit, Exit code,
                     std::optional<LocalTime> deadline = std::nullopt);
// The same, for input that is too large to keep.
void read_pieces(int fd, std::string_view name, std::size_t limit, Exit code, std::optional<LocalTime> deadline,
                 const std::function<void(std::string_view)>& use);
Fd open_to_read(const std::string& path, Exit code);
std::string read_file(const std::string& path, std::size_t limit, Exit code);

// 0 for anything but a regular file.
std::size_t regular_file_size(int fd);

// Whether this process cannot open one more file just now. For the failures of libraries that give no cause.
bool is_out_of_descriptors();

// False, with errno set, unless every byte was written.
bool write_all(int fd, std::string_view bytes);

// The sorted names in a directory, or nothing (with errno set) if it cannot be read.
std::optional<std::vector<std::string>> list_directory(const std::string& path);

// A file that is written beside its target and takes the target's place in one step, or not at all.
// Its methods throw `code`.
class PendingFile {
 public:
  static constexpr std::string_view name_prefix = ".wxtoken-";

  // A name that no other file has, in the directory of `target`.
  static std::string path_beside(const std::string& target);

  PendingFile(std::string target, unsigned mode, Exit code);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] int fd() const { return file_.get(); }
  void write(std::string_view bytes);
  void sync();
  void commit();

 private:
  void check(bool succeeded) const;

  std::string target_;
  std::string path_;
  Exit code_;
  Fd file_;
};

}  // namespace wxtoken
