#include "store/file_store.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/digest.hpp"
#include "base/system.hpp"
#include "store/local_doorbell.hpp"
#include "store/state_file.hpp"

namespace wxtoken::store {
namespace {

constexpr Millis sweep_interval = 5min;

// Nothing if the file is missing, unreadable or damaged.
std::optional<StateFile> try_read(const StateDir& directory, const std::string& name) {
  std::optional<StateFile> file;
  best_effort([&] { file = StateFile::decode(directory.read(name).value_or("")); });
  return file;
}

Error damaged(const std::string& path) {
  return {Exit::config, path + " is damaged, or from a newer wxtoken: restore it, upgrade, or delete it"};
}

std::string label_of(const std::string& key) {
  std::string label = key.substr(0, 80);
  std::ranges::replace_if(label, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return label;
}

bool is_abandoned(const std::string& pending_file) {
  struct stat status{};
  return ::lstat(pending_file.c_str(), &status) == 0 &&
         StoreTime{std::chrono::seconds{status.st_mtime}} + 1h < wall_clock();
}

}  // namespace

Snapshot FileStore::read(const std::string& key) { return read_file(file_name(key), key); }

Snapshot FileStore::read_file(const std::string& name, const std::string& key) const {
  const auto bytes = directory_.read(name);
  // The two clocks are read together, so that a slow disk does not pass for an offset between them.
  const LocalTime asked = real_system().now();
  Snapshot snapshot{.now = wall_clock(), .asked = asked};
  auto file = bytes ? StateFile::decode(*bytes) : std::nullopt;
  if (bytes && (!file || file->key != key)) {
    if (contents_ == Contents::copies) return snapshot;
    throw damaged(locate(key));
  }
  if (file && file->expires_at > snapshot.now) {
    snapshot.value = std::move(file->value);
    snapshot.ttl = file->expires_at - snapshot.now;
  }
  return snapshot;
}

Snapshot FileStore::swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                         Millis keep, Durability durability) {
  const auto replaceable = [&](const Snapshot& now) { return now.value == expected || now.value == value; };
  const std::string name = file_name(key);
  Snapshot snapshot = read_file(name, key);
  if (!replaceable(snapshot)) return snapshot;

  // The slow part comes before the lock.
  sweep_if_due();
  directory_.create();
  PendingFile file(directory_.path_of(name), S_IRUSR | S_IWUSR, Exit::unavailable);
  directory_.share(file, /*with_group=*/contents_ != Contents::secrets);
  file.write(StateFile{key, wall_clock() + keep, value}.encode());
  if (contents_ != Contents::copies) file.sync();
  {
    const DirectoryLock lock = directory_.exclude_writers();
    snapshot = read_file(name, key);
    if (!replaceable(snapshot)) return snapshot;
    file.commit();
  }
  if (durability == Durability::confirmed) directory_.sync();
  snapshot.value = value;
  snapshot.ttl = keep;
  return snapshot;
}

std::vector<std::string> FileStore::list(const std::string& prefix) {
  const auto names = list_directory(directory_.path());
  if (!names && errno != ENOENT) {
    throw Error(Exit::unavailable, fmt::format("cannot list state_dir {}: {}", directory_.path(), errno_text()));
  }
  std::vector<std::string> keys;
  for (const std::string& name : names.value_or(std::vector<std::string>{})) {
    if (!name.starts_with(label_of(prefix)) || !name.ends_with(suffix())) continue;
    const auto bytes = directory_.read(name);
    const auto file = StateFile::decode(bytes.value_or(""));
    if (bytes && !file && contents_ != Contents::copies) throw damaged(directory_.path_of(name));
    if (file && file->key.starts_with(prefix) && file->expires_at > wall_clock()) keys.push_back(file->key);
  }
  std::ranges::sort(keys);
  return keys;
}

std::unique_ptr<Doorbell> FileStore::listen(const std::string& channel) { return listen_locally(channel); }

void FileStore::ring(const std::string& channel) { ring_locally(channel); }

void FileStore::discard(const std::string& key) {
  if (contents_ == Contents::copies) ::unlink(locate(key).c_str());
}

std::string FileStore::locate(const std::string& key) const { return directory_.path_of(file_name(key)); }

std::string_view FileStore::suffix() const {
  constexpr std::array suffixes{".state", ".copy", ".secret"};
  return suffixes.at(static_cast<std::size_t>(contents_));
}

// The readable part is for people. The digest keeps any two keys apart, and no key can name a path.
std::string FileStore::file_name(const std::string& key) const {
  return fmt::format("{}-{}{}", label_of(key), sha256_hex(key).substr(0, 32), suffix());
}

// Nothing else deletes expired files. The key "swept" keeps this to one writer every few minutes.
void FileStore::sweep_if_due() {
  if (std::exchange(swept_, true)) return;
  best_effort([&] {
    const std::string mine = real_system().random_id();
    if (swap("swept", std::nullopt, mine, sweep_interval, Durability::relaxed).value != mine) return;
    const auto expired = [&](const std::string& name) {
      if (name.starts_with(PendingFile::name_prefix)) return is_abandoned(directory_.path_of(name));
      const auto file = name.ends_with(suffix()) ? try_read(directory_, name) : std::nullopt;
      return file && file->expires_at <= wall_clock();
    };
    for (const std::string& name : list_directory(directory_.path()).value_or(std::vector<std::string>{})) {
      if (!expired(name)) continue;
      const DirectoryLock lock = directory_.exclude_writers();
      if (expired(name)) ::unlink(directory_.path_of(name).c_str());
    }
  });
}

}  // namespace wxtoken::store
