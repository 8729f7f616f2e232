#pragma once

#include <string>
#include <string_view>

#include "base/file.hpp"

namespace wxtoken {

// Bytes that can be read again and again, and may be too many for memory. A large amount lies in a file with no name,
// so nothing is left behind however the process ends.
class Spool {
 public:
  // The most that stays in memory, and the size of the pieces in which the rest is read.
  static constexpr std::size_t piece_size = std::size_t{128} * 1024;

  Spool() = default;
  explicit Spool(std::string bytes) : memory_(std::move(bytes)), size_(memory_.size()) {}

  // Empty, and meant to become the file `target`. It takes its room on the same disk.
  static Spool beside(std::string target);
  // The content of a file, or of stdin for "-". A large regular file is not copied. Throws Exit::usage if it cannot be
  // read, or is larger than `limit`.
  static Spool of_input(const std::string& path, std::size_t limit);

  [[nodiscard]] std::size_t size() const { return size_; }
  // Up to `count` bytes. Throws Exit::usage if an input file has shrunk or cannot be read.
  [[nodiscard]] std::string read(std::size_t offset, std::size_t count = piece_size) const;

  template <class Use>
  void for_each_piece(const Use& use) const {
    for (std::size_t offset = 0; offset < size_; offset += piece_size) use(read(offset));
  }

  // Throws Exit::output.
  void append(std::string_view bytes);
  void remove_prefix(std::size_t count);

 private:
  std::string name_;    // in messages
  std::string target_;  // see `beside`
  std::string memory_;  // unless there is a file
  Fd file_;
  std::size_t start_ = 0;
  std::size_t size_ = 0;
};

}  // namespace wxtoken
