#pragma once

#include "store/file_store.hpp"
#include "store/record_key.hpp"

namespace wxtoken::sink {

// What this host remembers of one file or command from tick to tick. It holds fingerprints, and never a token.
struct Note {
  static constexpr std::string_view kind = "output";

  std::string delivered;  // what the file was last given, or what the command's last run accepted
  StoreTime ends_at;      // of the value that was last written, on this host's clock
  std::string failure;

  // Only for a command.
  std::string wanted;    // the newest value that it should get
  StoreTime expires_at;  // as its last run was told
  std::string running;   // the value of the run under way
  std::string run_id;
  StoreTime started_at;

  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("ends_at", self.ends_at);
    field("failure", self.failure);
    field("wanted", self.wanted);
    field("delivered", self.delivered);
    field("expires_at", self.expires_at);
    field("running", self.running);
    field("run_id", self.run_id);
    field("started_at", self.started_at);
  }
  [[nodiscard]] Millis keep(StoreTime now) const { return std::max(ends_at - now, 0ms) + std::chrono::days{7}; }
};

// Where one output's note is in state_dir.
class NoteFile {
 public:
  // `identity` tells outputs apart. It may hold a secret.
  NoteFile(const std::string& state_dir, const std::string& identity);
  NoteFile(const NoteFile&) = delete;
  NoteFile& operator=(const NoteFile&) = delete;

  [[nodiscard]] const store::RecordKey<Note>& key() const { return key_; }

  // Empty if it cannot be read.
  [[nodiscard]] Note peek() const;
  [[nodiscard]] std::optional<Error> failure() const;

  // Applies `change(Note&, StoreTime now)`, which says whether to write. Returns whether it wrote.
  template <class Change>
  bool update(const Change& change) const {  // NOLINT(modernize-use-nodiscard): it writes
    store::Seen<Note> seen = key_.read();
    return key_.update(seen, [&](Note note, StoreTime now) {
      return change(note, now) ? std::optional{std::move(note)} : std::nullopt;
    });
  }

 private:
  store::FileStore store_;
  store::RecordKey<Note> key_;
};

}  // namespace wxtoken::sink
