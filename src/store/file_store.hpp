#pragma once

#include "store/state_dir.hpp"
#include "store/store.hpp"

namespace wxtoken::store {

// The embedded store: a file for each key, replaced by an atomic rename. Readers take no lock and need no write access.
class FileStore final : public Store {
 public:
  enum class Contents {
    // Each file reaches the disk before it replaces the last, and a damaged one is an error.
    original,
    // Redis has the original: writes are not synced, and a damaged file counts as missing.
    copies,
    // As `original`, but for the owner of the directory alone.
    secrets,
  };

  FileStore(std::string directory, Contents contents) : directory_(std::move(directory)), contents_(contents) {}

  Snapshot read(const std::string& key) override;
  Snapshot swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                Millis keep, Durability durability) override;
  std::vector<std::string> list(const std::string& prefix) override;
  std::unique_ptr<Doorbell> listen(const std::string& channel) override;
  void ring(const std::string& channel) override;
  void discard(const std::string& key) override;
  [[nodiscard]] std::string locate(const std::string& key) const override;

 private:
  [[nodiscard]] std::string_view suffix() const;
  [[nodiscard]] std::string file_name(const std::string& key) const;
  [[nodiscard]] Snapshot read_file(const std::string& name, const std::string& key) const;
  void sweep_if_due();

  StateDir directory_;
  Contents contents_;
  bool swept_ = false;
};

}  // namespace wxtoken::store
