#pragma once

#include "sink/entry.hpp"
#include "sink/note.hpp"
#include "sink/sink.hpp"

namespace wxtoken::sink {

// A command that gets each new value once on this host. `write` only notes which value is wanted, and `deliver` runs
// the command. Runs never overlap, and an older value never follows a newer one.
class Command final : public Sink {
 public:
  Command(const CommandEntry& entry, const std::string& state_dir, const std::string& app, const std::string& merchant);

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] Place place() const override { return Place::command; }
  store::Snapshot read(Stores& stores) const override;
  [[nodiscard]] Standing compare(const store::Snapshot& held, const Item& item) const override;
  store::Snapshot write(Stores& stores, const store::Snapshot& held, const Item& item) const override;
  void deliver(const Item& item) const override;
  [[nodiscard]] std::optional<Error> last_failure() const override { return note().failure(); }
  void check() const override;

 private:
  [[nodiscard]] NoteFile note() const;
  template <class Step>
  auto naming_errors(const Step& step) const;
  // Waits for a run with another value to end. False if the item needs no run any more.
  [[nodiscard]] bool claim(const Item& item, const std::string& run_id) const;
  void conclude(const Item& item, const std::string& run_id, const std::optional<std::string>& problem) const;
  [[nodiscard]] std::string failure_text(const std::string& problem) const;

  const CommandEntry& entry_;
  const std::string& state_dir_;
  std::string app_;
  std::vector<std::string> words_;
};

}  // namespace wxtoken::sink
