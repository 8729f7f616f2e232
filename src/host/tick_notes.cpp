#include "host/tick_notes.hpp"

#include <cstdlib>

#include "base/system.hpp"
#include "store/record_key.hpp"

namespace wxtoken::host {
namespace {

struct Ticks {
  static constexpr std::string_view kind = "ticks";

  std::vector<TickNote> last;
  Json unknown;

  static void fields(auto& self, auto&& field) { field("last", self.last); }
  [[nodiscard]] static Millis keep(StoreTime /*now*/) { return max_duration; }
};

// Several configs may share a state_dir, and each needs a timer.
store::RecordKey<Ticks> key_of(Connections& connections) {
  const std::unique_ptr<char, void (*)(void*)> file{::realpath(connections.config().file.c_str(), nullptr), std::free};
  return {connections.notes(), std::string("ticks:") + (file ? file.get() : "")};
}

}  // namespace

void note_tick(Connections& connections, const std::optional<Error>& error) {
  const TickNote note{.user = user_name(),
                      .at = wall_clock(),
                      .exit_status = error ? static_cast<int>(error->code()) : 0,
                      .error = error ? error->what() : ""};
  best_effort([&] {
    const auto key = key_of(connections);
    auto seen = key.read();
    key.update(seen, [&](Ticks ticks, StoreTime) {
      std::erase_if(ticks.last, [&](const TickNote& old) { return old.user == note.user || old.at + 24h < note.at; });
      ticks.last.push_back(note);
      return ticks;
    });
  });
}

std::vector<TickNote> read_tick_notes(Connections& connections) {
  std::vector<TickNote> notes;
  best_effort([&] { notes = key_of(connections).read().record.last; });
  return notes;
}

}  // namespace wxtoken::host
