#include "sink/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <set>

#include "base/system.hpp"
#include "base/text.hpp"
#include "store/directory_lock.hpp"

namespace wxtoken::sink {
namespace {

using Text = std::optional<std::string>;

// More than any format makes of the longest token.
constexpr std::size_t max_bytes = std::size_t{64} * 1024;
constexpr Millis wait_for_writers = 1s;
constexpr Millis longest_write = 1min;

std::string directory_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1) + "."; }

// For the failure in errno.
Error unwritable(const std::string& path) {
  const std::string_view advice = errno == ENOENT   ? "create its directory"
                                  : errno == EACCES ? "let the user who runs `wxtoken refresh` write to its directory"
                                  : errno == EROFS  ? "under systemd, use /run/wxtoken, or add a ReadWritePaths= line"
                                                    : "check the path and its disk";
  return {Exit::unavailable, fmt::format("cannot write the file {} ({}): {}", path, errno_text(), advice)};
}

// Nothing if there is no such file. One that cannot be read counts as empty, so that it is replaced.
Text text_of(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) {
    if (errno != ENOENT || ::access(directory_of(path).c_str(), F_OK) != 0) throw unwritable(path);
    return std::nullopt;
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(Exit::config,
                fmt::format("{} is not a regular file, and was left alone: correct `publish`, or remove it", path));
  }
  std::string text;
  best_effort([&] { text = read_file(path, max_bytes, Exit::unavailable); });
  return text;
}

// Opens the directory of `path`, and makes sure that we may change it.
Fd open_directory(const std::string& path) {
  Fd directory{::open(directory_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!directory || ::access(directory_of(path).c_str(), W_OK) != 0) throw unwritable(path);
  return directory;
}

void share(const PendingFile& file, const Fd& directory, const std::string& path) {
  struct stat status{};
  if (::fstat(directory.get(), &status) != 0) throw unwritable(path);
  // Root also gives the file away, so that the directory's owner can read it whatever the group.
  if (::fchown(file.fd(), status.st_uid, status.st_gid) != 0 &&
      ::fchown(file.fd(), static_cast<uid_t>(-1), status.st_gid) != 0) {
    throw Error(Exit::unavailable,
                fmt::format("cannot give the file {} the group of its directory ({}): run `chmod g+s` "
                            "on the directory, or join that group",
                            path, errno_text()));
  }
  if (::fchmod(file.fd(), S_IRUSR | S_IWUSR | S_IRGRP) != 0) throw unwritable(path);
}

// A writer that was killed leaves its pending file, with a token in it. A process looks only once, since a directory
// may have the files of thousands of merchants.
void remove_abandoned_files(const std::string& directory) {
  static std::mutex mutex;
  static std::set<std::string> swept;
  if (const std::scoped_lock lock(mutex); !swept.insert(directory).second) return;
  for (const std::string& name : list_directory(directory).value_or(std::vector<std::string>{})) {
    if (!name.starts_with(PendingFile::name_prefix)) continue;
    const std::string path = fmt::format("{}/{}", directory, name);
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) continue;
    if (StoreTime{std::chrono::seconds{status.st_mtime}} + longest_write < wall_clock()) ::unlink(path.c_str());
  }
}

// Makes the file hold `wanted`, or removes it, if it holds `expected`. Returns what it holds afterwards.
Text swap(const std::string& path, const Text& expected, const Text& wanted) {
  Fd directory = open_directory(path);
  remove_abandoned_files(directory_of(path));
  std::optional<PendingFile> file;
  if (wanted) {
    share(file.emplace(path, S_IRUSR | S_IWUSR, Exit::unavailable), directory, path);
    file->write(*wanted);
    file->sync();
  }
  // The lock only puts two racing ticks in order. A consumer can take it too, so we go on without it if we must.
  const store::DirectoryLock lock(std::move(directory), wait_for_writers);
  if (Text found = text_of(path); found != expected) return found;
  if (file) {
    file->commit();
  } else if (::unlink(path.c_str()) != 0 && errno != ENOENT) {
    throw unwritable(path);
  }
  return wanted;
}

}  // namespace

File::File(const FileEntry& entry, const std::string& state_dir, const std::string& merchant)
    : entry_(entry), state_dir_(state_dir), path_(replace_all(entry.path, merchant_mark, merchant)) {}

store::Snapshot File::read(Stores& /*stores*/) const {
  refuse_a_rival();
  store::Snapshot held{.value = text_of(path_), .now = wall_clock(), .asked = real_system().now()};
  const Note last = note().peek();
  if (held.value && !held.value->empty() && last.delivered == Secret{*held.value}.fingerprint())
    held.ttl = std::max(last.ends_at - held.now, 0ms);
  return held;
}

Standing File::compare(const store::Snapshot& held, const Item& item) const {
  if (!held.value) return Standing::missing;
  if (item.is_dead) return Standing::dead;
  // An issuer may extend a token's life. Then only the note changes.
  const bool ends_on_time = !held.ttl || item.ends_with(held);
  return held.value == entry_.content.encode(item) && ends_on_time ? Standing::current : Standing::outdated;
}

store::Snapshot File::write(Stores& stores, const store::Snapshot& held, const Item& item) const {
  const Text wanted = item.is_dead ? std::nullopt : Text{entry_.content.encode(item)};
  Text found = held.value;
  const std::optional<Error> error = error_from([&] {
    if (found != wanted) found = swap(path_, held.value, wanted);
  });
  // The file is served even where state_dir cannot be written.
  best_effort([&] {
    note().update([&](Note& note, StoreTime now) {
      note.failure = error ? error->what() : "";
      if (wanted && found == wanted) {
        note.delivered = Secret{*wanted}.fingerprint();
        note.ends_at = now + (item.local_end() - real_system().now());
      }
      return true;
    });
  });
  if (error) throw Error(*error);
  return read(stores);
}

std::optional<Error> File::last_failure() const {
  // Whoever asks may be shut out of a directory that the tick can write.
  const bool may_look = ::access(directory_of(path_).c_str(), X_OK) == 0 || errno != EACCES;
  const std::optional<Error> error = error_from([&] {
    refuse_a_rival();
    if (may_look) text_of(path_);
  });
  return error ? error : note().failure();
}

void File::check() const {
  const Fd directory = open_directory(path_);
  PendingFile trial(path_, S_IRUSR | S_IWUSR, Exit::unavailable);
  share(trial, directory, path_);
  trial.write("trial");
}

// The file would flip between the two values at every tick, so neither gets it.
void File::refuse_a_rival() const {
  const std::string rival = entry_.rival ? entry_.rival() : "";
  if (rival.empty()) return;
  throw Error(Exit::config,
              fmt::format("{} is listed twice, for different values, also by `{}`: give each a file of its own", name(),
                          rival));
}

}  // namespace wxtoken::sink
