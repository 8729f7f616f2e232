#include "sink/note.hpp"

#include "base/digest.hpp"

namespace wxtoken::sink {

NoteFile::NoteFile(const std::string& state_dir, const std::string& identity)
    : store_(state_dir, store::FileStore::Contents::copies),
      key_(store_, "output:" + sha256_hex(identity).substr(0, 32)) {}

Note NoteFile::peek() const {
  Note note;
  best_effort([&] { note = key_.read().record; });
  return note;
}

std::optional<Error> NoteFile::failure() const {
  const std::string message = peek().failure;
  return message.empty() ? std::nullopt : std::optional{Error(Exit::unavailable, message)};
}

}  // namespace wxtoken::sink
