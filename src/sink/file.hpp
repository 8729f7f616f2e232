#pragma once

#include "sink/entry.hpp"
#include "sink/note.hpp"
#include "sink/sink.hpp"

namespace wxtoken::sink {

// A file that holds the value and nothing else, for its owner and its directory's group. It is replaced in one step.
// What `read` gives as its TTL is the time that its token has left, and zero from then on. Other content has none.
class File final : public Sink {
 public:
  File(const FileEntry& entry, const std::string& state_dir, const std::string& merchant);

  [[nodiscard]] std::string name() const override { return "the file " + path_; }
  [[nodiscard]] Place place() const override { return Place::file; }
  store::Snapshot read(Stores& stores) const override;
  [[nodiscard]] Standing compare(const store::Snapshot& held, const Item& item) const override;
  store::Snapshot write(Stores& stores, const store::Snapshot& held, const Item& item) const override;
  [[nodiscard]] std::optional<Error> last_failure() const override;
  void check() const override;

 private:
  [[nodiscard]] NoteFile note() const { return {state_dir_, "file " + path_}; }
  void refuse_a_rival() const;

  const FileEntry& entry_;
  const std::string& state_dir_;
  std::string path_;
};

}  // namespace wxtoken::sink
