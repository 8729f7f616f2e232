#include "base/spool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/blocked_signals.hpp"
#include "base/system.hpp"

namespace wxtoken {
namespace {

// Not every file system has O_TMPFILE.
Fd create_unnamed_file(const std::string& neighbour) {
  const BlockedSignals blocked;
  const std::string path = PendingFile::path_beside(neighbour);
  Fd file{::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (file) ::unlink(path.c_str());
  // A container may have no directory that can be written.
  return file ? std::move(file) : Fd{::memfd_create("wxtoken", MFD_CLOEXEC)};
}

std::string temporary_directory() {
  const std::string named = environment("TMPDIR").value_or("");
  return named.empty() ? "/tmp" : named;
}

}  // namespace

Spool Spool::beside(std::string target) {
  Spool spool;
  spool.name_ = spool.target_ = std::move(target);
  return spool;
}

Spool Spool::of_input(const std::string& path, std::size_t limit) {
  const bool is_stdin = path == "-";
  const std::string name = is_stdin ? "stdin" : path;
  Fd file = is_stdin ? Fd{} : open_to_read(path, Exit::usage);
  const std::size_t size = regular_file_size(file.get());

  Spool spool;
  if (size > piece_size && size <= limit) {
    spool.name_ = name;
    spool.file_ = std::move(file);
    spool.size_ = size;
  } else {
    read_pieces(is_stdin ? STDIN_FILENO : file.get(), name, limit, Exit::usage, std::nullopt,
                [&](std::string_view piece) { spool.append(piece); });
  }
  return spool;
}

std::string Spool::read(std::size_t offset, std::size_t count) const {
  if (offset >= size_) return "";
  count = std::min(count, size_ - offset);
  if (!file_) return memory_.substr(start_ + offset, count);

  std::string bytes(count, '\0');
  const ssize_t got =
      TEMP_FAILURE_RETRY(::pread(file_.get(), bytes.data(), count, static_cast<off_t>(start_ + offset)));
  if (std::cmp_equal(got, count)) return bytes;
  throw Error(Exit::usage, fmt::format("cannot read {}: {}", name_, got < 0 ? errno_text() : "it has become shorter"));
}

void Spool::append(std::string_view bytes) {
  if (!file_ && size_ + bytes.size() <= piece_size) {
    memory_ += bytes;
  } else {
    if (!file_) {
      if (target_.empty()) name_ = fmt::format("a temporary file in {} ($TMPDIR)", temporary_directory());
      file_ = create_unnamed_file(target_.empty() ? temporary_directory() + "/" : target_);
    }
    if (!file_ || !write_all(file_.get(), std::exchange(memory_, {})) || !write_all(file_.get(), bytes)) {
      throw Error(Exit::output, fmt::format("cannot write {}: {}", name_, errno_text()));
    }
  }
  size_ += bytes.size();
}

void Spool::remove_prefix(std::size_t count) {
  start_ += count;
  size_ -= count;
}

}  // namespace wxtoken
