#include "sink/command.hpp"

#include <fmt/core.h>

#include <mutex>

#include "base/system.hpp"
#include "base/text.hpp"
#include "lock/spawn.hpp"
#include "rules/life.hpp"
#include "sink/supervisor.hpp"

namespace wxtoken::sink {
namespace {

constexpr Millis time_limit = 30s;
// A run that has reported nothing by then was killed together with its supervisor.
constexpr Millis longest_run = time_limit + 5s;

bool is_running(const Note& note, StoreTime now) {
  return !note.running.empty() && std::chrono::abs(now - note.started_at) < longest_run;
}

// Whether the command has the item, or is getting it. An issuer may extend a token's life, and then the command gets
// the same value again before the end that it was told.
bool is_served(const Note& note, const Item& item, StoreTime now) {
  const std::string value = item.value.fingerprint();
  if (is_running(note, now)) return note.running == value;
  const bool is_extended = item.expires_at > note.expires_at + rules::extension_proof &&
                           note.expires_at < item.now + 2 * rules::tick_interval;
  return note.delivered == value && !is_extended;
}

}  // namespace

Command::Command(const CommandEntry& entry, const std::string& state_dir, const std::string& app,
                 const std::string& merchant)
    : entry_(entry), state_dir_(state_dir), app_(merchant.empty() ? app : app + "/" + merchant), words_(entry.words) {
  for (std::string& word : words_) word = replace_all(word, merchant_mark, merchant);
}

// Its arguments may hold a secret.
std::string Command::name() const {
  return fmt::format("the command `{}` (entry {} of `publish`)", lock::program_label(words_.front()), entry_.number);
}

NoteFile Command::note() const {
  std::vector<Json> parts{"command", app_, entry_.content.ticket, std::string(entry_.content.format->name)};
  parts.insert(parts.end(), words_.begin(), words_.end());
  return {state_dir_, Json::array(parts).dump()};
}

template <class Step>
auto Command::naming_errors(const Step& step) const {
  try {
    return step();
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{} was not run: {}", name(), error.what()));
  }
}

store::Snapshot Command::read(Stores& /*stores*/) const {
  return naming_errors([&] { return note().key().read().snapshot; });
}

Standing Command::compare(const store::Snapshot& held, const Item& item) const {
  const Note last = note().key().decode(held).record;
  if (last.wanted.empty()) return Standing::missing;
  if (last.wanted != item.value.fingerprint()) return Standing::outdated;
  return is_served(last, item, held.now) ? Standing::current : Standing::undelivered;
}

store::Snapshot Command::write(Stores& /*stores*/, const store::Snapshot& held, const Item& item) const {
  const NoteFile file = note();
  store::Seen<Note> seen = file.key().decode(held);
  Note next = seen.record;
  next.wanted = item.value.fingerprint();
  next.ends_at = item.expires_at;
  naming_errors([&] { return file.key().swap(seen, std::move(next)); });
  return seen.snapshot;
}

void Command::deliver(const Item& item) const {
  const std::string run_id = real_system().random_id();
  if (!naming_errors([&] { return claim(item, run_id); })) return;
  const Run run{.words = words_,
                .variables = {"WXTOKEN_APP=" + app_,
                              fmt::format("WXTOKEN_EXPIRES_AT={}", whole_seconds(item.expires_at.time_since_epoch()))},
                .input = Secret{entry_.content.encode(item)},
                .token = item.value,
                .time_limit = time_limit};
  // The supervisor notes the result, so that it counts even if the tick is killed meanwhile.
  const auto report = [&](const std::optional<std::string>& problem) { conclude(item, run_id, problem); };
  if (const std::optional<std::string> problem = supervise(run, report)) {
    best_effort([&] { report(problem); });
    throw Error(Exit::unavailable, failure_text(*problem));
  }
}

bool Command::claim(const Item& item, const std::string& run_id) const {
  // One thread at a time, so that hundreds of them do not crowd renewals out of state_dir.
  static std::mutex turn;
  for (const NoteFile file = note();; real_system().sleep(50ms)) {
    const std::scoped_lock lock(turn);
    bool must_wait = false;
    const bool claimed = file.update([&](Note& note, StoreTime now) {
      const bool is_needed = note.wanted == item.value.fingerprint() && !is_served(note, item, now) &&
                             real_system().now() < item.local_end();
      must_wait = is_needed && is_running(note, now);
      note.running = note.wanted;
      note.run_id = run_id;
      note.started_at = now;
      note.delivered.clear();
      return is_needed && !must_wait;
    });
    if (!must_wait) return claimed;
  }
}

void Command::conclude(const Item& item, const std::string& run_id, const std::optional<std::string>& problem) const {
  note().update([&](Note& note, StoreTime) {
    if (note.run_id != run_id || note.running.empty()) return false;
    note.failure = problem ? failure_text(*problem) : "";
    note.delivered = problem ? "" : note.running;
    note.expires_at = item.expires_at;
    note.running.clear();
    return true;
  });
}

std::string Command::failure_text(const std::string& problem) const {
  return fmt::format("{} failed: {}; the next `wxtoken refresh` tries again", name(), problem);
}

void Command::check() const {
  if (lock::can_be_run(words_.front())) return;
  throw Error(Exit::config, name() + " is not found, or this user may not run it: correct its path, or its mode");
}

}  // namespace wxtoken::sink
